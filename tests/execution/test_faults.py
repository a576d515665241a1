"""Whole sweeps under faults. Each time, the next run gives the undisturbed results."""

import errno
import fcntl
import json
import os
import re
import resource
import shutil
import signal
from pathlib import Path

import pandas as pd
import psutil
import pytest

from recbench.config.plan import make_plan
from recbench.execution.tasks import lay_out
from recbench.locks import locked
from tests.execution.lab import wait_for
from tests.runs.offline import offline_runs

FITS = Path("multirun/.cache/fits")


def is_gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_failures_are_shown_and_only_they_are_fitted_again(lab):
    sweep = "-m model=faulty model.fault=a,raise-1,b,raise-2 logger=wandb hydra.sweep.dir="
    faults = [Path("raise-1"), Path("raise-2")]
    for fault in faults:
        fault.touch()
    status, output = lab.run(sweep + "first")
    assert status == 1
    assert "4 jobs from 4 fits" in output
    message = r"ValueError: \[bold]broken\[/bold] 2 \(at lab_models.py, line \d+\)"
    assert re.search(rf"1 job failed: {message}\n  faulty model.fault=raise-2", output)
    assert not any(noise in output for noise in ("Traceback", "chatter", "library's warning"))
    logs = [path.read_text() for path in Path("first").glob("*/run.log")]
    assert sum("Traceback" in log and "lab_models.py" in log for log in logs) == 2
    assert sum("chatter" in log for log in logs) == 4
    assert any("library's warning" in log for log in logs)
    assert lab.results("first")["raise-1"]["error"]["type"] == "ValueError"
    logged = [run for job in Path("first").glob("faulty-*") for run in offline_runs(job)]
    assert sorted(run.exit_code for run in logged) == [0, 0, 1, 1]
    table = pd.read_csv("first/consistency/results.csv")
    assert sorted(table["status"]) == ["failed", "failed", "ok", "ok"]

    for fault in faults:
        fault.unlink()
    status, output = lab.run(sweep + "second")
    assert status == 0, output
    assert "with 2 new fits" in output
    assert list(pd.read_csv("second/consistency/results.csv")["status"]) == ["ok"] * 4


def test_workers_killed_in_a_write_and_then_a_corrupt_cache(lab):
    sweep = "-m model=faulty model.fault=write-pt,write-parquet,sound hydra.sweep.dir=out"
    faults = [Path("write-pt"), Path("write-parquet")]
    for fault in faults:
        fault.symlink_to(os.devnull)  # a file or folder that a parameter names is in the fit's key
    status, output = lab.run(f"{sweep} hydra/launcher=parallel hydra.launcher.n_jobs=2")
    assert status == 1
    assert "2 jobs failed: Its worker process was killed by signal 9" in output
    statuses = {name: result["status"] for name, result in lab.results("out").items()}
    assert statuses == {"write-pt": "failed", "write-parquet": "failed", "sound": "ok"}
    assert len(list(Path().rglob(".*.part"))) == 2

    for fault in faults:
        fault.unlink()
    truncated, zeroed = sorted(FITS.glob("*.pt"))
    os.truncate(truncated, 100)
    for path in [zeroed, *Path("multirun/.cache/data").iterdir()]:
        content = bytearray(path.read_bytes())
        third = len(content) // 3
        content[third : 2 * third] = bytes(third)
        path.write_bytes(content)
    status, output = lab.run(sweep)
    assert status == 0, output
    assert "with 3 new fits" in output
    expected = lab.undisturbed("model=pop")
    assert [result["metrics"] for result in lab.results("out").values()] == [expected] * 3
    assert not list(Path().rglob(".*.part"))


def test_a_device_side_assert_fails_only_its_own_job(lab):
    Path("assert").mkdir()
    status, output = lab.run("-m model=faulty model.fault=assert,one,other hydra.sweep.dir=out")
    assert status == 1
    assert "1 job failed: AcceleratorError: CUDA error: device-side assert" in output
    statuses = {name: result["status"] for name, result in lab.results("out").items()}
    assert statuses == {"assert": "failed", "one": "ok", "other": "ok"}


def test_an_edited_plug_in_is_fitted_again_and_a_dead_job_has_no_stale_result(lab):
    assert lab.run("model=faulty hydra.run.dir=before")[0] == 0
    source = Path("conf/lab_models.py")
    source.write_text(source.read_text().replace(".solve()", ".solve(); self.counts *= -1"))
    sweep = "model=faulty model.fault=never,die hydra.sweep.dir=out"
    for cell in lay_out(make_plan(lab.arguments(sweep)[2:], True, ["conf"]).jobs, Path("out")):
        shutil.copytree("before", cell.folder)
    shutil.copytree("before", "out/of-another-sweep")
    Path("die").touch()
    assert lab.run(f"-m {sweep}")[0] == 1
    assert sorted(pd.read_csv("out/consistency/results.csv")["status"]) == ["failed", "ok"]
    before, after = json.loads(Path("before/result.json").read_text()), lab.results("out")
    assert not after["never"]["fit"]["cached"]
    assert after["never"]["metrics"]["auc"] == pytest.approx(1 - before["metrics"]["auc"])
    assert after["die"]["error"]["type"] == "WorkerDied"


