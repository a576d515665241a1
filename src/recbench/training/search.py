"""A search over one model's space. It sees validation only, and keeps the best fit."""

import math
import time
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from typing import Any

from recbench.errors import DivergedError, OutOfMemoryError, RecbenchError
from recbench.exit_status import describe
from recbench.models.settings import ModelSettings
from recbench.models.sharing import sharing
from recbench.progress import Step, report
from recbench.training import search_methods
from recbench.training.cache import Fitter, PrunedError
from recbench.training.epochs import FitLog, Watcher
from recbench.training.fitting import Fit
from recbench.training.ladders import is_numeric
from recbench.training.laggards import give_up_at
from recbench.training.race import open_edges, pace, race
from recbench.training.runtime import outgrew_its_share
from recbench.training.search_methods import Point, Pruner
from recbench.training.settings import SearchSettings


class Search:
    """The model's values must be numbers already, and no longer `auto`."""

    def __init__(self, model: ModelSettings, settings: SearchSettings, fitter: Fitter) -> None:
        self.model, self.settings, self.fitter = model, settings, fitter
        self.space = model.open_space
        self.trials: list[dict[str, Any]] = []
        self.failures: list[str] = []  # of the trials whose values the model refused
        self.point: Point = {}  # of the best trial
        self._points: list[Point] = []  # of all
        self._leader = FitLog()
        self._best: Fit | None = None  # None also while the best trial is known only by its record
        self._shared: dict[Any, Any] = {}
        self._seconds: list[float] = []  # of the trials that were really run

    def run(self) -> Fit:
        with ExitStack() as stack:
            if self.model.built_in:  # a plug-in may make a shared step depend on what is searched
                self._shared = stack.enter_context(sharing())
            self._visit()
            if not self.point:
                raise DivergedError(
                    f"All {len(self.trials)} trials of {self.model.name} diverged. "
                    "Put lower learning rates in model.space.lr, or more reg in model.space.reg."
                )
            best = self._best or self.fitter(self.model.at(self.point), lambda record: None)
            self._shared.clear()
        return best

    def edges(self) -> list[str]:
        """The hyperparameters whose best value is at an end of what was tried."""
        if self.settings.name == "race":
            return open_edges(
                self.space, self._points, self.point, self.model.traits.lets_search_try
            )
        return [key for key, values in self.space.items() if _on_edge(self.point[key], values)]

    def _visit(self) -> None:
        space, settings, seed = self.space, self.settings, self.fitter.seed
        defaults = {key: self.model.params[key] for key in space}
        hint = defaults | {key: value for key, value in self.model.hint.items() if key in space}
        if settings.name == "grid":
            search_methods.grid(space, self._attempt, seed, settings.trials)
        elif settings.name == "sequential":
            search_methods.sequential(
                space, self._attempt, seed, settings.trials, settings.patience
            )
        elif settings.name == "tpe":
            assert settings.trials is not None
            warmup = None if settings.prune is False else self.fitter.trainer.patience
            search_methods.tpe(space, self._attempt, seed, settings.trials, hint, warmup)
        else:
            assert settings.trials is not None
            listed = [{}, *self.model.first_trials]
            first = [hint] if self.model.hint else []
            first += [self._within_space(defaults | point) for point in listed]
            race(
                space, self._run_in_race, settings.trials, first, self.model.traits.lets_search_try
            )

    def _within_space(self, point: Point) -> Point:
        """A user may have narrowed the space since the first trials were listed."""

        def nearest(value: Any, values: list[Any]) -> Any:
            if is_numeric([value, *values]):
                return min(max(value, min(values)), max(values))
            return value if value in values else values[0]

        return {key: nearest(point[key], values) for key, values in self.space.items()}

    def _run_in_race(self, point: Point) -> float:
        prune_at = None
        if self._leader.epochs and self.settings.prune is not False:
            prune_at = partial(
                give_up_at, leader=_curve(self._leader), pace=pace(point, self.point)
            )
        self._attempt(point, prune_at)
        valid = self.trials[-1]["valid"]
        return -math.inf if valid is None else valid

    def _attempt(self, point: Point, prune_at: Pruner | None = None) -> float:
        latest, fits_before, started = FitLog(), self.fitter.fits, time.monotonic()

        def watch(record: FitLog) -> None:
            nonlocal latest
            latest = record
            self._show(record, time.monotonic() - started)
            if prune_at and record.epochs and (epoch := prune_at(curve := _curve(record))):
                # A cached fit may have run on, but the trial ends here.
                latest = replace(record, history=record.history[:epoch], valid=max(curve[:epoch]))
                raise PrunedError

        self._show(latest, 0)
        found, status = None, "ok"
        try:
            found, latest = self._fit(self.model.at(point), watch)
        except PrunedError:
            status = "pruned"
        except DivergedError:
            status = "diverged"
        except Exception as error:
            if not self._is_own_venture(point) or outgrew_its_share(error):
                raise
            self.failures.append(describe(error))
            status = "failed"
        if self.fitter.fits > fits_before:
            self._seconds.append(time.monotonic() - started)
        self._points.append(point)
        self.trials.append(
            {
                "trial": len(self.trials) + 1,
                **{f"model.{key}": value for key, value in point.items()},
                "status": status,
                "valid": latest.valid if status in ("ok", "pruned") else None,
                "epochs": latest.epochs,
                "seconds": latest.seconds or latest.train_seconds + latest.valid_seconds,
                "cached": self.fitter.fits == fits_before,
                "best": False,
            }
        )
        return self._keep_if_best(latest, found, point) if status == "ok" else -math.inf

    def _fit(self, model: ModelSettings, watch: Watcher) -> tuple[Fit | None, FitLog]:
        if record := self.fitter.record_alone(model):
            watch(record)
            return None, record
        try:
            found = self.fitter(model, watch, self._leads)
        except OutOfMemoryError:
            if not (self._best or self._shared):
                raise
            found = None
        if found is None:  # what fits alone must fit in a search. The winner is read back later
            self._best = None
            self._shared.clear()
            found = self.fitter(model, watch, self._leads)
        return found, found.record

    def _is_own_venture(self, point: Point) -> bool:
        """Whether a race has left the listed values. A model need not take any others."""
        unlisted = any(point[key] not in values for key, values in self.space.items())
        return self.settings.name == "race" and bool(self.point) and unlisted

    def _leads(self, record: FitLog) -> bool:
        return self._leader.valid is None or (record.valid or 0) > self._leader.valid

    def _keep_if_best(self, record: FitLog, found: Fit | None, point: Point) -> float:
        if record.valid is None:
            raise RecbenchError(
                "A search needs validation items, and no user has one. Use search=none, or data "
                "with longer histories."
            )
        if self._leads(record):
            # Other jobs may want a fit that was there before.
            if self._best and not self._best.cached:
                self.fitter.drop_weights(self.model.at(self.point), self._leader)
            self._best, self._leader, self.point = found, record, point
            for trial in self.trials:
                trial["best"] = trial is self.trials[-1]
        return record.valid

    def _show(self, record: FitLog, seconds: float) -> None:
        """`seconds` is how long the current trial has run."""
        whole = math.prod(map(len, self.space.values()))
        if self.settings.name == "sequential":
            whole = 1 + sum(len(values) - 1 for values in self.space.values())
        budget = self.settings.trials or whole
        total = budget if self.settings.name in ("race", "tpe") else min(budget, whole)
        done = len(self.trials)
        if not (self._seconds or record.epochs):
            return
        text = f"trial {done + 1} of {total}" + (
            f", epoch {record.epochs}" if record.epochs else ""
        )
        if scores := [one.valid for one in (self._leader, record) if one.valid is not None]:
            text += f", best valid {self.fitter.trainer.monitor} {max(scores):.4f}"
        if self._seconds:
            each = sum(self._seconds) / len(self._seconds)
        else:  # the first trial has at least its patience to go
            epoch = (record.train_seconds + record.valid_seconds) / record.epochs
            each = epoch * (record.best_epoch + self.fitter.trainer.patience)
        left = each * (total - done - 1) + max(0, each - seconds)
        share = (done + min(0.99, max(0.01, seconds / (each or 1)))) / total
        report(Step(text, share, left))


def _curve(record: FitLog) -> list[float]:
    return [-math.inf if row["valid"] is None else row["valid"] for row in record.history]


def _on_edge(best: Any, values: list[Any]) -> bool:
    if len(values) < 2 or not is_numeric([best, *values]):
        return False
    # TPE draws between the listed values, so a quarter of the last gap counts as the edge.
    order = sorted(values)
    low, high = order[0] + (order[1] - order[0]) / 4, order[-1] - (order[-1] - order[-2]) / 4
    return (best <= low and 0 not in (best, order[0])) or best >= high
