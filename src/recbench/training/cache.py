"""The fit cache: fit once, judge many ways. Running a sweep again is how it resumes."""

import hashlib
import json
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import torch

from recbench.errors import DivergedError
from recbench.locks import locked
from recbench.models.settings import ModelSettings
from recbench.training import storage
from recbench.training.callbacks import user_callbacks
from recbench.training.epochs import FitRecord, Watcher
from recbench.training.fitting import Fit, FitData, fit, new_model
from recbench.training.identity import fit_identity
from recbench.training.loading import model_class, reads_order
from recbench.training.named_files import named_files
from recbench.training.runtime import pick_device
from recbench.training.settings import TrainerSettings
from recbench.training.sources import callback_digest, source_digest
from recbench.training.trainer import Outputs

_latest: dict[Path, Fit] = {}  # the last fit, for the jobs that follow and share it


class PrunedError(Exception):
    """Raised by a watcher to give up a fit that lags behind the others."""


class Fitter:
    """Fits models on one split, through the cache where there is one.

    A watcher sees the same epochs whether a fit is run, resumed or read back, so what a search
    decides never depends on what was cached.
    """

    def __init__(
        self,
        data: FitData,
        trainer: TrainerSettings,
        seed: int,
        cache_dir: Path | None,
        outputs: Outputs | None = None,
    ) -> None:
        self.data, self.trainer, self.seed = data, trainer, seed
        self.outputs = outputs
        self.folder = cache_dir and cache_dir / "fits"
        self.device = pick_device(trainer.accelerator)
        classes: list[type] = [type(callback) for callback in user_callbacks(trainer)]
        self._callback_sources = [callback_digest(cls) for cls in classes]
        self.fits = 0  # how many were really run
        self.warnings: set[str] = set()

    def again(self, data: FitData, epochs: int) -> "Fitter":
        """A fitter for more data and no validation. It shares this one's warnings."""
        trainer = self.trainer.model_copy(update={"max_epochs": epochs or self.trainer.max_epochs})
        outputs = self.outputs and replace(self.outputs, wandb_section="refit/")
        other = Fitter(data, trainer, self.seed, self.folder and self.folder.parent, outputs)
        other.warnings = self.warnings
        return other

    def key(self, model: ModelSettings) -> str:
        parts: dict[str, Any] = {
            "data": self.data.digest,
            **fit_identity(model, self.trainer, self.seed),
            "source": source_digest(model_class(model)),
            "files": named_files(model, model.params),
            "runtime": [self.device.type, str(torch.__version__)],
        }
        if reads_order(model):
            parts["order"] = self.data.order_digest
        if self._callback_sources:
            parts["callbacks"] = self._callback_sources
        return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:32]

    def __call__(self, model: ModelSettings, watch: Watcher) -> Fit:
        traceable = None not in (source_digest(model_class(model)), *self._callback_sources)
        if self.folder and not traceable:
            self.warnings.add(
                f"Warning: {model.name} was not cached, because its code or a callback's is in no "
                "file, or was edited after this process had loaded it."
            )
        if self.folder is None or not traceable:
            self.fits += 1
            return fit(model, self.data, self.trainer, self.seed, watch, None, self.outputs)
        entry = self.folder / f"{self.key(model)}.pt"
        if entry in _latest and entry.exists():
            watch(_latest[entry].record)
            return replace(_latest[entry], cached=True)
        _latest.clear()
        with _locked(entry):
            found = self._read(model, entry, watch) or self._run(model, entry, watch)
        _latest[entry] = found
        return found

    def drop_weights(self, model: ModelSettings, record: FitRecord) -> None:
        """Keep only the record of a trial that has lost its search."""
        entry = self.folder and self.folder / f"{self.key(model)}.pt"
        if not (entry and entry.exists()):
            return
        if storage.save(asdict(record), entry.with_suffix(".trial")) is None:
            entry.unlink(missing_ok=True)

    def record_alone(self, model: ModelSettings) -> FitRecord | None:
        """What `drop_weights` has kept of this fit, if anything."""
        stored = self.folder and storage.load(self.folder / f"{self.key(model)}.trial")
        return FitRecord(**stored) if stored else None

    def _read(self, model: ModelSettings, entry: Path, watch: Watcher) -> Fit | None:
        if (stored := storage.load(entry)) is None:
            return None
        with suppress(OSError):
            os.utime(entry)  # pruning goes by the last use
        record = FitRecord(**stored["record"])
        watch(record)
        if "diverged" in stored:
            raise DivergedError(stored["diverged"])
        if "weights" not in stored:  # pruned then, but wanted now
            return None
        module = new_model(model, self.data, self.device, self.seed)
        module.load_state_dict(stored["weights"])
        return Fit(module.eval(), record, cached=True)

    def _run(self, model: ModelSettings, entry: Path, watch: Watcher) -> Fit:
        checkpoint, progress = entry.with_suffix(".checkpoint"), FitRecord()

        def follow(record: FitRecord) -> None:
            nonlocal progress
            progress = record
            watch(record)

        self.fits += 1
        try:
            found = fit(model, self.data, self.trainer, self.seed, follow, checkpoint, self.outputs)
        except (PrunedError, DivergedError) as error:
            verdict = {"diverged": str(error)} if isinstance(error, DivergedError) else {}
            self._store({"record": asdict(progress), **verdict}, entry)
            raise
        if self.key(model) != entry.stem:
            checkpoint.unlink(missing_ok=True)
            self.warnings.add(
                f"Warning: {model.name} was not cached, because a file that its parameters name "
                "changed during the fit. If the model writes to it, set that path in its code."
            )
        elif model.built_in or self._survives_saving(model, found):
            self._store(
                {"record": asdict(found.record), "weights": found.model.state_dict()}, entry
            )
        else:
            self.warnings.add(
                f"Warning: {model.name} was not cached, because a copy made from its state_dict "
                "scores differently. Keep all that it learns in parameters or buffers."
            )
        return found

    def _store(self, state: dict[str, Any], entry: Path) -> None:
        if reason := storage.save(state, entry):
            self.warnings.add(f"Warning: the fit could not be cached ({reason}).")
        else:
            entry.with_suffix(".checkpoint").unlink(missing_ok=True)

    def _survives_saving(self, model: ModelSettings, found: Fit) -> bool:
        users = torch.arange(min(8, len(self.data.user_ids)), device=self.device)
        twin = new_model(model, self.data, self.device, self.seed)
        try:
            twin.load_state_dict(found.model.state_dict())
            with found.model.scoring() as original, twin.scoring() as restored:
                return torch.allclose(original(users), restored(users), atol=1e-6)
        except Exception:  # the twin lacks something that fitting made
            return False


@contextmanager
def _locked(entry: Path) -> Iterator[None]:
    """Keep two sweeps from making one fit."""
    with locked(entry.with_suffix(".lock")) as held:
        if held:
            for leftover in entry.parent.glob(f".{entry.stem}.*.part"):  # of a killed writer
                leftover.unlink(missing_ok=True)
        yield
