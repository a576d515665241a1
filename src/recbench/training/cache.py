"""The fit cache: fit once, judge many ways. Running a sweep again is how it resumes."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import torch

from recbench.digests import hashed
from recbench.errors import DivergedError
from recbench.models.bases.estimator import Estimator
from recbench.models.settings import ModelSettings
from recbench.notes import Note
from recbench.plugins.inputs import Watch, digests_now, watching, without_doubt
from recbench.plugins.user_files import shown
from recbench.training import entries, storage
from recbench.training.callbacks import user_callbacks
from recbench.training.epochs import FitLog, Watcher
from recbench.training.fit_data import FitData
from recbench.training.fitting import Fit, fit, new_model
from recbench.training.identity import fit_identity
from recbench.training.loading import model_class, model_digest, reads_order
from recbench.training.named_files import named_files, named_paths
from recbench.training.runtime import pick_device
from recbench.training.scoring import sample_scores
from recbench.training.settings import TrainerSettings
from recbench.training.sources import callback_digest, recbench_digest
from recbench.training.trainer import Outputs

Keeps = Callable[[FitLog], bool]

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
        self.data, self.trainer, self.seed = data, trainer.with_numbers(data.sizes), seed
        self.outputs = outputs
        self.folder = cache_dir and cache_dir / "fits"
        self.device = pick_device(trainer.accelerator)
        classes: list[type] = [type(callback) for callback in user_callbacks(trainer)]
        self._callback_sources = [callback_digest(cls) for cls in classes]
        self.fits = 0  # how many were really run
        self.warnings: set[Note] = set()
        self.inputs: dict[str, str] = {}  # what its fits imported and opened, run or read back

    def again(self, data: FitData, epochs: int) -> "Fitter":
        """A fitter for more data and no validation. It shares this one's warnings and inputs."""
        trainer = self.trainer.model_copy(update={"max_epochs": epochs or self.trainer.max_epochs})
        outputs = self.outputs and replace(self.outputs, wandb_section="refit/")
        other = Fitter(data, trainer, self.seed, self.folder and self.folder.parent, outputs)
        other.warnings, other.inputs = self.warnings, self.inputs
        return other

    def key(self, model: ModelSettings) -> str:
        """All that is known of a fit before it has run."""
        cls = model_class(model)
        parts: dict[str, Any] = {
            "data": self.data.digest,
            **fit_identity(model, self.trainer, self.seed),
            "source": [recbench_digest(cls), model_digest(model)],
            "files": named_files(model, model.params),
            "runtime": [self.device.type, str(torch.__version__)],
        }
        if reads_order(model):
            parts["order"] = self.data.order_digest
        if model.traits.needs_time or not model.built_in:
            parts["times"] = self.data.times_digest
        if model.may_read_features and self.data.features:
            parts["features"] = self.data.features.digest
        if self._callback_sources:
            parts["callbacks"] = self._callback_sources
        return hashed(parts)

    @contextmanager
    def recording(self, model: ModelSettings) -> Iterator[Watch]:
        """Add to `inputs` what the user's code imports and opens in the block."""
        if model.built_in and not self._callback_sources:
            yield Watch()
            return
        with watching(named_paths(model, model.params)) as used:
            model_class(model)
            try:
                yield used
            finally:
                # A file that has changed under a fit has no one content, in later fits either.
                unsteady = [*used.changed(), *(k for k, v in self.inputs.items() if not v)]
                self.inputs.update(used.inputs() | dict.fromkeys(unsteady, ""))

    def __call__(self, model: ModelSettings, watch: Watcher, keeps: Keeps = lambda _: True) -> Fit:
        """Of a new fit that `keeps` turns down, only the record is cached."""
        cls = model_class(model)
        traceable = None not in (recbench_digest(cls), model_digest(model), *self._callback_sources)
        if self.folder and not traceable:
            self.warnings.add(
                Note.warning(
                    "not_cached",
                    f"{model.name} was not cached, because its code or a callback's is in no "
                    "file, or was edited after this process had loaded it.",
                )
            )
        with self.recording(model) as used:
            if self.folder is None or not traceable:
                self.fits += 1
                return fit(model, self.data, self.trainer, self.seed, watch, None, self.outputs)
            stem = self.folder / self.key(model)
            # The model in memory may also hold what it read while it was tested.
            current = digests_now(inputs := used.inputs()) == inputs
            if current and (entry := self._find(stem, ".pt")) and entry in _latest:
                watch(_latest[entry].record)
                return replace(_latest[entry], cached=True)
            _latest.clear()
            with entries.lock(stem):
                found = self._read(model, stem, watch)
                return found or self._run(model, stem, watch, used, keeps)

    def drop_weights(self, model: ModelSettings, record: FitLog) -> None:
        """Keep only the record of a trial that has lost its search."""
        entry = self.folder and self._find(self.folder / self.key(model), ".pt")
        if entry and storage.save(asdict(record), entry.with_suffix(".trial")) is None:
            entry.unlink(missing_ok=True)

    def record_alone(self, model: ModelSettings) -> FitLog | None:
        """What `drop_weights` has kept of this fit, if anything."""
        entry = self.folder and self._find(self.folder / self.key(model), ".trial")
        stored = entry and storage.load(entry)
        return FitLog(**stored) if stored else None

    def _find(self, stem: Path, suffix: str) -> Path | None:
        entry, inputs = entries.find(stem, suffix) or (None, {})
        self.inputs.update(inputs)
        if unsure := [name for name, digest in inputs.items() if without_doubt(digest) != digest]:
            self.warnings.add(
                Note(
                    "cached_in_process",
                    f"The fit is cached for this process alone, because {shown(unsure[0])} "
                    "was imported before recbench could see what it reads, or it or a file that it "
                    "read was edited since. To keep it, start Python again, and give its import "
                    "path as text.",
                )
            )
        return entry

    def _read(self, model: ModelSettings, stem: Path, watch: Watcher) -> Fit | None:
        entry = self._find(stem, ".pt")
        if entry is None or (stored := storage.load(entry)) is None:
            return None
        if "diverged" in stored and self.trainer.detect_anomaly:  # which is to find out why
            return None
        record = FitLog(**stored["record"])
        watch(record)
        if "diverged" in stored:
            raise DivergedError(stored["diverged"])
        if "weights" not in stored:  # pruned then, but wanted now
            return None
        module = new_model(model, self.data, self.device, self.seed)
        module.load_state_dict(stored["weights"])
        _latest[entry] = Fit(module.eval(), record, cached=True)
        return _latest[entry]

    def _run(
        self, model: ModelSettings, stem: Path, watch: Watcher, used: Watch, keeps: Keeps
    ) -> Fit:
        checkpoint, progress = stem.with_suffix(".checkpoint"), FitLog()
        if used.imports or self._callback_sources:
            _resume_or_discard(checkpoint, used)

        def follow(record: FitLog) -> None:
            nonlocal progress
            progress = record
            watch(record)

        self.fits += 1
        try:
            found = fit(model, self.data, self.trainer, self.seed, follow, checkpoint, self.outputs)
        except (PrunedError, DivergedError) as error:
            verdict = {"diverged": str(error)} if isinstance(error, DivergedError) else {}
            self._store(model, stem, used, {"record": asdict(progress), **verdict})
            raise
        if not keeps(found.record):
            self._store(model, stem, used, asdict(found.record), ".trial")
        elif model.built_in or self._survives_saving(model, found):
            state = {"record": asdict(found.record), "weights": found.model.state_dict()}
            if entry := self._store(model, stem, used, state):
                _latest[entry] = found
        else:
            why = (
                "a copy made from its state_dict scores differently. Keep all that it learns in "
                "parameters or buffers"
            )
            if isinstance(found.model, Estimator):
                why = "it has no factors, and too many scores to keep"
            text = f"{model.name} was not cached, because {why}."
            self.warnings.add(Note.warning("not_cached", text))
        return found

    def _store(
        self,
        model: ModelSettings,
        stem: Path,
        used: Watch,
        state: dict[str, Any],
        suffix: str = ".pt",
    ) -> Path | None:
        """Returns the entry, if it is the one that the next job will find."""
        changed = list(map(shown, used.changed()))
        if changed or self.key(model) != stem.name:
            stem.with_suffix(".checkpoint").unlink(missing_ok=True)
            self.warnings.add(
                Note.warning(
                    "not_cached",
                    f"{model.name} was not cached, because "
                    f"{changed[0] if changed else 'a file that its parameters name'} changed "
                    "during the fit. Let the model write only to files that it neither reads nor "
                    "names in a parameter.",
                )
            )
            return None
        if reason := entries.store(stem, inputs := used.inputs(), state, suffix):
            self.warnings.add(
                Note.warning("not_cached", f"the fit could not be cached ({reason}).")
            )
            return None
        stem.with_suffix(".checkpoint").unlink(missing_ok=True)
        return self._find(stem, suffix) if digests_now(inputs) == inputs else None

    def _survives_saving(self, model: ModelSettings, found: Fit) -> bool:
        twin = new_model(model, self.data, self.device, self.seed)
        try:
            twin.load_state_dict(found.model.state_dict())
            return torch.allclose(sample_scores(found.model), sample_scores(twin), atol=1e-6)
        except Exception:  # the twin lacks something that fitting made
            return False


def _resume_or_discard(checkpoint: Path, used: Watch) -> None:
    """A resumed fit also depends on what was read before its checkpoint."""
    earlier = (storage.load(checkpoint) or {}).get("inputs", {})
    if digests_now(earlier) == earlier:
        used.read.update(earlier)
    else:
        checkpoint.unlink(missing_ok=True)
