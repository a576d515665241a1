"""Claims such as "lightgcn>ease": where they hold, and which choices flip them."""

import difflib
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from recbench.consistency.gaps import Gaps, holm_tests
from recbench.consistency.grid import Grid
from recbench.consistency.names import METRIC, ordered_labels
from recbench.errors import RecbenchError
from recbench.phrases import listed

VERDICTS = {1: "holds", -1: "reversed", 0: "cannot be told"}
Claim = tuple[str, str]  # the model that is said to be better, and its rival


@dataclass(frozen=True)
class Flip:
    """Changing this axis alone, from one of `before` to one of `after`, changes the verdict."""

    axis: str
    before: list[str]
    after: list[str]
    count: int  # of `pairs`, the pairs of conditions that differ in this axis alone
    pairs: int


@dataclass(frozen=True)
class Outcome:
    """A claim's fate. The arrays have an entry per condition in which the two models met."""

    model: str
    rival: str
    conditions: np.ndarray
    gaps: Gaps
    p: np.ndarray
    margin: np.ndarray
    side: np.ndarray  # a key of VERDICTS
    flips: list[Flip]  # from holding to reversed; by the means alone where there is no test
    fades: list[Flip]  # from either to "cannot be told"
    unmet: int  # conditions in which the two did not both finish

    @property
    def tested(self) -> np.ndarray:
        return ~np.isnan(self.p)

    def count(self, side: int) -> int:
        return int((self.side == side).sum())

    def sides(self, by_test: bool) -> np.ndarray:
        """The verdicts. A table in which nothing is tested goes by the mean scores instead."""
        return self.side if by_test else np.sign(self.gaps.gap)


def tally_sides(sides: np.ndarray) -> list[int]:
    """How many are ahead, behind and level."""
    return [int((np.sign(sides) == side).sum()) for side in (1, -1, 0)]


class Judge:
    """Judges claims over a fixed list of conditions."""

    def __init__(self, grid: Grid, conditions: Sequence[int], gaps: dict[int, Gaps]) -> None:
        self._models = grid.models
        self._conditions = np.array(conditions)
        self._gaps = Gaps.stack([gaps[condition] for condition in conditions])
        position = np.full(len(grid.scores), -1)
        position[self._conditions] = np.arange(len(conditions))
        self._neighbours = {}
        for axis in [*grid.varying, METRIC]:
            pairs = position[np.array(grid.neighbours(axis))]
            a, b = pairs[:, (pairs >= 0).all(axis=0)]
            labels = grid.labels_at(axis)[self._conditions]
            self._neighbours[axis] = np.concatenate([a, b]), np.concatenate([b, a]), labels

    def __call__(self, claims: Sequence[Claim]) -> list[Outcome]:
        """Judge claims that are shown together, and so are corrected together."""
        index = [[self._models.index(name) for name in claim] for claim in claims]
        gaps = self._gaps.take(slice(None), *np.array(index, dtype=int).reshape(-1, 2).T)
        tests = holm_tests(gaps)
        outcomes = []
        for column, (model, rival) in enumerate(claims):
            gap, side = gaps.gap[:, column], tests.side[:, column]
            met, tested = ~np.isnan(gap), ~np.isnan(tests.p[:, column])
            leaning = np.where(tested, side, np.sign(gap))
            outcomes.append(
                Outcome(
                    model=model,
                    rival=rival,
                    conditions=self._conditions[met],
                    gaps=gaps.take(met, column),
                    p=tests.p[met, column],
                    margin=tests.margin[met, column],
                    side=side[met],
                    flips=self._flips(leaning > 0, leaning < 0, met),
                    fades=self._flips(side != 0, tested & (side == 0), met),
                    unmet=int((~met).sum()),
                )
            )
        return outcomes

    def _flips(self, start: np.ndarray, end: np.ndarray, met: np.ndarray) -> list[Flip]:
        flips = []
        for axis, (a, b, labels) in self._neighbours.items():
            flipped = start[a] & end[b]
            if not flipped.any():
                continue
            steps = Counter(zip(labels[a[flipped]], labels[b[flipped]], strict=True))
            before, after = (ordered_labels(side) for side in zip(*steps, strict=True))
            if set(before) & set(after):  # it goes both ways, so name the commonest step
                before, after = ([label] for label in steps.most_common(1)[0][0])
            pairs = int((met[a] & met[b]).sum()) // 2
            flips.append(Flip(axis, before, after, int(flipped.sum()), pairs))
        return sorted(flips, key=lambda flip: -flip.count / flip.pairs)


def parse_claims(texts: Sequence[str], focus: str | None, models: Sequence[str]) -> list[Claim]:
    claims = [_parse_claim(text, models) for text in texts]
    if focus is not None:
        model = _find_model(focus, models)
        if len(models) < 2:
            raise RecbenchError(f"--focus needs a rival, and these runs have only {model}.")
        claims += [(model, rival) for rival in models if rival != model]
    return list(dict.fromkeys(claims))


def claims_table(grid: Grid, outcomes: Sequence[Outcome]) -> pd.DataFrame:
    """The table of claims.csv: a row per claim and condition."""
    frames = []
    for outcome in outcomes:
        gaps = outcome.gaps
        where = {axis: grid.labels_at(axis)[outcome.conditions] for axis in [*grid.axes, METRIC]}
        found = {
            "verdict": [VERDICTS[side] for side in outcome.side],
            "score": gaps.score,
            "rival_score": gaps.rival_score,
            "gap": gaps.gap,
            "low": gaps.gap - gaps.margin(),
            "high": gaps.gap + gaps.margin(),
            "holm_low": gaps.gap - outcome.margin,
            "holm_high": gaps.gap + outcome.margin,
            "holm_p": outcome.p,
            "users": gaps.users,
            "replicates": gaps.replicates,
            "least_gap": gaps.least,
            "most_gap": gaps.most,
        }
        taken = {"rival", *found}  # a table's own axes can have any name
        where = {f"{axis}.axis" if axis in taken else axis: at for axis, at in where.items()}
        names = pd.DataFrame({"model": outcome.model, "rival": outcome.rival, **where})
        frames.append(pd.concat([names, pd.DataFrame(found)], axis=1))
    return pd.concat(frames, ignore_index=True) if frames else pd.DataFrame(columns=["model"])


def _parse_claim(text: str, models: Sequence[str]) -> Claim:
    readings = [
        (text[:at].strip(), text[at + 1 :].strip())[:: 1 if sign == ">" else -1]
        for at, sign in enumerate(text)
        if sign in "<>"
    ]
    if not readings:
        raise RecbenchError(
            f'{text!r} is not a claim. Write it as --claim "lightgcn>ease", with the quotes: '
            "without them the shell takes the > for itself."
        )
    # A model's own name may hold a < or a >.
    names = max(readings, key=lambda reading: sum(name in models for name in reading))
    model, rival = (_find_model(name, models) for name in names)
    if model == rival:
        raise RecbenchError(f"The claim {text!r} names one model twice. Name its rival.")
    return model, rival


def _find_model(name: str, models: Sequence[str]) -> str:
    same = [name] if name in models else [m for m in models if m.lower() == name.lower()]
    if len(same) == 1:
        return same[0]
    close = [model for model in models if model.startswith(f"{name}[")]
    close = close or same or difflib.get_close_matches(name, models, n=1)
    hint = f" Did you mean {' or '.join(close[:5])}?" if close else ""
    raise RecbenchError(f"No model is named {name!r}.{hint} The runs have {listed(models, 30)}.")
