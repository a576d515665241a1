"""A user's working folder: a small synthetic log, a config folder with plug-ins, and a cache."""

import json
import shutil
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd

from recbench.commands.run import main
from recbench.runs.folder import read_runs

COMMON = "data=file data.path=log.csv trainer.max_epochs=6 trainer.checkpoint_seconds=0"
COMMON += " search=none"
RECORDED = (
    "+hydra.callbacks.log._target_=lab_hydra.Recorder"
    " +hydra.callbacks.log.file=${hydra.runtime.cwd}/events"
)


def synthetic_log(users=40, items=30, each=12):
    rng = np.random.default_rng(0)
    odds = 1 / np.arange(3, items + 3)
    chosen = [rng.choice(items, each, replace=False, p=odds / odds.sum()) for _ in range(users)]
    return pd.DataFrame(
        {
            "user": np.repeat([f"u{user}" for user in range(users)], each),
            "item": [f"i{item}" for item in np.concatenate(chosen)],
            "timestamp": 1_600_000_000 + rng.permutation(users * each),
        }
    )


def wait_for(condition, seconds=300):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.2)
    return found


def events():
    """What the callback of RECORDED has seen."""
    return [json.loads(line) for line in Path("events").read_text().splitlines()]


def check_sweep(lab, run, folder="out"):
    """The one sweep that every launcher must run alike. `run` gives its status and output."""
    race = "search=race search.trials=2"
    cells = f"model=held,ease sampling=full,uni100 {race}"
    status, output = run(f"-m {cells} hydra.sweep.dir={folder} {RECORDED}")
    assert status == 0, output
    first, *jobs, last = events()
    assert [first, last] == [["multirun_start"], ["multirun_end"]]
    assert sorted(jobs) == [["job_end", model, "COMPLETED"] for model in ("ease", "held")]
    assert len(list(Path(folder).glob("*/.hydra/config.yaml"))) == 2
    assert Path(folder, "consistency/report.html").exists()
    results = [json.loads(path.read_text()) for path in Path(folder).glob("*/result.json")]
    assert sorted(result["fit"]["fits"] for result in results) == [0, 0, 2, 2]
    for result in results:
        line = f"model={result['model']} sampling={result['protocol']['sampling']['name']} {race}"
        if line not in _UNDISTURBED:
            _UNDISTURBED[line] = lab.undisturbed(line)
        assert result["metrics"] == _UNDISTURBED[line]
    return output


_UNDISTURBED = {}


class Lab:
    """Its folder is the current one."""

    def __init__(self, capfd):
        self._capfd = capfd
        self.processes = []
        synthetic_log().to_csv("log.csv", index=False)
        Path("conf/model").mkdir(parents=True)
        for name in ("lab_models.py", "lab_hydra.py"):
            shutil.copy(Path(__file__).with_name(name), "conf")
        Path("conf/model/faulty.yaml").write_text("_target_: lab_models.Faulty\nfault: never")
        Path("conf/model/held.yaml").write_text(
            "defaults: [bprmf, _self_]\n_target_: lab_models.Held"
        )

    def arguments(self, line):
        return ["--config-dir", "conf", "logger=none", *COMMON.split(), *line.split()]

    def run(self, line):
        """Run the command in this process. Returns its status and all that it printed."""
        self._capfd.readouterr()
        status = main(self.arguments(line))
        return status, "".join(self._capfd.readouterr())

    def start(self, line, prefix=(), **options):
        """Start the command as a shell would, in a process group of its own."""
        process = subprocess.Popen(
            [*prefix, sys.executable, "-m", "recbench", *self.arguments(line)],
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            start_new_session=True,
            **options,
        )
        self.processes.append(process)
        return process

    def undisturbed(self, line):
        """The metrics of a single run that uses no cache."""
        status, output = self.run(f"{line} cache=false hydra.run.dir=undisturbed")
        assert status == 0, output
        return json.loads(Path("undisturbed/result.json").read_text())["metrics"]

    def results(self, folder):
        """A sweep's results, by the model's name or else its one explicit value."""
        found = [run.record.plain() for run in read_runs(list(Path(folder).glob("[!.]*/")))]
        return {
            next(iter(result["explicit"].values()), result["model"]): result for result in found
        }

    def epochs(self):
        """How many the `held` model has started, in all processes."""
        return len(Path("epochs").read_text().split())
