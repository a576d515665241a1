"""Which points a search visits. A method only calls `attempt`, and knows nothing of models."""

import itertools
import math
import random
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, Protocol

from recbench.models.formulas import rounded
from recbench.training.ladders import is_numeric

if TYPE_CHECKING:
    import optuna

Point = dict[str, Any]
Space = Mapping[str, Sequence[Any]]
Pruner = Callable[[Sequence[float]], int]  # a validation curve -> the epoch to give up at, or 0

_STARTUP_TRIALS = 5  # TPE and its pruner both wait for this many


class Attempt(Protocol):
    def __call__(self, point: Point, prune_at: Pruner | None = None) -> float:
        """The point's validation metric, or -inf if it diverged or was pruned."""


def grid(space: Space, attempt: Attempt, seed: int, trials: int | None) -> None:
    """Every combination, or a seeded sample of them where there are more than `trials`."""
    points = list(itertools.product(*space.values()))
    if trials is not None and trials < len(points):
        points = [points[i] for i in sorted(random.Random(seed).sample(range(len(points)), trials))]
    for values in points:
        attempt(dict(zip(space, values, strict=True)))


def sequential(
    space: Space, attempt: Attempt, seed: int, trials: int | None, patience: int | None
) -> None:
    """From a random start, try each hyperparameter's other values in turn, keeping the best.

    With `patience`, it moves on after that many values in a row bring no gain.
    """
    rng = random.Random(seed)
    current = {key: rng.choice(values) for key, values in space.items()}
    best, used = attempt(current), 1
    for key, values in space.items():
        misses = 0
        for value in [value for value in values if value != current[key]]:
            if used == trials or misses == patience:
                break
            point = {**current, key: value}
            valid, used, misses = attempt(point), used + 1, misses + 1
            if valid > best:
                current, best, misses = point, valid, 0


def tpe(
    space: Space, attempt: Attempt, seed: int, trials: int, start: Point, warmup_epochs: int | None
) -> None:
    """Optuna's TPE, from `start`. Decimals range from the least listed to the greatest.

    After `warmup_epochs`, a trial is pruned once its best so far is in the lowest quarter of the
    finished trials' at that epoch. With None, no trial is.
    """
    import optuna

    ranges = {key: _distribution(values, start[key]) for key, values in space.items()}
    seen: list[tuple[Point, float]] = []
    pruner: optuna.pruners.BasePruner = optuna.pruners.NopPruner()
    if warmup_epochs is not None:
        pruner = optuna.pruners.PercentilePruner(
            75, n_startup_trials=_STARTUP_TRIALS, n_warmup_steps=warmup_epochs, n_min_trials=3
        )
    with _quiet():
        study = optuna.create_study(
            direction="maximize",
            sampler=optuna.samplers.TPESampler(seed=seed % 2**32, n_startup_trials=_STARTUP_TRIALS),
            pruner=pruner,
        )
        if (first := _encode(start, space, ranges)) is not None:
            study.enqueue_trial(first)
        else:  # the defaults lie outside the space, which must not keep them from competing
            seen.append((start, attempt(start)))
        for _ in range(20 * trials):  # a small space runs out of new points
            if len(seen) >= trials:
                break
            trial = study.ask(ranges)
            point = start if not seen else _decode(trial.params, space, ranges)
            valid = next((valid for earlier, valid in seen if earlier == point), None)
            if valid is None:
                valid = attempt(point, _pruner(trial))
                seen.append((point, valid))
            if math.isfinite(valid):
                study.tell(trial, valid)
            else:
                study.tell(trial, state=optuna.trial.TrialState.PRUNED)


def _pruner(trial: "optuna.Trial") -> Pruner:
    reported = 0

    def prune_at(curve: Sequence[float]) -> int:
        nonlocal reported
        while reported < len(curve):
            reported += 1
            best = max(curve[:reported])
            if best == -math.inf:  # not validated yet
                continue
            trial.report(best, reported)
            if reported % 5 == 0 and trial.should_prune():
                return reported
        return 0

    return prune_at


def _distribution(values: Sequence[Any], default: Any) -> "optuna.distributions.BaseDistribution":
    from optuna.distributions import CategoricalDistribution, FloatDistribution, IntDistribution

    if not is_numeric(values):
        return CategoricalDistribution(range(len(values)))
    if all(isinstance(value, int) for value in (*values, default)):
        return IntDistribution(0, len(values) - 1)  # a place among the sorted values
    low, high = min(values), max(values)
    return FloatDistribution(low, high, log=low > 0 and high >= 10 * low)


def _choices(values: Sequence[Any], distribution: object) -> list[Any] | None:
    """The values that Optuna picks among by place, or None for a continuous range."""
    from optuna.distributions import FloatDistribution

    if isinstance(distribution, FloatDistribution):
        return None
    return sorted(values) if is_numeric(values) else list(values)


def _encode(point: Point, space: Space, ranges: Mapping[str, object]) -> Point | None:
    encoded = {}
    for key, value in point.items():
        choices = _choices(space[key], ranges[key])
        if choices is None and is_numeric([value]) and min(space[key]) <= value <= max(space[key]):
            encoded[key] = value
        elif choices is not None and value in choices:
            encoded[key] = choices.index(value)
        else:
            return None
    return encoded


def _decode(drawn: Point, space: Space, ranges: Mapping[str, object]) -> Point:
    point = {}
    for key, values in space.items():
        choices = _choices(values, ranges[key])
        short = rounded(drawn[key])
        point[key] = choices[drawn[key]] if choices else min(max(short, min(values)), max(values))
    return point


@contextmanager
def _quiet() -> Iterator[None]:
    import optuna

    level = optuna.logging.get_verbosity()
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    try:
        yield
    finally:
        optuna.logging.set_verbosity(level)
