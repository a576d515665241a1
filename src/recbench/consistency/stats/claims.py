"""Claims such as "lightgcn>ease": where they hold, and which choices flip them."""

import difflib
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from recbench.axes import METRIC
from recbench.consistency.grid import Grid
from recbench.consistency.names import ALPHA
from recbench.consistency.stats.gaps import Gaps
from recbench.consistency.stats.settling import Settling, seeds_cannot_help
from recbench.consistency.stats.significance import (
    EQUIVALENT,
    HOLDS,
    REVERSED,
    UNDECIDED,
    holm,
    seeds_needed,
    verdicts_of,
    within_margin,
)
from recbench.errors import RecbenchError
from recbench.phrases import listed
from recbench.settings import MARGIN

Claim = tuple[str, str]  # the model that is said to be better, and its rival


@dataclass(frozen=True)
class Flip:
    """Changing this axis alone can turn the model's lead into the rival's."""

    axis: str
    ahead: int  # the conditions of the widest such change
    behind: int
    data: list[str]  # the data sets on which it happens
    count: int  # of `pairs`, the pairs of conditions that differ in this axis alone
    pairs: int


@dataclass(frozen=True)
class Judgement:
    """A claim's fate. The arrays have an entry per condition in which the two models met."""

    model: str
    rival: str
    conditions: np.ndarray
    gaps: Gaps
    margin: float
    flips: list[Flip]  # between gaps that survive; by the means alone where nothing is tested
    unmet: int  # conditions in which the two did not both finish
    seeds: np.ndarray  # how many both finished

    @cached_property
    def tested(self) -> np.ndarray:
        return self.gaps.tested

    @cached_property
    def side(self) -> np.ndarray:
        return self.gaps.side

    @cached_property
    def verdicts(self) -> np.ndarray:
        return verdicts_of(self.gaps, self.margin)

    @cached_property
    def gains(self) -> np.ndarray:
        return self.gaps.gains()

    @cached_property
    def corrected(self) -> np.ndarray:
        """The verdicts that still stand when one of them is picked from all the conditions."""
        level = ALPHA / max(int(self.tested.sum()), 1)
        undone = np.isin(self.verdicts, (HOLDS, REVERSED)) & ~(holm(self.gaps.p)[0] < ALPHA)
        undone |= (self.verdicts == EQUIVALENT) & ~within_margin(self.gaps, self.margin, level)
        return np.where(undone, UNDECIDED, self.verdicts)

    @cached_property
    def small(self) -> np.ndarray:
        """Where the gap was shown to lie within the margin, significant or not."""
        return within_margin(self.gaps, self.margin)

    @cached_property
    def seeds_needed(self) -> np.ndarray:
        """As `significance.seeds_needed`, and NaN where the claim is settled."""
        needed = np.full(len(self.side), np.nan)
        if (unsettled := (self.verdicts == UNDECIDED) & (self.gaps.fits > 1)).any():
            needed[unsettled] = seeds_needed(self.gaps.take(unsettled), self.margin)
        return needed

    @property
    def open(self) -> np.ndarray:
        """Where it is undecided, and more seeds may decide it."""
        undecided = (self.verdicts == UNDECIDED) | (~self.tested & ~self.gaps.unequal)
        return np.asarray(undecided & ~seeds_cannot_help(self.gaps, self.margin))

    def count(self, verdict: str) -> int:
        return int((self.verdicts == verdict).sum())

    def sides(self, by_test: bool) -> np.ndarray:
        """Who wins. A table in which nothing is tested goes by the mean scores instead."""
        return self.side if by_test else np.sign(self.gaps.gap)


def bases_of(outcomes: Iterable[Judgement]) -> set[str]:
    """What the tests of these claims rest on. Empty where nothing was tested."""
    return {basis for outcome in outcomes for basis in outcome.gaps.bases(outcome.tested)}


def tally_sides(sides: np.ndarray) -> list[int]:
    """How many are ahead, behind and level."""
    return [int((np.sign(sides) == side).sum()) for side in (1, -1, 0)]


class Judge:
    """Judges claims over a fixed list of conditions."""

    def __init__(
        self, grid: Grid, conditions: Sequence[int], gaps: dict[int, Gaps], margin: float = MARGIN
    ) -> None:
        self._ran = _seeds_run(grid, conditions)
        self._models, self._margin = grid.models, margin
        self._conditions = np.array(conditions)
        self._data = grid.labels_at("data")[self._conditions]
        self._gaps = Gaps.stack([gaps[condition] for condition in conditions])
        position = np.full(len(grid.scores), -1)
        position[self._conditions] = np.arange(len(conditions))
        self._neighbours = {}
        for axis in [*grid.varying, METRIC]:
            pairs = position[np.array(grid.neighbours(axis))]
            a, b = pairs[:, (pairs >= 0).all(axis=0)]
            self._neighbours[axis] = np.concatenate([a, b]), np.concatenate([b, a])

    def __call__(self, model: str, rival: str) -> Judgement:
        a, b = self._models.index(model), self._models.index(rival)
        gaps = self._gaps.take(slice(None), a, b)
        met = ~np.isnan(gaps.gap)
        counts = holm(gaps.p)[0] < ALPHA if gaps.tested.any() else ~gaps.unequal
        return Judgement(
            model=model,
            rival=rival,
            conditions=self._conditions[met],
            gaps=gaps.take(met),
            margin=self._margin,
            flips=self._flips(gaps.gap * counts),
            unmet=int((~met).sum()),
            seeds=self._ran[:, [a, b]].all(axis=1).sum(axis=1)[met],
        )

    def _flips(self, gap: np.ndarray) -> list[Flip]:
        """`gap` is 0 where it does not count, and NaN where the two models did not meet."""
        flips = []
        for axis, (a, b) in self._neighbours.items():
            flipped = np.flatnonzero((gap[a] > 0) & (gap[b] < 0))
            if not len(flipped):
                continue
            widest = flipped[np.minimum(gap[a[flipped]], -gap[b[flipped]]).argmax()]
            ahead, behind = self._conditions[[a[widest], b[widest]]].tolist()
            data = list(dict.fromkeys(self._data[np.sort(a[flipped])]))
            pairs = int((~np.isnan(gap[a] + gap[b])).sum()) // 2
            flips.append(Flip(axis, ahead, behind, data, len(flipped), pairs))
        return sorted(flips, key=lambda flip: (flip.axis == "data", -flip.count / flip.pairs))


