"""What a user of Hydra brings along: a callback, and a launcher that runs jobs in this process."""

import json
from pathlib import Path

from hydra.core.utils import run_job
from hydra.experimental.callback import Callback
from hydra.plugins.launcher import Launcher


class Recorder(Callback):
    def __init__(self, file):
        self.file = file

    def record(self, *event):
        with Path(self.file).open("a") as log:
            print(json.dumps(event), file=log)

    def on_run_start(self, config, **kwargs):
        self.record("run_start")

    def on_run_end(self, config, **kwargs):
        self.record("run_end")

    def on_multirun_start(self, config, **kwargs):
        self.record("multirun_start")

    def on_multirun_end(self, config, **kwargs):
        self.record("multirun_end")

    def on_job_end(self, config, job_return, **kwargs):
        self.record("job_end", config.hydra.runtime.choices.model, job_return.status.name)


class InProcess(Launcher):
    def setup(self, *, hydra_context, task_function, config):
        self.context, self.task, self.config = hydra_context, task_function, config

    def launch(self, job_overrides, initial_job_idx):
        returns = []
        for number, overrides in enumerate(job_overrides, initial_job_idx):
            config = self.context.config_loader.load_sweep_config(self.config, list(overrides))
            config.hydra.job.id, config.hydra.job.num = str(number), number
            keys = "hydra.sweep.dir", "hydra.sweep.subdir"
            returns.append(run_job(self.task, config, *keys, self.context))
        return returns