def test_a_sweep_killed_in_a_fit_leaves_no_worker_and_goes_on_from_its_checkpoint(lab):
    Path("hold").touch()
    sweep = lab.start("-m model=held hydra.sweep.dir=out")
    wait_for(lambda: Path("holding").exists() or sweep.poll() is not None)
    workers = psutil.Process(sweep.pid).children(recursive=True)
    sweep.kill()
    wait_for(lambda: all(map(is_gone, workers)), seconds=60)
    assert lab.results("out") == {}

    Path("hold").unlink()
    assert lab.run("model=held hydra.run.dir=again/held")[0] == 0
    assert lab.epochs() == 6 + 1  # only the interrupted one was started twice
    assert lab.results("again")["held"]["metrics"] == lab.undisturbed("model=held")


@pytest.mark.parametrize(("mode", "number"), [("-m", signal.SIGINT), ("", signal.SIGTERM)])
def test_a_signal_in_a_fit_ends_everything_with_a_non_zero_status(lab, mode, number):
    process = lab.start(f"{mode} model=bprmf trainer.max_epochs=1000000 trainer.patience=1000000")
    wait_for(lambda: list(FITS.glob("*.checkpoint")) or process.poll() is not None)
    workers = psutil.Process(process.pid).children(recursive=True)
    os.killpg(process.pid, number)
    output, _ = process.communicate(timeout=60)
    assert process.returncode == 128 + number
    assert output.endswith("Interrupted. Run the same command again to go on from here.\n")
    assert "Traceback" not in output
    wait_for(lambda: all(map(is_gone, workers)), seconds=60)


def test_a_full_disk_is_named_and_leaves_nothing_half_written(lab, monkeypatch):
    def allow_only_small_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1500, 1500))

    # Under that limit, older Pythons would leave truncated .pyc files in the environment.
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")
    process = lab.start("-m model=pop,ease hydra.sweep.dir=out", preexec_fn=allow_only_small_files)
    output, _ = process.communicate(timeout=300)
    assert process.returncode == 1
    assert "2 jobs failed: The disk is full" in output
    assert "Traceback" not in output
    assert all(result["status"] == "failed" for result in lab.results("out").values())
    # The sweep stopped at its copy of the split. A single run gets as far as its fit and results.
    process = lab.start("model=ease hydra.run.dir=again/ease", preexec_fn=allow_only_small_files)
    assert "Error: The disk is full" in process.communicate(timeout=300)[0]
    assert not list(Path().rglob(".*.part"))
    assert lab.run("model=ease hydra.run.dir=again/ease")[0] == 0
    assert lab.results("again")["ease"]["metrics"] == lab.undisturbed("model=ease")


def test_two_racing_sweeps_share_their_fits(lab):
    sweep = "-m model=bprmf,ease trainer.max_epochs=100 trainer.patience=100"
    for process in [lab.start(f"{sweep} hydra.sweep.dir={name}") for name in "ab"]:
        output, _ = process.communicate(timeout=300)
        assert process.returncode == 0, output
    for model in ("bprmf", "ease"):
        both = [lab.results(name)[model] for name in "ab"]
        assert sorted(result["fit"]["fits"] for result in both) == [0, 1]
        expected = lab.undisturbed(f"model={model} trainer.max_epochs=100 trainer.patience=100")
        assert [result["metrics"] for result in both] == [expected] * 2


def test_a_closed_pipe_stops_no_job(lab):
    sweep = lab.start("-m model=pop,ease hydra.sweep.dir=out")
    sweep.stdout.close()
    assert sweep.wait(300) == 0
    assert list(pd.read_csv("out/consistency/results.csv")["status"]) == ["ok"] * 2


def test_without_flock_a_dead_nodes_lock_file_holds_nothing_up(lab, monkeypatch):
    def flock(*arguments):
        raise OSError(errno.ENOSYS, "Function not implemented")

    assert lab.run("model=pop")[0] == 0
    (entry,) = FITS.glob("*.pt")
    entry.unlink()
    entry.with_suffix(".lock").write_text("4242\nnode17\n")
    monkeypatch.setattr(fcntl, "flock", flock)
    with locked(entry.with_suffix(".lock")) as held:
        assert not held
    assert lab.run("model=pop")[0] == 0
    assert entry.exists()
