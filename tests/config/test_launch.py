"""The keys of the hydra node are honoured or refused, and never ignored."""

import re
from pathlib import Path

import pytest

from recbench.config.launchers import ParallelSettings
from recbench.config.plan import make_plan
from recbench.errors import RecbenchError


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
    by_hydra = "hydra.run.dir=${hydra:runtime.choices.model}/${hydra.job.override_dirname}"
    assert launch(f"{by_hydra} seed=3 model=pop").folder == Path("pop/model=pop,seed=3")


@pytest.mark.parametrize(
    "line", ["hydra.mode=MULTIRUN seed=0,1", "+hydra.sweeper.params.model.dim='8,16'"]
)
def test_the_hydra_node_can_ask_for_a_sweep(line):
    plan = make_plan(line.split())
    assert plan.launch.is_sweep
    assert len(plan.jobs) == 2


def test_launchers():
    parallel = launch("hydra/launcher=parallel hydra.launcher.n_jobs=3")
    assert parallel.launcher == ParallelSettings(n_jobs=3)
    assert launch("hydra/launcher=joblib hydra.launcher.verbose=5").is_sweep
    slurm = launch(
        "hydra/launcher=slurm hydra.launcher.account=42 hydra.job.name=mine"
        " +hydra.launcher.additional_parameters.mail-type=END"
    )
    assert slurm.is_sweep
    assert (slurm.launcher.account, slurm.launcher.name) == ("42", "mine")
    assert slurm.launcher.additional_parameters == {"mail-type": "END"}


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("hydra.searchpath=[x]", "Use --config-dir"),
        ("hydra.run.dirr=x", "Did you mean hydra.run.dir?"),
        ("~hydra.launcher", "Cannot delete hydra.launcher"),
        ("hydra.run.dir=", "hydra.run.dir is empty"),
        ("hydra.launcher.n_jobs=2", "hydra/launcher=parallel"),
        ("hydra/launcher=parallel hydra.launcher.n_jobs=0", "runs nothing"),
        ("hydra/launcher=parallel hydra.launcher.prefer=threads", "prefer has no effect"),
        ("hydra/launcher=slurm hydra.launcher.nodes=2", "hydra.launcher.nodes=2 is not allowed"),
        ("hydra/launcher=slurm hydra.launcher.partiton=a", "mean hydra.launcher.partition?"),
        ("hydra/launcher=slurm +hydra.launcher.partiton=a", "mean hydra.launcher.partition?"),
        ("hydra/launcher=paralel", "Did you mean hydra/launcher=parallel?"),
        ("hydra/launcher=basic,parallel", "Cannot sweep over hydra/launcher"),
    ],
)
def test_refusals(line, message):
    with pytest.raises(RecbenchError, match=re.escape(message)):
        launch(line)
