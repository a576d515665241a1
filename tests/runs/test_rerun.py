"""A run into a folder that holds one already."""

import errno
import json
import shutil
from pathlib import Path

import pandas as pd
import pytest
import yaml

import recbench
from recbench.commands.run import main
from recbench.exit_status import Interrupted
from tests.execution.lab import synthetic_log

COMMON = "data=file data.path=log.csv logger=none"
KEPT = f"{COMMON} hydra.run.dir=kept"
SWEEP = f"-m {COMMON} model=pop,ease search=none hydra.sweep.dir=out"


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch, no_workers):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("RECBENCH_CACHE_DIR", raising=False)
    synthetic_log().to_csv("log.csv", index=False)


def run(line):
    return main(line.split())


def contents(folder):
    files = [path for path in Path(folder).rglob("*") if path.is_file()]
    return {path: path.read_bytes() for path in files if ".rerun" not in path.parts}


def raising(error):
    def fail(*_, **__):
        raise error

    return fail


@pytest.mark.parametrize(
    ("keys", "fault", "said"),
    [
        ("save=all data.columns.user=typo", None, "keeps its earlier run"),
        ("save=all model=bprmf model.lr=1e30", None, "keeps its earlier run"),
        ("model=ease", None, "holds a saved model"),
        ("save=all model=ease", ("experiment.ranked", Interrupted), ""),
        ("save=all model=ease", ("runs.run.pq.write_table", Interrupted), ""),
        ("save=all model=ease", ("saving.layout.np.savez", OSError(errno.ENOSPC, "")), "is full"),
    ],
)
def test_a_rerun_that_does_not_finish_changes_nothing(keys, fault, said, monkeypatch, capfd):
    assert run(f"{KEPT} model=pop save=all") == 0
    before = contents("kept")
    if fault:
        monkeypatch.setattr(f"recbench.{fault[0]}", raising(fault[1]))
    assert run(f"{KEPT} {keys}") != 0
    assert contents("kept") == before
    assert said in capfd.readouterr().err
    assert recbench.load_runs("kept")[["model", "status"]].to_numpy().tolist() == [["pop", "ok"]]


def test_a_finished_rerun_replaces_every_file_and_spares_the_users_own():
    assert run(f"{KEPT} model=bprmf trainer.max_epochs=1 save=all") == 0
    Path("kept/model/notes.txt").touch()
    assert run(f"{KEPT} save=all data.columns.user=typo") == 1
    assert run(f"{KEPT} model=ease save=tested") == 0
    for name in ("config.yaml", ".hydra/config.yaml"):
        assert yaml.safe_load(Path("kept", name).read_text())["model"]["_target_"].endswith("EASE")
    assert json.loads(Path("kept/result.json").read_text())["model"] == "ease"
    assert "ease" in repr(recbench.load_model("kept"))
    assert Path("kept/model/notes.txt").exists()
    assert not any(Path("kept", name).exists() for name in ("history.csv", ".rerun"))


def test_ctrl_c_at_any_move_puts_the_earlier_run_back(monkeypatch):
    options = {"settings": {"save": "all"}, "out": "kept"}
    recbench.run(synthetic_log(), "pop", **options)
    before, replace, left = contents("kept"), Path.replace, [0]

    def counted(source, target):
        moved = replace(source, target)
        left[0] -= source.suffix != ".part"
        if not left[0]:
            left[0] = -1
            raise KeyboardInterrupt
        return moved

    monkeypatch.setattr(Path, "replace", counted)
    for left[0] in (1, 7, 8, 14):  # seven files go out, and seven come in
        with pytest.raises(KeyboardInterrupt):
            recbench.run(synthetic_log(), "ease", **options)
        assert contents("kept") == before


def test_python_does_not_drop_a_saved_model():
    recbench.run(synthetic_log(), "pop", settings={"save": "all"}, out="kept")
    before = contents("kept")
    with pytest.raises(recbench.RecbenchError, match="holds a saved model"):
        recbench.run(synthetic_log(), "ease", out="kept")
    assert contents("kept") == before
    shutil.rmtree("kept/model")
    recbench.run(synthetic_log(), "ease", out="kept")
    assert list(recbench.load_runs("kept")["model"]) == ["ease"]


def test_a_sweep_keeps_its_earlier_runs_and_reports_only_its_own(monkeypatch, capfd):
    def jobs():
        return [contents(job) for job in sorted(Path("out").glob("*-*"))]

    assert run(f"{SWEEP} save=all") == 0
    before = jobs()
    assert run(SWEEP) == 1
    assert jobs() == before
    assert "holds a saved model" in "".join(capfd.readouterr())

    with monkeypatch.context() as broken:
        broken.setattr("recbench.experiment.ranked", raising(ValueError("broken")))
        assert run(f"{SWEEP} save=all") == 1
    assert jobs() == before
    assert list(pd.read_csv("out/consistency/results.csv")["status"]) == ["failed"] * 2
    assert list(recbench.load_runs("out")["status"]) == ["failed"] * 2

    assert run(f"{SWEEP} save=all") == 0
    assert list(recbench.load_runs("out")["status"]) == ["ok"] * 2
