"""The keys of the hydra node are honoured or refused, and never ignored."""

import re
from pathlib import Path

import pytest

from recbench.config.plan import make_plan
from recbench.errors import RecbenchError
from recbench.sweep.settings import LocalLauncher


def launch(line, multirun=False):
    return make_plan(line.split(), multirun).launch


def test_folders():
    assert launch("").folder.parent == Path("outputs")
    assert launch("", True).folder.parent == Path("multirun")
    assert launch("").folder_is_default
    both = "hydra.run.dir=one hydra.sweep.dir=many"
    assert (launch(both).folder, launch(both, True).folder) == (Path("one"), Path("many"))
    assert launch("hydra.run.dir=one", True).folder == Path("one")
    named = launch("hydra.run.dir=runs/${split.name}-${seed} seed=3")
    assert (named.folder, named.folder_is_default) == (Path("runs/to_rs-3"), False)


@pytest.mark.parametrize(
    "line", ["hydra.mode=MULTIRUN seed=0,1", "+hydra.sweeper.params.model.dim='8,16'"]
)
def test_the_hydra_node_can_ask_for_a_sweep(line):
    plan = make_plan(line.split())
    assert plan.launch.is_sweep
    assert len(plan.jobs) == 2


def test_launchers():
    assert launch("", True).launcher == LocalLauncher(n_jobs=1)
    assert launch("hydra/launcher=parallel hydra.launcher.n_jobs=3").launcher.n_jobs == 3
    slurm = launch(
        "hydra/launcher=slurm hydra.launcher.account=42 hydra.job.name=mine"
        " +hydra.launcher.additional_parameters.mail-type=END"
    )
    assert slurm.is_sweep
    assert (slurm.launcher.account, slurm.launcher.name) == ("42", "mine")
    assert slurm.launcher.additional_parameters == {"mail-type": "END"}
    assert slurm.launcher.submitit_folder == Path(".submitit/%j")


def test_settings_that_ask_for_what_happens_anyway_are_accepted():
    assert not launch(
        "hydra.job.chdir=false hydra.output_subdir=null hydra/job_logging=disabled"
    ).is_sweep


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("hydra.job.chdir=true", "hydra.job.chdir has no effect"),
        ("hydra.sweep.subdir=${hydra.job.num}", "hydra.sweep.subdir has no effect"),
        ("hydra.searchpath=[x]", "use --config-dir"),
        ("hydra/job_logging=stdout", "run.log"),
        ("hydra.run.dirr=x", "Did you mean hydra.run.dir?"),
        ("~hydra.launcher", "Cannot delete hydra.launcher"),
        ("hydra.run.dir=", "hydra.run.dir is empty"),
        ("hydra.launcher.n_jobs=2", "hydra/launcher=parallel"),
        ("hydra/launcher=parallel hydra.launcher.n_jobs=0", "runs nothing"),
        ("hydra/launcher=parallel hydra.launcher.prefer=threads", "prefer has no effect"),
        ("hydra/launcher=slurm hydra.launcher.nodes=2", "hydra.launcher.nodes=2 is not allowed"),
        ("hydra/launcher=slurm hydra.launcher.partiton=a", "mean hydra.launcher.partition?"),
        ("hydra/launcher=submitit_local", "basic, parallel, slurm"),
        ("hydra/launcher=paralel", "Did you mean hydra/launcher=parallel?"),
        ("hydra/launcher=basic,parallel", "Cannot sweep over hydra/launcher"),
    ],
)
def test_refusals(line, message):
    with pytest.raises(RecbenchError, match=re.escape(message)):
        launch(line)
