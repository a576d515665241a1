"""How a job gets its model, by one fit or by a search, and what the user is told of it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from recbench.models.base import Recommender
from recbench.models.settings import ModelSettings
from recbench.progress import Step, report
from recbench.training.cache import Fitter
from recbench.training.epochs import FitRecord
from recbench.training.fitting import Fit, FitData
from recbench.training.runtime import real_precision
from recbench.training.search import Search
from recbench.training.settings import SearchSettings


@dataclass(frozen=True)
class FitSummary:
    fit: dict[str, Any]  # `fit` in result.json
    notes: list[str] = field(default_factory=list)
    history: list[dict[str, Any]] = field(default_factory=list)
    trials: list[dict[str, Any]] = field(default_factory=list)

    @classmethod
    def elsewhere(cls, model: ModelSettings) -> "FitSummary":
        """For an outside model, of which only the recommendations are known."""
        return cls(_summary(FitRecord(), model.params, "default", fits=0, cached=False))


def fit_or_search(
    model: ModelSettings,
    settings: SearchSettings | None,
    fitter: Fitter,
    data_fingerprint: str,
    refit: bool = False,
) -> tuple[Recommender, FitSummary]:
    """With no `settings`, nothing is searched."""
    written, model = model.params, model.with_numbers(fitter.data.sizes)
    search = settings and Search(model, settings, fitter)
    notes = _of_tuned_files(model, data_fingerprint, settings)
    if search:
        found, tuning, point = search.run(), "searched", search.point
        notes += _search_notes(search)
    else:
        found, point = fitter(model, partial(_show, "", fitter)), {}
        tuned = model.tuned and set(model.tuned.searched or model.tuned.model) - set(model.explicit)
        tuning = "tuned" if tuned else "default"

    summary = _summary(found.record, model.params | point, tuning, fitter.fits, not fitter.fits)
    summary["auto"] = {k: v for k, v in model.params.items() if k not in point and v != written[k]}
    if found.record.epochs:
        summary["valid_every"] = fitter.trainer.valid_every
        summary["precision"] = real_precision(fitter.trainer.precision, fitter.device)
    if search:
        summary["search"] = {
            "trials": len(search.trials),
            "space": search.space,
            "edges": search.edges(),
        }
    elif tuning == "tuned" and (file := model.tuned):
        keys = [key for key in file.searched if key not in model.explicit]
        space = {key: (file.space or {}).get(key) for key in keys}
        summary["tuned_by"] = {"search": file.search, "trials": file.trials, "space": space}
    if not summary["converged"]:
        notes.append(
            f"Warning: {model.name} was still improving at its last epoch, "
            f"{found.record.epochs}. Raise trainer.max_epochs."
        )
    if reason := found.record.replay_failure:
        notes.append(
            f"Warning: {model.name} trained without replay, and so more slowly, because {reason}. "
            "Its results are not affected. trainer.replay=false skips the attempt."
        )
    if summary.get("precision") not in (None, fitter.trainer.precision):
        notes.append(
            "Warning: on a CPU, Lightning trains trainer.precision=16-mixed as bf16-mixed."
        )
    tested = found
    if refit and fitter.data.valid:
        tested = fit_again(model, summary, fitter, fitter.data.pooled())
        summary["refit"] = {"epochs": tested.record.epochs, "seconds": tested.record.seconds}
    notes += sorted(fitter.warnings)
    return tested.model, FitSummary(
        summary, notes, found.record.history, search.trials if search else []
    )


def fit_again(model: ModelSettings, summary: dict[str, Any], fitter: Fitter, data: FitData) -> Fit:
    """Afresh on `data`, with the settings and the best epoch of `summary`, which counts the fit."""
    other = fitter.again(data, summary["best_epoch"])
    found = other(model.at(summary["params"]), partial(_show, "refit, ", other))
    summary["fits"] += other.fits
    summary["cached"] &= not other.fits
    return found


def _show(stage: str, fitter: Fitter, record: FitRecord) -> None:
    if done := record.epochs:
        text, trainer = f"{stage}epoch {done}", fitter.trainer
        text += "" if record.valid is None else f", valid {trainer.monitor} {record.valid:.4f}"
        share = done / trainer.max_epochs
        left = (record.train_seconds + record.valid_seconds) * (1 - share) / share
        report(Step(text, share, left, may_end_early=fitter.data.valid is not None))


def _summary(
    record: FitRecord, params: Mapping[str, Any], tuning: str, fits: int, cached: bool
) -> dict[str, Any]:
    return {
        "cached": cached,
        "fits": fits,
        "epochs": record.epochs,
        "best_epoch": record.best_epoch,
        "converged": record.valid is None or not 0 < record.epochs == record.best_epoch,
        "valid": record.valid,
        "seconds": record.seconds,
        "train_seconds": record.train_seconds,
        "valid_seconds": record.valid_seconds,
        "replayed_steps": record.replayed_steps,
        "loss": record.loss,
        "params": dict(params),
        "tuning": tuning,
        "search": None,
    }


def _of_tuned_files(model: ModelSettings, data: str, search: SearchSettings | None) -> list[str]:
    """What the run took from a tuned file, or why it took nothing. `data` is a fingerprint."""
    if folder := model.tuned_for.get(data):
        return [
            f"Warning: {model.name} does not use its tuned file in {folder}, which knows this "
            "data by another name. Give that folder the data's new name."
        ]
    if model.hint_from:
        made = f"{model.name}'s tuned file was made under {model.hint_from}"
        if search is None:
            return [f"Warning: {made}, so it is not used here. search=race tunes within this run."]
        return [f"{made}, so it is only the first trial."] if search.name in ("race", "tpe") else []
    if model.tuned and model.untuned:
        values = " ".join(f"{key}={model.params[key]}" for key in model.untuned)
        return [
            f"{model.name} uses its settings tuned on {model.tuned.protocol['data']} ({values})."
        ]
    return []


def _search_notes(search: Search) -> list[str]:
    name, point, is_race = search.model.name, search.point, search.settings.name == "race"
    chosen = " ".join(f"model.{key}={value}" for key, value in point.items())
    notes = [f"{name}: the best of {len(search.trials)} trials is {chosen}."]
    if search.failures:
        notes.append(
            f"Warning: {len(search.failures)} of {name}'s {len(search.trials)} trials failed at "
            f"values that its space does not list. The first said: {search.failures[0]}"
        )
    for key in search.edges():
        if is_race:
            notes.append(
                f"Warning: {name}'s search ran out of trials with model.{key} at the edge of what "
                f"it had tried. Raise search.trials, or move model.space.{key}."
            )
        else:
            notes.append(
                f"Warning: {name}'s best model.{key}, {point[key]}, lies on the edge of its range. "
                f"Widen model.space.{key}."
            )
    pruned = sum(trial["status"] == "pruned" for trial in search.trials)
    if pruned > 2 / 3 * len(search.trials) and not is_race:  # a race waits for slow learners
        notes.append(
            f"Warning: {pruned} of {name}'s {len(search.trials)} trials were pruned, and a slow "
            "learner among them might have won. search.prune=false lets them finish."
        )
    return notes
