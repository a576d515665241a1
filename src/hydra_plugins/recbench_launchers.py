"""`parallel` and `slurm`. The stock launchers run each job, and these decide where and when.

Every Hydra application imports this file, so it imports little.
"""

from collections.abc import Sequence
from functools import partial
from typing import Any

from hydra.core.singleton import Singleton
from hydra.core.utils import JobReturn

# As modules, or Hydra would take their classes for plug-ins of this file.
from hydra_plugins.hydra_joblib_launcher import joblib_launcher
from hydra_plugins.hydra_submitit_launcher import submitit_launcher

Batch = Sequence[Sequence[str]]


class ParallelLauncher(joblib_launcher.JoblibLauncher):
    """Adds a GPU for each worker, and lets the others go on when one is killed."""

    def __init__(self, n_jobs: int, workers_per_gpu: int | str, **stock: Any) -> None:
        super().__init__(n_jobs=1, **stock)
        self.n_jobs = n_jobs
        # For auto, the sweep sets it once it knows the sizes of its fits.
        self.workers_per_gpu = 1 if workers_per_gpu == "auto" else int(workers_per_gpu)

    def launch(self, job_overrides: Batch, initial_job_idx: int) -> list[JobReturn]:
        from recbench.execution.hardware import local_places
        from recbench.execution.workers import run_in_workers

        accelerator = self.config.trainer.accelerator
        places = local_places(self.n_jobs, self.workers_per_gpu, len(job_overrides), accelerator)
        jobs = enumerate(job_overrides, initial_job_idx)
        return run_in_workers([partial(self.run_here, job, number) for number, job in jobs], places)

    def run_here(self, overrides: Sequence[str], number: int) -> JobReturn:
        return super().launch([overrides], number)[0]


class SlurmLauncher(submitit_launcher.SlurmLauncher):
    """Adds waves, several fits on a GPU, requeuing at preemption, and cancelling on Ctrl-C."""

    def __init__(self, **params: Any) -> None:
        from recbench.execution.slurm import require_slurm

        require_slurm()
        super().__init__(**params)

    def launch(self, job_overrides: Batch, initial_job_idx: int) -> list[JobReturn]:
        from recbench.config.launchers import SlurmSettings
        from recbench.execution.slurm import run_on_slurm

        state = Singleton.get_state()
        calls = [
            partial(self.__call__, list(job), "hydra.sweep.dir", number, str(number), state)
            for number, job in enumerate(job_overrides, initial_job_idx)
        ]
        return run_on_slurm(calls, SlurmSettings(**self.params), self.config.hydra.sweep.dir)
