"""How a job gets its model, by one fit or by a search, and what the user is told of it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from recbench.models.bases.base import Recommender
from recbench.models.settings import ModelSettings
from recbench.notes import Note
from recbench.progress import Step, report
from recbench.runs.result import FitRecord, RefitRecord, TrialsRecord, TunedByRecord, plain
from recbench.training.cache import Fitter
from recbench.training.epochs import FitLog
from recbench.training.fit_data import FitData
from recbench.training.fitting import Fit
from recbench.training.runtime import real_precision
from recbench.training.search import Search
from recbench.training.settings import SearchSettings


@dataclass(frozen=True)
class FitSummary:
    fit: FitRecord
    notes: list[Note] = field(default_factory=list)
    history: list[dict[str, Any]] = field(default_factory=list)
    trials: list[dict[str, Any]] = field(default_factory=list)

    @classmethod
    def elsewhere(cls, model: ModelSettings) -> "FitSummary":
        """For an outside model, of which only the recommendations are known."""
        return cls(
            _summary(FitLog(), model.params, "default", fits=0).but(outside=True, cached=False)
        )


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

    summary = _summary(found.record, model.params | point, tuning, fitter.fits)
    auto = {k: v for k, v in model.params.items() if k not in point and v != written[k]}
    summary = summary.but(auto=auto)
    if found.record.epochs:
        precision = real_precision(fitter.trainer.precision, fitter.device)
        summary = summary.but(valid_every=fitter.trainer.valid_every, precision=precision)
    if search:
        tried = TrialsRecord(trials=len(search.trials), space=search.space, edges=search.edges())
        summary = summary.but(search=tried)
    elif tuning == "tuned" and (file := model.tuned):
        keys = [key for key in file.searched if key not in model.explicit]
        space = {key: (file.space or {}).get(key) for key in keys}
        tuned_by = TunedByRecord(search=file.search, trials=file.trials, space=space)
        summary = summary.but(tuned_by=tuned_by)
    if "loss" in model.explicit and summary.loss not in (None, model.params["loss"]):
        text = f"model.loss has no effect on {model.name}, whose objective is its own."
        notes.append(Note.warning("idle_key", text))
    if not summary.converged:
        notes.append(
            Note.warning(
                "not_converged",
                f"{model.name} was still improving at its last epoch, "
                f"{found.record.epochs}. Raise trainer.max_epochs.",
            )
        )
    if reason := found.record.replay_failure:
        notes.append(
            Note.warning(
                "no_replay",
                f"{model.name} trained without replay, and so more slowly, because {reason}. "
                "Its results are not affected. trainer.replay=false skips the attempt.",
            )
        )
    if summary.precision not in (None, fitter.trainer.precision):
        notes.append(
            Note.warning(
                "other_precision",
                "on a CPU, Lightning trains trainer.precision=16-mixed as bf16-mixed.",
            )
        )
    tested = found
    if refit and fitter.data.valid:
        tested, summary = fit_again(model, summary, fitter, fitter.data.pooled())
        again = RefitRecord(epochs=tested.record.epochs, seconds=tested.record.seconds)
        summary = summary.but(refit=again)
    notes += sorted(fitter.warnings)
    return tested.model, FitSummary(
        summary, notes, found.record.history, search.trials if search else []
    )


def fit_again(
    model: ModelSettings, summary: FitRecord, fitter: Fitter, data: FitData
) -> tuple[Fit, FitRecord]:
    """Afresh on `data`, with the settings and the best epoch of `summary`, which then counts it."""
    other = fitter.again(data, summary.best_epoch or 0)
    found = other(model.at(summary.params), partial(_show, "refit, ", other))
    fits = summary.fits + other.fits
    return found, summary.but(fits=fits, cached=not fits)


def _show(stage: str, fitter: Fitter, record: FitLog) -> None:
    if done := record.epochs:
        text, trainer = f"{stage}epoch {done}", fitter.trainer
        text += "" if record.valid is None else f", valid {trainer.monitor} {record.valid:.4f}"
        share = done / trainer.max_epochs
        left = (record.train_seconds + record.valid_seconds) * (1 - share) / share
        report(Step(text, share, left, may_end_early=fitter.data.valid is not None))


def _summary(record: FitLog, params: Mapping[str, Any], tuning: str, fits: int) -> FitRecord:
    return FitRecord(
        cached=not fits,
        fits=fits,
        epochs=record.epochs,
        best_epoch=record.best_epoch,
        converged=record.valid is None or not 0 < record.epochs == record.best_epoch,
        valid=record.valid,
        seconds=record.seconds,
        train_seconds=record.train_seconds,
        valid_seconds=record.valid_seconds,
        replayed_steps=record.replayed_steps,
        loss=record.loss,
        params=plain(params),
        tuning=tuning,
        search=None,
    )


def _of_tuned_files(model: ModelSettings, data: str, search: SearchSettings | None) -> list[Note]:
    """What the run took from a tuned file, or why it took nothing. `data` is a fingerprint."""
    if folder := model.tuned_for.get(data):
        return [
            Note.warning(
                "tuned_file_misnamed",
                f"{model.name} does not use its tuned file in {folder}, which knows this "
                "data by another name. Give that folder the data's new name.",
            )
        ]
    if model.hint_from:
        made = f"{model.name}'s tuned file was made under {model.hint_from}"
        if search is None:
            return [
                Note.warning(
                    "tuned_file_unused",
                    f"{made}, so it is not used here. search=race tunes within this run.",
                )
            ]
        return (
            [Note("tuned_file_as_trial", f"{made}, so it is only the first trial.")]
            if search.name in ("race", "tpe")
            else []
        )
    if model.tuned and model.untuned:
        values = " ".join(f"{key}={model.params[key]}" for key in model.untuned)
        return [
            Note(
                "tuned_file",
                f"{model.name} uses its settings tuned on {model.tuned.protocol['data']} "
                f"({values}).",
            )
        ]
    return []


def _search_notes(search: Search) -> list[Note]:
    name, point, is_race = search.model.name, search.point, search.settings.name == "race"
    chosen = " ".join(f"model.{key}={value}" for key, value in point.items())
    notes = [Note("search_winner", f"{name}: the best of {len(search.trials)} trials is {chosen}.")]
    if search.failures:
        notes.append(
            Note.warning(
                "failed_trials",
                f"{len(search.failures)} of {name}'s {len(search.trials)} trials failed at "
                f"values that its space does not list. The first said: {search.failures[0]}",
            )
        )
    for key in search.edges():
        if is_race:
            notes.append(
                Note.warning(
                    "winner_on_edge",
                    f"{name}'s search ran out of trials with model.{key} at the edge of what "
                    f"it had tried. Raise search.trials, or move model.space.{key}.",
                )
            )
        else:
            notes.append(
                Note.warning(
                    "winner_on_edge",
                    f"{name}'s best model.{key}, {point[key]}, lies on the edge of its range. "
                    f"Widen model.space.{key}.",
                )
            )
    pruned = sum(trial["status"] == "pruned" for trial in search.trials)
    if pruned > 2 / 3 * len(search.trials) and not is_race:  # a race waits for slow learners
        notes.append(
            Note.warning(
                "many_pruned",
                f"{pruned} of {name}'s {len(search.trials)} trials were pruned, and a slow "
                "learner among them might have won. search.prune=false lets them finish.",
            )
        )
    return notes
