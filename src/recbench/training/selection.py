"""How a job gets its model, by one fit or by a search, and what the user is told of it."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from recbench.models.base import Recommender
from recbench.models.settings import ModelSettings
from recbench.progress import Step, report
from recbench.training.cache import Fitter
from recbench.training.epochs import FitRecord
from recbench.training.fitting import Fit, FitData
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
    settings: SearchSettings,
    labels: Mapping[str, str],
    fitter: Fitter,
    data_fingerprint: str,
    refit: bool = False,
) -> tuple[Recommender, FitSummary]:
    search = Search(model, fitter, lambda trial, record: _show(f"trial {trial}, ", fitter, record))
    if settings.name != "none" and model.open_space:
        found = search.run(settings)
        tuning = "searched"
        notes = _from_file(model, data_fingerprint, model.space) + _search_notes(search)
    else:
        found = fitter(model, partial(_show, "", fitter))
        tuning, notes = _tuning(model, labels, data_fingerprint)

    params = model.params | search.point
    summary = _summary(found.record, params, tuning, fitter.fits, cached=not fitter.fits)
    if search.trials:
        summary["search"] = {
            "trials": len(search.trials),
            "space": model.open_space,
            "edges": search.edges(),
        }
    elif tuning != "default" and (tuned := model.tuned):
        keys = [key for key in tuned.searched if key not in model.explicit]
        space = {key: (tuned.space or {}).get(key) for key in keys}
        summary["tuned_by"] = {"search": tuned.search, "trials": tuned.trials, "space": space}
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
    on_cpu = found.record.epochs and fitter.device.type == "cpu"
    if on_cpu and fitter.trainer.precision == "16-mixed":
        notes.append(
            "Warning: on a CPU, Lightning trains trainer.precision=16-mixed as bf16-mixed."
        )
    tested = found
    if refit and fitter.data.valid:
        tested = fit_again(model, summary, fitter, fitter.data.pooled())
        summary["refit"] = {"epochs": tested.record.epochs, "seconds": tested.record.seconds}
    notes += sorted(fitter.warnings)
    return tested.model, FitSummary(summary, notes, found.record.history, search.trials)


def fit_again(model: ModelSettings, summary: dict[str, Any], fitter: Fitter, data: FitData) -> Fit:
    """Afresh on `data`, with the settings and the best epoch of `summary`, which counts the fit."""
    other = fitter.again(data, summary["best_epoch"])
    chosen = model.model_copy(update={"params": summary["params"]})
    found = other(chosen, partial(_show, "refit, ", other))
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


def _tuning(model: ModelSettings, labels: Mapping[str, str], data: str) -> tuple[str, list[str]]:
    """Whether the settings are the defaults, tuned for this very protocol, or for another."""
    tuned = model.tuned
    if folder := model.tuned_for.get(data):
        return "default", [
            f"Warning: {model.name} runs untuned, because its tuned file in {folder} knows this "
            "data by another name. Give that folder the data's new name."
        ]
    if tuned is None or set(tuned.searched or tuned.model) <= set(model.explicit):
        return "default", _from_file(model, data)
    then = {**tuned.protocol, "model.loss": tuned.loss}
    now = {**labels, "model.loss": model.params.get("loss")}
    if other := [f"{key}={value}" for key, value in then.items() if now.get(key) != value]:
        return "transferred", _from_file(model, data, (), f", transferred from {' '.join(other)}")
    return "tuned" if tuned.fits_data(data) else "transferred", _from_file(model, data)


def _from_file(
    model: ModelSettings, data: str, searched: Collection[str] = (), remark: str = ""
) -> list[str]:
    """A note of the values that come from a tuned file, if any do. `data` is a fingerprint."""
    if model.tuned is None:
        return []
    replaced = {*model.explicit, *searched}
    values = " ".join(f"{k}={v}" for k, v in model.tuned.model.items() if k not in replaced)
    if not values:
        return []
    label = model.tuned.protocol["data"]
    if model.tuned.fits_data(data):
        return [f"{model.name} uses its settings tuned on {label} ({values}){remark}."]
    return [
        f"Warning: {model.name} uses settings ({values}) that were tuned on a {label} with other "
        "interactions than this run's. Tune it on this data, or add tuned=false."
    ]


def _search_notes(search: Search) -> list[str]:
    name, point = search.model.name, search.point
    chosen = " ".join(f"model.{key}={value}" for key, value in point.items())
    notes = [f"{name}: the best of {len(search.trials)} trials is {chosen}."]
    notes += [
        f"Warning: {name}'s best model.{key}, {point[key]}, lies on the edge of its range. "
        f"Widen model.space.{key}."
        for key in search.edges()
    ]
    pruned = sum(trial["status"] == "pruned" for trial in search.trials)
    if pruned > 2 / 3 * len(search.trials):
        notes.append(
            f"Warning: {pruned} of {name}'s {len(search.trials)} trials were pruned, and a slow "
            "learner among them might have won. search.prune=false lets them finish."
        )
    return notes
