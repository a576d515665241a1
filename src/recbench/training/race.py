"""`search=race`: settings that did well elsewhere, and then steps from the best so far."""

import itertools
import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from recbench.training.ladders import Ladder, is_numeric
from recbench.training.search_methods import Point, Space

Allows = Callable[[str, Any], bool]  # whether a hyperparameter can take a value outside its range

# In rungs. The second kind is for when the first has run out.
_STEPS = (-1, 1, -0.5, 0.5, -0.25, 0.25), (-2, 2, -1.5, 1.5, -0.75, 0.75, -0.125, 0.125)
# Of the Gaussian process that guesses which step is best: how many rungs apart two scores are still
# alike, their noise as a share of their variance, and the weight of what is still unknown.
_REACH, _NOISE, _CURIOSITY = 1.5, 0.02, 0.7
_DEAR = 0.5  # in deviations: what a step must promise for each e-fold of its epochs
_FLOOR = 0.8  # a score under this share of the best says only that the trial was bad


def race(
    space: Space,
    attempt: Callable[[Point], float],
    trials: int,
    first: Sequence[Point],
    allows: Allows,
) -> None:
    """`attempt` gives a laggard's score as far as it came."""
    course = _Course(space, allows)
    waiting = [point for at, point in enumerate(first) if point not in first[:at]]
    points: list[Point] = []
    scores: list[float] = []
    while len(points) < trials:
        point = waiting.pop(0) if waiting else course.next_point(points, scores)
        if point is None:  # a small space has run out
            return
        scores.append(attempt(point))
        points.append(point)


def pace(point: Point, leader: Point) -> float:
    """A trial's learning rate as a share of the leader's, or 1 where there is none."""
    own, leaders = point.get("lr"), leader.get("lr")
    return own / leaders if own and leaders and is_numeric([own, leaders]) else 1


def open_edges(space: Space, points: Sequence[Point], best: Point, allows: Allows) -> list[str]:
    """The hyperparameters in which a step from `best` would still leave the known ground."""
    return [key for key, _ in _Course(space, allows).past_edges(points, best)]


class _Course:
    def __init__(self, space: Space, allows: Allows) -> None:
        self._space, self._allows = space, allows
        self._ladders = {
            key: Ladder(values)
            for key, values in space.items()
            if len(values) > 1 and is_numeric(values)
        }

    def next_point(self, points: Sequence[Point], scores: Sequence[float]) -> Point | None:
        best = points[int(np.argmax(scores))]
        beyond = [best | {key: value} for key, value in self.past_edges(points, best)]
        # A start that stands on an edge has won nothing yet.
        untried = beyond if len(points) > 1 else []
        for steps in _STEPS:
            untried = untried or [
                one for one in self._near(best, steps, points) if one not in points
            ]
        if not untried:
            return None
        costs = [_DEAR * math.log(1 / min(1, pace(point, best))) for point in untried]
        worth = (self._hopes(untried, points, scores) - costs).round(9)  # any CPU breaks ties alike
        return untried[int(worth.argmax())]

    def past_edges(self, points: Sequence[Point], best: Point) -> Iterator[tuple[str, float]]:
        """The next value outwards, wherever `best` is at an end of the range and of all trials."""
        for key in self._ladders:
            if not is_numeric([best[key]]):
                continue
            for end, step in zip(self._ends(key, points), (-1, 1), strict=True):
                if best[key] == end and (moved := self._moved(key, end, step)) is not None:
                    yield key, moved

    def _ends(self, key: str, points: Sequence[Point]) -> tuple[float, float]:
        known = [*self._ladders[key].rungs, *(p[key] for p in points if is_numeric([p[key]]))]
        return min(known), max(known)

    def _moved(self, key: str, value: float, step: float) -> float | None:
        ladder = self._ladders[key]
        place = ladder.place(value) + step
        moved = ladder.value(round(place, 6))
        if not 0 <= place <= ladder.top:
            moved = max(moved, type(moved)(0)) if ladder.rungs[0] >= 0 else moved
            if not self._allows(key, moved):
                return None
        return None if moved == value else moved

    def _near(
        self, best: Point, steps: Sequence[float], points: Sequence[Point]
    ) -> Iterator[Point]:
        """A step in one hyperparameter, or a whole rung in each of two."""
        for key, values in self._space.items():
            for value in self._others(key, best[key], steps, points) if len(values) > 1 else ():
                yield best | {key: value}
        for one, other in itertools.combinations(self._ladders, 2):
            sides = (self._others(key, best[key], (-1, 1), points) for key in (one, other))
            for a, b in itertools.product(*sides):
                yield best | {one: a, other: b}

    def _others(
        self, key: str, value: Any, steps: Sequence[float], points: Sequence[Point]
    ) -> list[Any]:
        """These stay on known ground, which only `past_edges` leaves."""
        if key not in self._ladders or not is_numeric([value]):
            return [other for other in self._space[key] if other != value]
        low, high = self._ends(key, points)
        moved = (self._moved(key, value, step) for step in steps)
        return [min(max(one, low), high) for one in moved if one is not None]

    def _hopes(
        self, untried: Sequence[Point], points: Sequence[Point], scores: Sequence[float]
    ) -> np.ndarray:
        """An upper bound on each untried point's score, in deviations of the known scores."""
        known = np.maximum(scores, _FLOOR * max(*scores, 0))
        known = (known - known.mean()) / (known.std() or 1)
        among, across = (
            np.array([[self._likeness(a, b) for b in points] for a in rows])
            for rows in (points, untried)
        )
        weights = np.linalg.solve(among + _NOISE * np.eye(len(points)), across.T).T
        unknown = np.sqrt(np.maximum(0, 1 - (weights * across).sum(1)))
        return np.asarray(weights @ known + _CURIOSITY * unknown)

    def _likeness(self, a: Point, b: Point) -> float:
        squares = 0.0
        for key in self._space:
            if (ladder := self._ladders.get(key)) and is_numeric([a[key], b[key]]):
                squares += (ladder.place(a[key]) - ladder.place(b[key])) ** 2
            else:
                squares += _REACH**2 * (a[key] != b[key])
        return math.exp(-squares / (2 * _REACH**2))
