"""The words that several parts of the report share."""

from collections.abc import Iterable, Sequence

from recbench.axes import METRIC, axis_of
from recbench.consistency.analysis import Analysis
from recbench.consistency.stats.evidence import (
    BASES,
    REPLICATES,
    SCORES_ALONE,
    SINGLE_FITS,
    TUNED_FILE,
)
from recbench.consistency.stats.leaderboards import axes_among

_COUNTED = {
    REPLICATES: "{} account for the variation over both users and seeds.",
    SINGLE_FITS: "{} rest on single fits, so they speak of these fits and not of the models.",
    SCORES_ALONE: "{} rest on scores alone, and miss the variation of a test set that seeds share.",
}
THESE_SETTINGS = "for these settings"
_TUNED = f"Where a model has a tuned file, a verdict holds {THESE_SETTINGS} only."


def noun(axis: str) -> str:
    return axis_of(axis).noun


def kind(analysis: Analysis, conditions: Sequence[int]) -> str:
    """What these conditions are, as in "under 3 of 5 splits"."""
    axes = axes_among(analysis.grid, conditions)
    if len(axes) == 1:
        return noun(axes[0])
    return "protocol-and-metric pair" if METRIC in axes else "protocol"


def on_data(analysis: Analysis, data: str, sentence: str) -> str:
    """Name a sentence's data set where there are several. It must start with a plain word."""
    if len(analysis.data_sets) > 1:
        return f"On {data or '(blank)'}, {sentence}"
    return sentence[0].upper() + sentence[1:]


def prefix(analysis: Analysis, data: str) -> str:
    """The same for a sentence that starts with a model's name, whose case must stay."""
    return f"On {data or '(blank)'}, " if len(analysis.data_sets) > 1 else ""


def rests_on(bases: Iterable[str]) -> str:
    """Which kinds of luck the tests counted."""
    bases = set(bases)
    used = [basis for basis in BASES if basis in bases]
    subject = "The tests" if len(used) == 1 else "Some tests"
    counted = [_COUNTED[basis].format(subject) for basis in used]
    return sentences(*counted, _TUNED if TUNED_FILE in bases else "")


def share(margin: float) -> str:
    return f"{100 * margin:g}%"


def under(count: int, total: int, name: str) -> str:
    """
    >>> under(2, 2, "split"), under(3, 3, "split"), under(1, 3, "split"), under(0, 3, "split")
    ('under both splits', 'under all 3 splits', 'under 1 of 3 splits', 'under none of 3 splits')
    """
    word = "on" if name == noun("data") else "by" if name == METRIC else "under"
    if count == total:
        return f"{word} both {name}s" if total == 2 else f"{word} all {total:,} {name}s"
    return f"{word} {f'{count:,}' if count else 'none'} of {total:,} {name}s"


def sentences(*parts: str) -> str:
    return " ".join(filter(None, parts))
