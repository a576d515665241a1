"""The command as a user meets it. Sweeps under faults are in tests/execution."""

import io
import json
import subprocess
import sys
from pathlib import Path

import pytest
import yaml
from rich.console import Console

from recbench.commands.run import main
from recbench.config.plan import make_plan
from recbench.execution.outcome import Outcome
from recbench.execution.progress import Messages, Monitor
from recbench.notes import Note
from recbench.progress import Step
from recbench.runs.run import Run
from tests.execution.conftest import lab  # noqa: F401
from tests.execution.lab import synthetic_log

pytestmark = pytest.mark.usefixtures("lab")


@pytest.fixture
def run(request):
    return request.getfixturevalue("lab").run


def test_help_typos_and_configs_answer_without_torch_or_pandas():
    script = """
import sys
from recbench.commands.run import main
assert [main(line.split()) for line in ("--help", "model.lrr=1", "-c job")] == [0, 1, 0]
assert not {"torch", "pandas"} & set(sys.modules)
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert "[lightgcn]" in done.stdout
    assert done.stderr.startswith("Error: Unknown key model.lrr.")


def test_cfg_prints_each_job_and_flags_go_anywhere(capfd):
    assert main(["model=ease", "-m", "model.reg=1,2", "--cfg", "job", "seed=4"]) == 0
    configs = list(yaml.safe_load_all(capfd.readouterr().out))
    assert [(c["model"]["reg"], c["split"]["seed"]) for c in configs] == [(1, 4), (2, 4)]
    assert main(["model=external", "--cfg", "job", "-p", "model"]) == 0
    assert yaml.safe_load(capfd.readouterr().out)["path"] == "???"
    assert not Path("multirun").exists()


def test_a_single_run_prints_its_results_and_fills_its_folder(run):
    status, output = run("model=bprmf model.name=[red]mine cutoffs=[5,10]")
    assert status == 0, output
    (folder,) = Path("outputs").iterdir()
    files = {".hydra", "config.yaml", "history.csv", "result.json", "run.log", "users.parquet"}
    assert {path.name for path in folder.iterdir()} == files
    metrics = json.loads((folder / "result.json").read_text())["metrics"]
    rows = [line.split() for line in output.splitlines()]
    assert ["ndcg", f"{metrics['ndcg@5']:.4f}", f"{metrics['ndcg@10']:.4f}"] in rows
    assert "[red]mine on log.csv, core5, to_rs, full, seed 0" in output
    assert yaml.safe_load((folder / "config.yaml").read_text())["trainer"]["max_epochs"] == 6


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("--config-path other", "unrecognized arguments"),
        ("--config-name other", "Cannot find primary config 'other'"),
        ("+hydra.callbacks.mine._target_=absent.Callback", "absent.Callback"),
        ("-m model=pop model.lr=1,2 model.dim=8", "model=pop has: no keys"),
        ("-m model=pop,eas", "Did you mean model=ease?"),
        ("--config-dir nowhere", "nowhere does not exist"),
        ("log.csv", "data=file data.path=log.csv"),
        ("data.path=nothing.csv", "nothing.csv"),
        ("filter.min_user=1000", "1000"),
        ("-m model=pop,ease filter.min_user=1000", "1000"),
        ("-m model=pop,held split=ro_rs,given", "split=given"),
        ("model=external model.path=nothing.tsv", "nothing.tsv does not exist"),
        ("model=faulty model._target_=lab_models.Absent", "defines no Absent"),
        ("hydra.run.dir=log.csv/run", "Cannot use log.csv"),
        ("-m data.path=log.csv,other/log.csv", "both called log.csv"),
    ],
)
def test_a_refusal_is_one_message_and_runs_nothing(run, line, message):
    Path("other").mkdir()
    synthetic_log(users=41).to_csv("other/log.csv", index=False)
    status, output = run(line)
    assert status == 1
    assert output.count("Error: ") == 1
    assert message in output.partition("Error: ")[2]
    assert not list(Path().rglob("result.json"))


@pytest.mark.parametrize(
    ("line", "kind"),
    [
        ("model=faulty model.fault=exit", "SystemExit"),
        ("model=bprmf model.lr=1e30", "DivergedError"),
        ("model=pop filter.min_user=1000", "RecbenchError"),
    ],
)
def test_a_failed_run_is_recorded_beside_the_folders_earlier_result(run, line, kind):
    assert run("model=pop hydra.run.dir=out")[0] == 0
    Path("exit").touch()
    status, output = run(f"{line} hydra.run.dir=out")
    assert status == 1
    assert "Traceback" not in output
    assert json.loads(Path("out/.rerun/result.json").read_text())["error"]["type"] == kind
    assert "Traceback" in Path("out/.rerun/run.log").read_text()
    assert json.loads(Path("out/result.json").read_text())["status"] == "ok"


def test_a_data_error_fails_only_its_own_cells(run):
    status, output = run("-m model=pop filter.min_user=5,1000 hydra.sweep.dir=out")
    assert status == 1
    assert "1 of 2 jobs succeeded" in output
    assert "  pop core5[min_user=1000]: out/pop-" in output


def test_the_live_display_shows_jobs_and_epochs_as_text():
    terminal = io.StringIO()
    console = Console(file=terminal, force_terminal=True, force_interactive=True, width=100)
    cell = make_plan([]).jobs[0].but(folder=Path("a"), title="uni100[per=user]")
    notes = [Note.warning("a", "not cached."), Note("b", "A lesser note.")]
    with Monitor(Messages(console), jobs=3) as monitor:
        monitor.start(cell)
        monitor.step(cell, Step("epoch [3]", 0.3, 3700))
        monitor.finish(cell.but(folder=Path("b"), title="other"), Outcome("broken"))
        monitor.finish(
            cell.but(folder=Path("c")), Outcome(run=Run(cell.blank_result(), notes=notes))
        )
    assert "Warning: not cached." in terminal.getvalue()
    assert "lesser" not in terminal.getvalue()
    assert all(
        text in terminal.getvalue()
        for text in ("uni100[per=user]", "epoch [3]: about 1:01:", "2/3", "other: failed")
    )
