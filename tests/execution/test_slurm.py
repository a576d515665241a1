"""Sweeps on a real Slurm, and the requests that they make of it."""

import json
import os
import shutil
import signal
from pathlib import Path

import pytest

from recbench.config.plan import make_plan
from recbench.execution.slurm import array_size, sbatch_parameters
from recbench.execution.slurm_states import JobState
from tests.execution.cluster import running_cluster, why_not
from tests.execution.lab import check_sweep, synthetic_log, wait_for

SLURM = "hydra/launcher=slurm hydra.launcher.gpus_per_node=0 hydra.sweep.dir=out"


@pytest.fixture(scope="module")
def cluster():
    if reason := why_not():
        pytest.skip(f"a real Slurm {reason}")
    with running_cluster() as running:
        yield running


def test_a_preempted_job_resumes_a_dead_one_is_noticed_and_the_numbers_are_the_local_ones(
    lab, cluster
):
    Path("conf/model/dying.yaml").write_text("_target_: lab_models.Faulty\nfault: die")
    Path("hold").touch()
    Path("die").touch()
    sweep = lab.start(f"model=held,ease,dying sampling=full,uni100 {SLURM}", cluster.prefix)
    wait_for(lambda: Path("holding").exists() or sweep.poll() is not None)
    queue = cluster.ask("squeue --noheader --array --format=%F").split()
    held = f"{min(map(int, queue))}_0"  # the slowest model is first in the first array
    assert cluster.ask(f"squeue --noheader --jobs={held} --format=%T") == "RUNNING"
    cluster.ask(f"scancel --signal=TERM {held}")  # Slurm's notice of a preemption
    wait_for(lambda: "Restarts=1" in cluster.ask(f"scontrol show job {held}"))
    wait_for(lambda: cluster.ask(f"squeue --noheader --jobs={held} --format=%T") == "PENDING")
    synthetic_log(users=50).to_csv("log.csv", index=False)  # which the requeued job must not read
    Path("hold").unlink()
    output, _ = sweep.communicate(timeout=600)
    synthetic_log().to_csv("log.csv", index=False)

    assert sweep.returncode == 1, output
    assert "6 jobs from 3 fits on Slurm" in output
    assert "2 jobs failed: Slurm job" in output
    assert "4 of 6 jobs succeeded" in output
    assert lab.epochs() == 6 + 1  # only the interrupted one was started twice
    scripts = [path.read_text() for path in Path("out/.submitit").rglob("*_submission.sh")]
    assert len(scripts) == 2
    assert all("--signal=USR2@120" in script for script in scripts)
    results = [json.loads(path.read_text()) for path in Path("out").glob("*/result.json")]
    assert len(results) == 6
    for result in results:
        if result["model"] == "dying":
            assert result["error"]["type"] == "SlurmJobDied"
        else:
            line = f"model={result['model']} sampling={result['protocol']['sampling']['name']}"
            assert result["metrics"] == lab.undisturbed(line)


def test_fits_that_share_a_job_are_requeued_together_and_lose_nothing(lab, cluster):
    Path("hold").touch()
    packed = "hydra.launcher.workers_per_gpu=2 hydra.launcher.cpus_per_task=1"
    sweep = lab.start(f"model=held,ease sampling=full,uni100 {SLURM} {packed}", cluster.prefix)
    wait_for(lambda: Path("holding").exists() or sweep.poll() is not None)
    wait_for(lambda: len(list(Path("out").glob("ease-*/result.json"))) == 2)
    (job,) = cluster.ask("squeue --noheader --array --format=%i").split()
    cluster.ask(f"scancel --signal=USR2 {job}")  # what Slurm sends near the time limit
    wait_for(lambda: "Restarts=1" in cluster.ask(f"scontrol show job {job}"))
    wait_for(lambda: cluster.ask(f"squeue --noheader --jobs={job} --format=%T") == "PENDING")
    Path("hold").unlink()
    output, _ = sweep.communicate(timeout=600)

    assert sweep.returncode == 0, output
    assert "4 of 4 jobs succeeded" in output
    assert "Add hydra.launcher.cpus_per_task=2" in output
    assert lab.epochs() == 6 + 1
    for result in lab.results("out").values():
        line = f"model={result['model']} sampling={result['protocol']['sampling']['name']}"
        assert result["metrics"] == lab.undisturbed(line)


# Refuses as a cluster does that takes one job at a time. A real limit needs Slurm's database.
LIMITED_SBATCH = """#!/bin/sh
if grep -q -e --array "$1" || [ -n "$(env -u SQUEUE_PARTITION squeue --noheader)" ]; then
  echo refused >> refusals
  echo "sbatch: error: QOSMaxSubmitJobPerUserLimit" >&2
  exit 1
fi
exec {sbatch} "$@"
"""


