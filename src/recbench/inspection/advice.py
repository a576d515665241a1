"""Which protocols suit a data set, and why."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from recbench.data.settings import DataSettings
from recbench.data.splitter import Splitter
from recbench.data.splitters import built_in_splits, built_in_splitter
from recbench.errors import RecbenchError
from recbench.inspection.figures import LogFigures, SplitFigures
from recbench.phrases import counted

Measure = Callable[[Splitter], SplitFigures]

# The splits that hold out a share of the rows, by what they go by.
_BY_RATIO = {k.order: name for name, k in built_in_splits().items() if k.holds_out == "ratio"}
AT_RANDOM, BY_USER_TIME, ON_A_TIMELINE = (
    _BY_RATIO["random"],
    _BY_RATIO["time"],
    _BY_RATIO["timeline"],
)

# Rules of thumb, which docs/data.md states.
_ENOUGH_USERS = 100  # tested ones
_MANY_REPEATS = 0.1
_MANY_EQUAL_TIMES = 0.2
_MANY_COLD = 0.1
_EASE_ITEMS = 20_000  # its matrix then takes 1.5 GiB


@dataclass
class Advice:
    reasons: list[str] = field(default_factory=list)
    data: dict[str, Any] = field(default_factory=dict)  # keys under data, with their values
    splits: list[str] = field(default_factory=list)  # the best first
    ties_together: bool = False
    models: list[str] = field(default_factory=lambda: ["pop", "itemknn"])


def advise(
    log: LogFigures, splits: Mapping[str, SplitFigures], data: DataSettings, measure: Measure
) -> Advice:
    """`splits` are those that can be made, by name, and `measure` tries another."""
    advice = Advice()
    if "given" in splits:
        advice.splits.append("given")
        advice.reasons.append(
            "split=given keeps the split that came with the data, so your scores can be compared "
            "with others' on it."
        )
    elif BY_USER_TIME in splits:
        _in_time(advice, log, splits)
        _about_equal_times(advice, log, measure)
        _about_repeats(advice, log, data)
    elif AT_RANDOM in splits and log.equal_times is None:
        advice.splits.append(AT_RANDOM)
        advice.reasons.append(
            "split=ro_rs holds out a random tenth of each user's rows, since the data has no "
            "times. If the rows stand in time order, data.columns.timestamp=row_order says so."
        )
    if advice.splits and (cold := splits[advice.splits[0]].cold) >= _MANY_COLD:
        advice.reasons.append(
            f"Under split={advice.splits[0]}, {cold:.0%} of the test rows are of items with no "
            "train row. Only a model that reads data.features can find those."
        )
    advice.models.append("ease" if log.items <= _EASE_ITEMS else "rp3beta")
    return advice


def _in_time(advice: Advice, log: LogFigures, splits: Mapping[str, SplitFigures]) -> None:
    own, timeline = splits[BY_USER_TIME], splits.get(ON_A_TIMELINE)
    if not log.has_clock:
        advice.reasons.append(
            "split=gt_rs does not suit, since a basket's place is no time that users share."
        )
    elif timeline and timeline.tested >= min(_ENOUGH_USERS, own.tested / 2):
        advice.splits.append(ON_A_TIMELINE)
        advice.models.insert(1, "recentpop")
        advice.reasons.append(
            "split=gt_rs is closest to real use. It cuts all users at one time, so no train row is "
            f"from the future. It tests {timeline.tested:,} of the {timeline.users:,} users."
        )
    else:
        tested = f"only {counted(timeline.tested, 'user')}" if timeline else "no user"
        advice.reasons.append(
            f"split=gt_rs would keep the future out of train, but tests {tested}, since that takes "
            "rows on both sides of its cut. With split.target=last split.new_users=true, it tests "
            "the later users too."
        )
    advice.splits.append(BY_USER_TIME)
    leak = f", though {own.future:.0%} of train is later than a test row" if own.future else ""
    advice.reasons.append(
        f"split=to_rs tests the newest rows of {own.tested:,} users{leak}. A random split would "
        "also train on each user's own future."
    )


def _about_equal_times(advice: Advice, log: LogFigures, measure: Measure) -> None:
    if not log.equal_times or log.equal_times < _MANY_EQUAL_TIMES:
        return
    share = f"{log.equal_times:.0%} of the interactions share their time"
    try:
        tested = measure(built_in_splitter(BY_USER_TIME, ties="together")).tested
    except RecbenchError:  # no user has rows at two times
        advice.reasons.append(
            f"{share}, and no user has two times, so to_rs cuts each user's rows at random. If "
            "the rows stand in time order, set split.ties=file."
        )
        return
    advice.ties_together = True
    advice.reasons.append(
        f"split.ties=together keeps a user's rows of one time in one part, since {share}, as in a "
        "basket. Otherwise a model learns from half a basket and is tested on the rest. to_rs "
        f"then tests the {tested:,} users who have rows at two times."
    )


def _about_repeats(advice: Advice, log: LogFigures, data: DataSettings) -> None:
    if log.repeats >= _MANY_REPEATS or data.repeats == "keep":
        advice.data["repeats"] = "keep"
        advice.models.insert(1, "personalpop")
        advice.reasons.append(
            f"data.repeats=keep lets an item be recommended again, since {log.repeats:.0%} of the "
            "rows repeat a pair. personalpop, which recommends what a user took most often, is "
            "then the baseline to beat. To test only new items, set data.repeats=first."
        )
