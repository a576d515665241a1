"""A search over one model's space. It sees validation only, and keeps the best fit."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

from recbench.errors import DivergedError, RecbenchError
from recbench.models.settings import ModelSettings
from recbench.training import search_methods
from recbench.training.cache import Fitter, PrunedError
from recbench.training.epochs import FitRecord
from recbench.training.fitting import Fit
from recbench.training.search_methods import Point, Pruner
from recbench.training.settings import SearchSettings


@dataclass
class Search:
    model: ModelSettings
    fitter: Fitter
    progress: Callable[[int, FitRecord], None]  # the trial's number, and its fit so far
    trials: list[dict[str, Any]] = field(default_factory=list)
    best: Fit | None = None  # None also while the best trial is known only by its record
    point: Point = field(default_factory=dict)  # of the best trial

    def run(self, settings: SearchSettings) -> Fit:
        space, seed = self.model.open_space, self.fitter.seed
        if settings.name == "grid":
            search_methods.grid(space, self._attempt, seed, settings.trials)
        elif settings.name == "sequential":
            search_methods.sequential(
                space, self._attempt, seed, settings.trials, settings.patience
            )
        else:
            assert settings.trials is not None
            start = {key: self.model.params[key] for key in space}
            warmup = None if settings.prune is False else self.fitter.trainer.patience
            search_methods.tpe(space, self._attempt, seed, settings.trials, start, warmup)
        if not self.point:
            raise DivergedError(
                f"All {len(self.trials)} trials of {self.model.name} diverged. "
                "Put lower learning rates in model.space.lr, or more reg in model.space.reg."
            )
        return self.best or self.fitter(self._at(self.point), lambda record: None)

    def _at(self, point: Point) -> ModelSettings:
        return self.model.model_copy(update={"params": self.model.params | point})

    def _attempt(self, point: Point, prune_at: Pruner | None = None) -> float:
        latest, fits_before = FitRecord(), self.fitter.fits

        def watch(record: FitRecord) -> None:
            nonlocal latest
            latest = record
            self.progress(len(self.trials) + 1, record)
            curve = [-math.inf if row["valid"] is None else row["valid"] for row in record.history]
            if prune_at and (epoch := prune_at(curve)):
                # A cached fit may have run on, but the trial ends here.
                latest = replace(record, history=record.history[:epoch], valid=max(curve[:epoch]))
                raise PrunedError

        model, found, status = self._at(point), None, "ok"
        try:
            if record := self.fitter.record_alone(model):
                watch(record)
            else:
                found = self.fitter(model, watch)
                latest = found.record
        except PrunedError:
            status = "pruned"
        except DivergedError:
            status = "diverged"
        self.trials.append(
            {
                "trial": len(self.trials) + 1,
                **{f"model.{key}": value for key, value in point.items()},
                "status": status,
                "valid": None if status == "diverged" else latest.valid,
                "epochs": latest.epochs,
                "seconds": latest.seconds or latest.train_seconds + latest.valid_seconds,
                "cached": self.fitter.fits == fits_before,
                "best": False,
            }
        )
        return self._keep_if_best(latest.valid, found, point) if status == "ok" else -math.inf

    def _keep_if_best(self, valid: float | None, found: Fit | None, point: Point) -> float:
        if valid is None:
            raise RecbenchError(
                "A search needs validation items, and no user has one. Use search=none, or data "
                "with longer histories."
            )
        if all(valid > trial["valid"] for trial in self.trials if trial["best"]):
            (self.best, self.point), (found, point) = (found, point), (self.best, self.point)
            for trial in self.trials:
                trial["best"] = trial is self.trials[-1]
        # `found` is now the loser. Other jobs may want a fit that was there before, or the default.
        loser = self._at(point)
        if found and not found.cached and loser.params != self.model.params:
            self.fitter.drop_weights(loser, found.record)
        return valid

    def edges(self) -> list[str]:
        """The hyperparameters whose best value is at an end of its range, where more could lie."""
        space = self.model.open_space
        return [key for key, values in space.items() if _on_edge(self.point[key], values)]


def _on_edge(best: Any, values: list[Any]) -> bool:
    if len(values) < 2 or not search_methods.is_numeric([best, *values]):
        return False
    # TPE draws between the listed values, so a quarter of the last gap counts as the edge.
    order = sorted(values)
    low, high = order[0] + (order[1] - order[0]) / 4, order[-1] - (order[-1] - order[-2]) / 4
    return (best <= low and 0 not in (best, order[0])) or best >= high