def parse_claims(
    texts: Sequence[str], focus: str | None, models: Sequence[str], aliases: Mapping[str, str]
) -> list[Claim]:
    claims = [_parse_claim(text, models, aliases) for text in texts]
    if focus is not None:
        model = find_model(focus, models, aliases)
        if len(models) < 2:
            raise RecbenchError(f"--focus needs a rival, and these runs have only {model}.")
        claims += [(model, rival) for rival in models if rival != model]
    return list(dict.fromkeys(claims))


def settled_claims(grid: Grid) -> dict[Claim, Settling]:
    """The claims that seeds were added for, less those whose models have been left out."""
    found: dict[Claim, Settling] = {}
    # Where one claim was settled twice, the plan with more looks is the safe one.
    for settling in sorted(Settling.recorded(grid.rows), key=lambda plan: len(plan.looks)):
        with suppress(RecbenchError):
            found[_parse_claim(settling.claim, grid.models, grid.aliases)] = settling
    return found


def with_shares(gaps: Gaps, grid: Grid, condition: int, settled: dict[Claim, Settling]) -> Gaps:
    """One condition's [models, rivals] gaps, where every test of a settled pair has its share."""
    share = gaps.share.copy()
    for claim, settling in settled.items():
        a, b = map(grid.models.index, claim)
        seeds = _seeds_run(grid, [condition])[0, [a, b]].all(axis=0).sum()
        share[a, b] = share[b, a] = min(share[a, b], settling.share(seeds))
    return replace(gaps, share=share)


def _seeds_run(grid: Grid, conditions: Sequence[int]) -> np.ndarray:
    """[conditions, models, seeds]"""
    seeds = np.array([replicate[0] for replicate in grid.replicates])
    done = ~np.isnan(grid.scores[list(conditions)])
    return np.asarray(done @ (seeds[:, None] == np.unique(seeds)))


def check_margin(margin: float) -> float:
    if not 0 < margin < 1:
        raise RecbenchError(
            f"--margin is {margin:g}, and must lie between 0 and 1. It is a share of the rival's "
            "score, so give 0.02 for 2%."
        )
    return margin


def claims_table(grid: Grid, outcomes: Sequence[Judgement]) -> pd.DataFrame:
    """The table of claims.csv: a row per claim and condition."""
    frames = []
    for outcome in outcomes:
        gaps = outcome.gaps
        holm_p, level = holm(gaps.p)
        found = {
            "verdict": outcome.verdicts,
            "score": gaps.score,
            "rival_score": gaps.rival_score,
            "gap": gaps.gap,
            "low": gaps.gap - gaps.half_width(),
            "high": gaps.gap + gaps.half_width(),
            "p": gaps.p,
            "holm_verdict": outcome.corrected,
            "holm_low": gaps.gap - gaps.half_width(level),
            "holm_high": gaps.gap + gaps.half_width(level),
            "holm_p": holm_p,
            "users": gaps.users,
            "replicates": gaps.replicates,
            "least_gap": gaps.least,
            "most_gap": gaps.most,
            "basis": gaps.basis,
            "seeds_needed": outcome.seeds_needed,
            "for_these_settings": gaps.tuned,
        }
        where = grid.columns_at(outcome.conditions, beside={"rival", *found})
        names = pd.DataFrame({"model": outcome.model, "rival": outcome.rival, **where})
        frames.append(pd.concat([names, pd.DataFrame(found)], axis=1))
    return pd.concat(frames, ignore_index=True) if frames else pd.DataFrame(columns=["model"])


def _parse_claim(text: str, models: Sequence[str], aliases: Mapping[str, str]) -> Claim:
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
    model, rival = (find_model(name, models, aliases) for name in names)
    if model == rival:
        raise RecbenchError(f"The claim {text!r} names one model twice. Name its rival.")
    return model, rival


def find_model(name: str, models: Sequence[str], aliases: Mapping[str, str]) -> str:
    """`aliases` has the model that each other name stands for, such as the name of its file."""
    if aliases.get(name) in models and name not in models:
        return aliases[name]
    base, bracket, variant = name.partition("[")
    if base.lower() not in {model.partition("[")[0].lower() for model in models}:
        name = aliases.get(base, base) + bracket + variant
    same = [name] if name in models else [m for m in models if m.lower() == name.lower()]
    if len(same) == 1:
        return same[0]
    close = [model for model in models if model.startswith(f"{name}[")]
    close = close or same or difflib.get_close_matches(name, models, n=1)
    hint = f" Did you mean {' or '.join(close[:5])}?" if close else ""
    raise RecbenchError(f"No model is named {name!r}.{hint} The runs have {listed(models, 30)}.")
