"""Save a running fit, so that `Trainer.fit(ckpt_path=...)` resumes it to the same result."""

import time
from pathlib import Path
from typing import Any

from pytorch_lightning import LightningModule, Trainer
from pytorch_lightning.callbacks import Checkpoint
from pytorch_lightning.plugins.io import TorchCheckpointIO

from recbench.plugins.inputs import inputs_so_far
from recbench.training import storage


class EpochCheckpoint(Checkpoint):
    """Saves at the first end of an epoch after every `seconds`.

    ModelCheckpoint's timer saves within an epoch, whose batches could not be drawn again.
    """

    def __init__(self, path: Path, seconds: float) -> None:
        self.path, self.seconds = path, seconds
        self._saved = time.perf_counter()
        self._metrics: dict[str, Any] = {}

    def on_train_epoch_end(self, trainer: Trainer, _: LightningModule) -> None:
        # A checkpoint does not hold should_stop, and a finished fit goes into the cache anyway.
        ends = trainer.should_stop or trainer.current_epoch + 1 == trainer.max_epochs
        if not ends and time.perf_counter() - self._saved >= self.seconds:
            self._metrics = dict(trainer.callback_metrics)
            trainer.save_checkpoint(self.path, weights_only=False)
            self._saved = time.perf_counter()

    def state_dict(self) -> dict[str, Any]:
        return {"metrics": self._metrics}

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        self._metrics = state_dict["metrics"]

    def on_train_start(self, trainer: Trainer, model: LightningModule) -> None:
        """Lightning steps a ReduceLROnPlateau after it has saved, so a resumed fit catches up."""
        trainer.callback_metrics.update(self._metrics)
        for config in trainer.lr_scheduler_configs if model.automatic_optimization else ():
            due = config.interval == "epoch" and trainer.current_epoch % config.frequency == 0
            if config.reduce_on_plateau and due and config.monitor in self._metrics:
                model.lr_scheduler_step(config.scheduler, self._metrics[config.monitor])


class CacheCheckpointIO(TorchCheckpointIO):
    """Writes the checkpoint at `path` as the cache does: on a full disk, the fit goes on."""

    def __init__(self, path: Path) -> None:
        self.path = path

    def save_checkpoint(
        self, checkpoint: dict[str, Any], path: str | Path, storage_options: Any = None
    ) -> None:
        if Path(path) == self.path:
            # The model is built from its settings, and its arguments may not load without pickle.
            checkpoint.pop(LightningModule.CHECKPOINT_HYPER_PARAMS_KEY, None)
            storage.save(checkpoint | {"inputs": inputs_so_far()}, self.path)
        else:
            super().save_checkpoint(checkpoint, path, storage_options)
