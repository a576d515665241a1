"""The words that several parts of the report share."""

from collections.abc import Iterable, Sequence

from recbench.axes import METRIC, axis_of
from recbench.consistency.analysis import Analysis
from recbench.consistency.groups import GROUP
from recbench.consistency.stats.across import FEWEST_SETS
from recbench.consistency.stats.evidence import (
    BASES,
    REPLICATES,
    SCORES_ALONE,
    SINGLE_FITS,
    TUNED_ONCE,
)
from recbench.consistency.stats.leaderboards import axes_among
from recbench.phrases import listed
from recbench.report.paper_names import label_name, label_phrase, named, where
from recbench.report.text import capital

MOST_NAMED = 4  # protocols or data sets; more are counted, and not named one by one
THESE_SETTINGS = "for these settings"
BY_CHANCE = "may be chance among so many comparisons"  # where a correction undoes a statement
_COUNTED = {
    REPLICATES: "{} account for the variation over both users and seeds.",
    SINGLE_FITS: "{} rest on one fit of each model, so they count the variation over users alone.",
    SCORES_ALONE: "{} rest on scores alone, and miss the variation of a test set that seeds share.",
}
_TUNED = f"Where a model was tuned only once, a verdict holds {THESE_SETTINGS} only."


def noun(axis: str) -> str:
    return GROUP if axis == GROUP else axis_of(axis).noun


def lead_name(analysis: Analysis) -> str:
    return label_name(analysis.grid, METRIC, analysis.lead)


def models_named(analysis: Analysis, models: Iterable[str], most: int = 6) -> str:
    return listed([named(analysis.grid, model) for model in models], most)


def data_named(analysis: Analysis, labels: Iterable[str], most: int = MOST_NAMED) -> str:
    return listed([label_name(analysis.grid, "data", label) for label in labels], most)


def kind(analysis: Analysis, conditions: Sequence[int]) -> str:
    """What these conditions are, as in "under 3 of 5 splits"."""
    axes = axes_among(analysis.grid, conditions)
    if len(axes) == 1:
        return noun(axes[0])
    return "protocol-and-metric pair" if METRIC in axes else "protocol"


def telling_axes(analysis: Analysis, conditions: Sequence[int]) -> list[str]:
    """Those on which the conditions differ, less any that only follow the data set."""
    own = ["data", METRIC, *analysis.varying_within]
    return [axis for axis in axes_among(analysis.grid, conditions) if axis in own]


def places(analysis: Analysis, conditions: Sequence[int]) -> list[str]:
    """A phrase for each that tells it from the others. A single one has an empty phrase."""
    axes = axes_among(analysis.grid, conditions)
    return [where(analysis.grid, condition, axes) for condition in conditions]


def judged_places(analysis: Analysis) -> dict[int, str]:
    """Those of all the conditions in which claims are judged."""
    conditions = analysis.judged_on(None)
    return dict(zip(conditions, places(analysis, conditions), strict=True))


def placed(analysis: Analysis, condition: int) -> str:
    """What follows a title or a caption, to tell this protocol from the report's others."""
    place = where(analysis.grid, condition, analysis.grid.varying)
    return f", {place}" if place else ""


def reference_place(analysis: Analysis) -> str:
    """Which protocol stands for each data set. It is empty where each has only one."""
    grid, axes = analysis.grid, analysis.varying_within
    differing = [axis for axis in axes_among(grid, analysis.references) if axis in axes]
    place = where(grid, analysis.references[0], [axis for axis in axes if axis not in differing])
    if not differing:
        return place
    usual = f"each data set's usual {listed(list(map(noun, differing)))}"
    return f"{place} and {usual}" if place else f"with {usual}"


def untested(analysis: Analysis) -> str:
    """A test over the data sets may stand beside it."""
    many = len(analysis.data_sets) >= FEWEST_SETS
    return "was not tested on any single data set" if many else "was not tested"


def opened(place: str, sentence: str) -> str:
    """A sentence that starts with a name, after the place of which it is true."""
    return f"{capital(place)}, {sentence}" if place else sentence


def data_place(analysis: Analysis, data: str) -> str:
    """Empty, unless there are several data sets."""
    return label_phrase(analysis.grid, "data", data) if len(analysis.data_sets) > 1 else ""


def on_data(analysis: Analysis, data: str, sentence: str) -> str:
    """Name a sentence's data set where there are several. It must start with a plain word."""
    return capital(opened(data_place(analysis, data), sentence))


def rests_on(bases: Iterable[str]) -> str:
    """Which kinds of luck the tests counted."""
    bases = set(bases)
    used = [basis for basis in BASES if basis in bases]
    subject = "The tests" if len(used) == 1 else "Some tests"
    counted = [_COUNTED[basis].format(subject) for basis in used]
    return sentences(*counted, _TUNED if TUNED_ONCE in bases else "")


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
