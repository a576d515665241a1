"""What a user of Hydra expects: any launcher, callbacks, its flags, its resolver and .hydra/."""

import json
import shutil
import sys
from importlib import import_module
from pathlib import Path

import pytest
import yaml
from hydra.core.plugins import Plugins
from joblib.externals.loky import get_reusable_executor

from recbench.commands.run import main
from tests.execution.lab import RECORDED, check_sweep, events

IN_PROCESS = "hydra/launcher=in_process hydra.sweep.dir=out"


@pytest.fixture
def in_process(lab):
    """Hydra has looked for plug-ins long before this folder was made, so it is told of this one."""
    Path("conf/hydra/launcher").mkdir(parents=True)
    Path("conf/hydra/launcher/in_process.yaml").write_text("_target_: hydra_plugins.lab.InProcess")
    Path("conf/hydra_plugins").mkdir()
    shutil.copy("conf/lab_hydra.py", "conf/hydra_plugins/lab.py")
    sys.path.append(str(Path("conf").absolute()))
    Plugins.instance().register(import_module("hydra_plugins.lab").InProcess)
    yield
    del sys.modules["hydra_plugins.lab"]


@pytest.mark.parametrize("name", ["basic", "parallel", "joblib", "submitit_local", "in_process"])
def test_every_launcher_gets_one_job_per_fit_and_gives_the_same_scores(lab, in_process, name):
    check_sweep(lab, lambda line: lab.run(f"{line} hydra/launcher={name}"))
    if name == "joblib":
        get_reusable_executor().shutdown()  # or its workers would stay, in this test's folder


def test_callbacks_see_a_failed_job_and_the_end_of_its_sweep(lab, in_process):
    Path("raise-1").touch()
    Path("conf/model/raising.yaml").write_text("_target_: lab_models.Faulty\nfault: raise-1")
    assert lab.run(f"model=raising,pop {IN_PROCESS} {RECORDED}")[0] == 1
    assert events() == [
        ["multirun_start"],
        ["job_end", "raising", "FAILED"],
        ["job_end", "pop", "COMPLETED"],
        ["multirun_end"],
    ]


def test_a_job_that_takes_its_launcher_down_fails_alone(lab, in_process):
    Path("exit").touch()
    status, output = lab.run(f"model=faulty model.fault=a,exit,b {IN_PROCESS}")
    statuses = {name: result["status"] for name, result in lab.results("out").items()}
    assert (status, statuses) == (1, {"a": "ok", "exit": "failed", "b": "ok"}), output


def test_the_stock_joblib_launcher_goes_on_past_a_killed_job(lab):
    Path("die").touch()
    launcher = "hydra/launcher=joblib hydra.launcher.n_jobs=2 hydra.sweep.dir=out"
    status, output = lab.run(f"model=faulty model.fault=die,a {launcher}")
    get_reusable_executor().shutdown()
    statuses = {name: result["status"] for name, result in lab.results("out").items()}
    assert (status, statuses) == (1, {"die": "failed", "a": "ok"}), output
    assert "Traceback" not in output


def test_a_single_run_is_a_hydra_job(lab):
    line = "model=faulty model.fault=${hydra:runtime.output_dir}/x model.name=${hydra:job.name}"
    line += " data.path=${hydra:runtime.cwd}/log.csv hydra.job.chdir=true tuned=false"
    status, output = lab.run(f"{line} hydra.run.dir=out {RECORDED}")
    assert status == 0, output
    assert events() == [["run_start"], ["job_end", "faulty", "COMPLETED"], ["run_end"]]
    result = json.loads(Path("out/result.json").read_text())
    assert result["model"] == "recbench"
    assert result["fit"]["params"] == {"fault": str(Path("out/x").absolute())}
    assert yaml.safe_load(Path("out/.hydra/config.yaml").read_text())["tuned"] is False
    assert "model=faulty" in yaml.safe_load(Path("out/.hydra/overrides.yaml").read_text())


def test_each_job_of_a_sweep_has_its_own_values_and_the_folder_that_it_is_told(lab, in_process):
    line = "model=faulty model.fault=job${hydra:job.num} seed=0,1"
    line += " hydra.sweep.subdir=jobs/${hydra.job.num}"
    status, output = lab.run(f"{line} {IN_PROCESS}")
    assert status == 0, output
    assert {key: run["seed"] for key, run in lab.results("out").items()} == {"job0": 0, "job1": 1}
    assert yaml.safe_load(Path("out/jobs/1/.hydra/config.yaml").read_text())["seed"] == 1


def test_a_sweep_takes_what_hydra_alone_would_refuse(lab, in_process):
    Path("été (1).csv").write_text(Path("log.csv").read_text())
    line = f"model=itemknn,rp3beta ~model.space.k model.k=3 tuned=true,false {IN_PROCESS}"
    arguments = [*lab.arguments(line), "-m", "data.path=été (1).csv", "hydra.sweep.dir=a,b (é)"]
    assert main(arguments) == 0
    results = [json.loads(path.read_text()) for path in Path("a,b (é)").glob("*/result.json")]
    assert [result["fit"]["params"]["k"] for result in results] == [3, 3]


def test_a_primary_config_of_ones_own(lab):
    Path("conf/mine.yaml").write_text("defaults: [config, _self_]\nfilter: {min_user: 3}")
    assert lab.run("--config-name mine model=pop hydra.run.dir=out/a")[0] == 0
    assert lab.results("out")["pop"]["protocol"]["filter"]["label"] == "core5[min_user=3]"


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("--info plugins", "FitSweeper"),
        ("model=held --info defaults", "model/held"),
        ("hydra/launcher=slurm seed=0,1 --cfg hydra -p hydra.launcher --resolve", "name: recbench"),
        ("--hydra-help", "hydra/launcher: "),
    ],
)
def test_hydras_flags(lab, line, words):
    status, output = lab.run(line)
    assert (status, words in output) == (0, True), output
    assert not Path("outputs").exists()


def test_shell_completion(monkeypatch, capsys):
    assert main(["-sc", "install=bash"]) == 0
    assert capsys.readouterr().out.endswith("hydra_bash_completion recbench\n")
    monkeypatch.setenv("COMP_LINE", "recbench model=ease model.r")
    assert main(["-sc", "query=bash"]) == 0
    assert capsys.readouterr().out == "model.reg=\n"
