"""A sweep with what Windows lacks taken away. That is no run on Windows itself."""

import signal
import sys
from pathlib import Path

import pandas as pd
import pytest

from recbench.execution.workers import _cause_of_death
from tests.execution.lab import synthetic_log

TALKATIVE = """
from recbench.models.bprmf import BPRMF

class Talkative(BPRMF):
    def on_train_start(self):
        print("Привет")
"""


@pytest.mark.skipif(sys.platform != "linux", reason="the imitation reads /proc")
def test_a_sweep_runs_with_the_calls_the_code_page_and_the_file_rules_of_windows(lab, monkeypatch):
    log = synthetic_log()
    log.assign(user="顧客" + log["user"]).to_csv("log.csv", index=False)
    Path("conf/talkative.py").write_text(TALKATIVE)
    Path("conf/model/talkative.yaml").write_text(
        "defaults: [bprmf, _self_]\n_target_: talkative.Talkative"
    )
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).with_name("like_windows")), prepend=":")
    monkeypatch.setenv("PYTHONIOENCODING", "cp1252")
    line = "-m model=talkative,ease data.name=Данные save=tested logger=wandb hydra.sweep.dir=out"
    sweep = lab.start(line, encoding="cp1252")
    output, _ = sweep.communicate(timeout=600)

    assert sweep.returncode == 0, output
    results = pd.read_csv("out/consistency/results.csv", skip_blank_lines=False)
    assert list(results["status"]) == ["ok"] * 2
    assert "Данные" in Path("out/consistency/report.html").read_text()
    (folder,) = Path("out").glob("talkative-*")
    assert "Привет" in (folder / "run.log").read_text()
    assert (folder / "model/model.json").exists()


def test_a_workers_death_is_told_without_the_signals_of_unix(monkeypatch):
    monkeypatch.delattr(signal, "SIGKILL")
    monkeypatch.delattr(signal, "strsignal")
    assert "killed by signal 15 (SIGTERM)" in _cause_of_death(-15)  # multiprocessing's terminate()
