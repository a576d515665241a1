"""The keys of result.json that the analysis reads, and that W&B may receive.

A key that stands here has its type checked on reading, and is sent. Any other key is read as it is,
and stays on the machine. The type says how a value is sent: `Word` is for text that only recbench
writes, `Name` for a name that the user chose, and `Setting` for whatever may hold a path or a cell.
"""

import re
from collections.abc import Mapping
from typing import Annotated, Any, Literal, Required

from pydantic import AfterValidator, Field, TypeAdapter, ValidationError
from typing_extensions import TypedDict  # pydantic needs this one before Python 3.12

from recbench.runs.codes import code, sent_name, sent_setting, sent_variant


def _sent_claim(claim: str) -> str:
    keys = re.findall(r"[\[,](\w+)=", claim)
    return ">".join(sent_variant(side.strip(), keys) for side in claim.split(">"))


Whole = Annotated[int, Field(ge=-(2**63), lt=2**64)]
Number = Whole | float
Word = str
Name = Annotated[str, AfterValidator(sent_name)]
Coded = Annotated[str, AfterValidator(code)]
Module = Annotated[str, AfterValidator(lambda key: key if key == "class" else code(key))]
Setting = Annotated[Any, AfterValidator(sent_setting)]
Moment = Number | Annotated[str, Field(pattern=r"^\d")]  # text is a date
Scores = dict[Word, Number | None]
Params = dict[Name, Setting]


class Axis(TypedDict, total=False):
    name: Name
    label: str  # `uploaded.py` makes it anew, from the values that are sent


class Data(TypedDict, total=False):
    name: Name | None
    label: str
    source: Name
    # These five tell apart two jobs whose files have one name.
    path: Coded | None
    member: Coded | None
    sheet: Coded | None
    columns: Setting
    files: Setting
    min_rating: Number | None
    min_timestamp: Moment | None
    max_timestamp: Moment | None
    events: list[Coded] | None
    incomplete: Word


class Filter(Axis, total=False):
    min_user: Whole
    min_item: Whole


class Split(Axis, total=False):
    seed: Whole
    valid_ratio: Number | None
    test_ratio: Number | None
    folds: Whole | None
    fold: Whole | None
    overlap: Word
    ties: Word
    valid_from: Moment
    test_from: Moment
    windows: Whole
    window: Whole


def _with_its_window(split: Split) -> Split:
    if (
        split.get("name") == "windows"
        and "test_ratio" in split
        and {"windows", "window"} - {*split}
    ):
        raise ValueError
    return split


class Sampling(Axis, total=False):
    distribution: Word
    negatives: Whole | None
    per: Word
    correction: Word
    seed: Whole


class SearchAxis(TypedDict, total=False):
    name: Required[Name]
    label: str
    trials: Whole | None
    patience: Whole | None
    prune: bool | None


class Stopping(Axis, total=False):
    metric: Word
    max_epochs: Whole
    patience: Whole
    valid_every: Whole | Literal["auto"]
    valid_users: Whole | None
    precision: Word
    gradient_clip_val: Number | None
    gradient_clip_algorithm: Word
    accumulate_grad_batches: Whole
    min_epochs: Whole | None
    min_steps: Whole | None
    max_steps: Whole
    max_time: Word | None
    limit_train_batches: Number | None
    fast_dev_run: bool | Whole
    deterministic: bool | Word
    benchmark: bool
    callbacks: Coded


class Protocol(TypedDict, total=False):
    data: Data
    filter: Filter
    split: Annotated[Split, AfterValidator(_with_its_window)]
    sampling: Sampling
    search: SearchAxis
    stopping: Stopping
    refit: Axis


class Search(TypedDict, total=False):
    trials: Required[Whole]
    space: dict[Name, list[Setting]]
    edges: list[Name]


class TunedBy(TypedDict):
    search: Name
    trials: Whole
    space: dict[Name, list[Setting] | None]


class Refit(TypedDict, total=False):
    epochs: Whole
    seconds: Number


class Fit(TypedDict, total=False):
    cached: bool
    fits: Whole
    epochs: Whole
    best_epoch: Whole | None
    converged: bool
    valid: Number | None
    seconds: Number
    train_seconds: Number
    valid_seconds: Number
    replayed_steps: Whole
    loss: Annotated[str, AfterValidator(sent_setting)] | None
    params: Params
    auto: Params
    valid_every: Whole
    precision: Word
    tuning: Word
    sequential: bool
    search: Search | None
    tuned_by: TunedBy
    refit: Refit


class Provenance(TypedDict, total=False):
    versions: dict[Word, Word]
    device: Word
    data_fingerprint: Word
    split_fingerprint: Word
    source_digest: Word | None
    revision: Whole
    code: dict[Module, Word] | None
    files: dict[Coded, Word]
    lists: Word


class Settle(TypedDict, total=False):
    claim: Required[Annotated[str, AfterValidator(_sent_claim)]]
    margin: Required[Number]
    looks: Required[list[Whole]]
    max_seeds: Whole
    added: bool


class Error(TypedDict, total=False):
    type: Word
    message: Coded


class Result(TypedDict, total=False):
    format: Required[Whole]
    model: Required[Name]
    seed: Required[Whole]
    explicit: Params
    defaults: Params
    replaced: Params
    tuned: Params
    searched: list[Name]
    budget: Params
    settle: Settle
    protocol: Required[Protocol]
    status: Literal["ok", "failed"]  # a run that is still training has none
    error: Error
    supersedes: bool
    counts: Scores
    metrics: Scores
    groups: dict[Word, Scores]
    fit: Fit
    notes: list[Coded]
    provenance: Provenance
    finished: Word
    users_withheld: bool  # only on W&B


_RESULT = TypeAdapter(Result)


def allowed(result: Mapping[str, Any]) -> dict[str, Any]:
    """The keys that stand here, with codes for their private text."""
    return dict(_RESULT.validate_python(result, strict=True))


def fault_in(result: Mapping[str, Any]) -> str | None:
    """Name the first key that is missing or has the wrong type."""
    try:
        allowed(result)
    except ValidationError as error:
        keys = []
        value: Any = result
        for key in error.errors()[0]["loc"]:  # it may go on with the name of a type
            if not isinstance(value, dict):
                break
            keys.append(str(key))
            value = value.get(key)
        return f"its {'.'.join(keys)!r} is missing or of the wrong type"
    except RecursionError:
        return "its values are nested too deep"
    return None