def test_waves_a_filtered_squeue_a_closed_pipe_and_a_percent_sign_change_nothing(lab, cluster):
    Path("bin").mkdir()
    Path("bin/sbatch").write_text(LIMITED_SBATCH.format(sbatch=shutil.which("sbatch")))
    Path("bin/sbatch").chmod(0o755)
    settings = [f"PATH={Path('bin').absolute()}:{os.environ['PATH']}", "SQUEUE_PARTITION=other"]

    def run(line):
        sweep = lab.start(f"{SLURM} {line}", [*cluster.prefix, *settings])
        assert any(line.startswith("Submitted") for line in sweep.stdout)
        sweep.stdout.close()
        sweep.send_signal(signal.SIGHUP)
        return sweep.wait(600), "its output was closed"

    check_sweep(lab, run, folder="top%j")
    assert Path("refusals").exists()
    assert [path.name for path in Path().glob("top*")] == ["top%j"]
    assert not list(Path().rglob("*.pkl"))


def test_an_interrupt_cancels_the_jobs(lab, cluster):
    waiting = "+hydra.launcher.additional_parameters.begin=now+3600"
    sweep = lab.start(f"model=pop,ease,itemknn {SLURM} {waiting}", cluster.prefix)
    assert any(line.startswith("Submitted") for line in sweep.stdout)
    assert cluster.ask("squeue --noheader --array --format=%T").split() == ["PENDING"] * 3
    assert "3 pending (BeginTime)" in next(line for line in sweep.stdout if "pending" in line)
    sweep.terminate()
    assert sweep.wait(60) == 128 + signal.SIGTERM
    assert cluster.ask("squeue --noheader") == ""


def test_a_job_that_can_never_start_ends_the_wait(lab, cluster):
    sweep = lab.start(f"model=pop,ease {SLURM} hydra.launcher.timeout_min=601", cluster.prefix)
    output, _ = sweep.communicate(timeout=120)
    assert sweep.returncode == 1
    assert "2 jobs failed: Slurm would never start it (PartitionTimeLimit)" in output
    assert "Lower hydra.launcher.timeout_min" in output
    assert cluster.ask("squeue --noheader") == ""


@pytest.mark.parametrize(
    ("reason", "fix"),
    [
        ("QOSMaxWallDurationPerJobLimit", "timeout_min"),
        ("AssocMaxCpuMinutesPerJobLimit", "timeout_min"),
        ("QOSMaxGRESPerJob", "gpus_per_node"),
        ("QOSMaxMemoryPerNode", "mem_gb"),
        ("QOSMinGRES", "gpus_per_node"),
        ("QOSNotAllowed", "qos"),
        ("QOSMaxJobsPerUserLimit", None),
        ("QOSMaxNodePerUserLimit", None),
        ("QOSMaxGRESPerUser", None),
        ("AssocMaxJobsLimit", None),
        ("AssocGrpGRES", None),
        ("PartitionDown", None),
        ("Priority", None),
    ],
)
def test_only_a_limit_on_the_job_itself_ends_the_wait(reason, fix):
    refusal = JobState("PENDING", "gpu", reason).refusal
    assert fix in refusal if fix else refusal is None
    assert JobState("PENDING", "short,long", reason).refusal is None


def test_a_sweep_submitted_from_an_allocation_runs_on_its_own_cores(lab, cluster):
    """The allocation's SLURM_MEM_PER_NODE would clash with the job's SLURM_MEM_PER_CPU."""
    allocation = ["SBATCH_JOB_NAME=mine", "salloc", "--mem=4000"]
    line = f"model=pop {SLURM} hydra.launcher.mem_per_cpu=4G hydra.launcher.setup=['env>variables']"
    sweep = lab.start(line, [*cluster.prefix, *allocation])
    output, _ = sweep.communicate(timeout=600)
    assert sweep.returncode == 0, output
    assert "Device: CPU." in output
    variables = set(Path("variables").read_text().splitlines())
    assert {"SRUN_CPUS_PER_TASK=2", "SLURM_JOB_NAME=mine"} <= variables


def test_a_refused_submission_is_one_message(lab, cluster):
    sweep = lab.start("model=pop hydra/launcher=slurm", cluster.prefix)  # this node has no GPU
    output, _ = sweep.communicate(timeout=300)
    assert sweep.returncode == 1
    assert "Slurm refused the jobs: sbatch: error: Invalid generic resource" in output
    assert "hydra.launcher.gpus_per_node=0" in output
    assert "Traceback" not in output


def test_without_slurm_the_launcher_is_refused(lab, monkeypatch):
    monkeypatch.setenv("PATH", "")
    status, output = lab.run(SLURM)
    assert (status, "login node" in output) == (1, True)


def test_arrays_stay_below_the_limit():
    assert array_size("") == 1000
    assert array_size("MaxArraySize            = 501\nMaxJobCount = 10") == 500
    assert array_size("MaxArraySize = 9001\nSchedulerParameters = bf,max_array_tasks=200") == 199


def test_one_gpu_is_asked_for_once_and_rival_defaults_give_way():
    def request(*keys, share=1):
        plan = make_plan(["hydra/launcher=slurm", *(f"hydra.launcher.{key}" for key in keys)])
        return sbatch_parameters(plan.launch.launcher, share)

    assert (request()["gpus_per_node"], request()["mem"], request()["time"]) == (1, "15360M", 240)
    assert "gpus_per_node" not in request("gres=gpu:a100:1")
    assert "mem" not in request("mem_per_cpu=4G")
    assert request("array_parallelism=10", share=0.5)["array_parallelism"] == 5
