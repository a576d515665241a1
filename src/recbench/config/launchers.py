"""The `hydra.launcher` keys of `parallel` and `slurm`."""

from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import ConfigDict, Field, model_validator

from recbench.errors import RecbenchError
from recbench.settings import Settings


class ParallelSettings(Settings):
    n_jobs: int  # -1 is a worker per GPU or core, -2 one fewer, and so on
    workers_per_gpu: Annotated[int, Field(ge=1)] | Literal["auto"] = "auto"

    @model_validator(mode="after")
    def _check_workers(self) -> Self:
        if self.n_jobs == 0:
            raise RecbenchError("hydra.launcher.n_jobs=0 runs nothing. Give a count, or -1.")
        if self.n_jobs > 0 and self.workers_per_gpu not in (1, "auto"):
            raise RecbenchError(
                "hydra.launcher.n_jobs and hydra.launcher.workers_per_gpu both say how many "
                "workers to start. Leave one out."
            )
        return self


class SlurmSettings(Settings):
    """The keys of Hydra's submitit launcher."""

    model_config = ConfigDict(coerce_numbers_to_str=True)  # an account may be a number

    submitit_folder: Path
    name: str
    timeout_min: int = Field(ge=1)
    max_num_timeout: int = Field(ge=0)
    signal_delay_s: int = Field(ge=0)
    array_parallelism: int = Field(ge=1)
    workers_per_gpu: int = Field(default=1, ge=1)  # recbench's own: the fits that share a job
    nodes: Literal[1]
    tasks_per_node: Literal[1]
    cpus_per_task: int | None = Field(ge=1)
    cpus_per_gpu: int | None = Field(ge=1)
    gpus_per_node: int | None = Field(ge=0)
    gpus_per_task: int | None = Field(ge=0)
    gres: str | None
    mem_gb: float | None = Field(gt=0)
    mem_per_gpu: str | None
    mem_per_cpu: str | None
    partition: str | None
    qos: str | None
    account: str | None
    comment: str | None
    constraint: str | None
    exclude: str | None
    stderr_to_stdout: bool
    setup: list[str] | None
    additional_parameters: dict[str, Any]
