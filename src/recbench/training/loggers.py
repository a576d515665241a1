"""Where a fit's logged values go: into its history, and to W&B."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from pytorch_lightning.loggers import Logger, WandbLogger

# A fault of W&B must not cost the fit. The job meets it again when it closes its run.
_faults_ignored = suppress(Exception)


class LatestValues(Logger):
    """Holds what a callback such as LearningRateMonitor sends straight to the loggers."""

    # Empty, so that a user's ModelCheckpoint writes directly under the Trainer's root folder.
    name = version = ""

    def __init__(self) -> None:
        super().__init__()
        self.values: dict[str, float] = {}

    def log_metrics(self, metrics: Mapping[str, float], step: int | None = None) -> None:
        if "epoch" not in metrics:  # Lightning adds it to the values of `self.log`
            self.values |= {name: float(value) for name, value in metrics.items()}

    def log_hyperparams(self, *_: Any, **__: Any) -> None:
        """They are in result.json."""


class EpochWandbLogger(WandbLogger):
    """Sends the rows of history.csv under their own names, and Lightning's steps under steps/.

    The curves of a search's trials go under `section`, so that the plain names are the winner's.
    """

    def __init__(self, run: Any, save_dir: str, section: str = "") -> None:
        super().__init__(experiment=run, save_dir=save_dir, project=run.project)
        self._section = section
        self._by_epoch = {"epoch"}  # the curves that W&B has been told to draw against it
        with _faults_ignored:
            run.define_metric("steps/*", step_metric="trainer/global_step")

    def log_epoch(self, row: Mapping[str, Any]) -> None:
        values = {self._section + name: value for name, value in row.items() if value is not None}
        with _faults_ignored:
            for name in () if self._section else values.keys() - self._by_epoch:
                self.experiment.define_metric(name, step_metric="epoch")
                self._by_epoch.add(name)
            super().log_metrics(values)

    def log_metrics(self, metrics: Mapping[str, float], step: int | None = None) -> None:
        if step is not None:  # log_image and the like give none
            metrics = {f"steps/{k}": v for k, v in metrics.items() if k not in ("epoch", "valid")}
        if metrics:
            with _faults_ignored:
                super().log_metrics(metrics, step)
