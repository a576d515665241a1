"""result.json: what a run was, and what came of it.

A key that stands here has its type checked on reading, and W&B may receive it. Any other key is
kept as it is, and stays on the machine. The type says how a value is sent: `Word` is for text that
only recbench writes, `Name` for a name that the user chose, and `Setting` for whatever may hold a
path or a cell. A key that a run lacks reads as its default here, and is not written.
"""

import math
import re
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationInfo

from recbench.axes import AXES
from recbench.data.splitter import Order
from recbench.runs.codes import code, sent_name, sent_setting, sent_variant

FORMAT = 1
_SENDING = "sending"


def _sent_as(change: Callable[[Any], Any]) -> AfterValidator:
    def validate(value: Any, info: ValidationInfo) -> Any:
        return change(value) if info.context == _SENDING else value

    return AfterValidator(validate)


def _sent_claim(claim: str) -> str:
    keys = re.findall(r"[\[,](\w+)=", claim)
    return ">".join(sent_variant(side.strip(), keys) for side in claim.split(">"))


Whole = Annotated[int, Field(ge=-(2**63), lt=2**64)]
Number = Whole | float
Word = str
Name = Annotated[str, _sent_as(sent_name)]
Coded = Annotated[str, _sent_as(code)]
Module = Annotated[str, _sent_as(lambda key: key if key in ("class", "params") else code(key))]
Setting = Annotated[Any, _sent_as(sent_setting)]
Moment = Number | Annotated[str, Field(pattern=r"^\d")]  # text is a date
Scores = dict[Word, Number | None]
Params = dict[Name, Setting]
Code = dict[Module, Word]  # digests of a user's class or function, and of what it has used


class Record(BaseModel):
    model_config = ConfigDict(extra="allow", frozen=True, strict=True, defer_build=True)

    def but(self, **changes: Any) -> Self:
        return self.model_copy(update=changes)

    def plain(self) -> dict[str, Any]:
        return dict(plain(self.model_dump(exclude_unset=True, warnings=False)))


class AxisRecord(Record):
    name: Name | None = None
    label: str = ""  # `uploaded.py` makes it anew, from the values that are sent


class DataRecord(AxisRecord):
    source: Name = ""
    # These five tell apart two jobs whose files have one name.
    path: Coded | None = None
    member: Coded | None = None
    sheet: Coded | None = None
    columns: Setting = None
    files: Setting = None
    features: Setting = None
    min_rating: Number | None = None
    min_timestamp: Moment | None = None
    max_timestamp: Moment | None = None
    events: list[Coded] | None = None
    incomplete: Word = "refuse"
    repeats: Word = "first"


class FilterRecord(AxisRecord):
    min_user: Whole | None = None
    min_item: Whole | None = None
    rows: Word = "all"


class SplitRecord(AxisRecord):
    seed: Whole | None = None
    fold: Whole | None = None
    validates: bool = True
    order: Order | None = None
    description: Name = ""
    params: Params = {}  # those of a user's split. The keys of the built-in ones follow
    valid_ratio: Number | None = None
    test_ratio: Number | None = None
    folds: Whole | None = None
    overlap: Word | None = None
    ties: Word | None = None
    valid_from: Moment | None = None
    test_from: Moment | None = None
    windows: Whole | None = None
    window: Whole | None = None
    target: Word | None = None
    new_users: bool | None = None
    fold_in: Number | None = None


class SamplingRecord(AxisRecord):
    distribution: Word = ""
    negatives: Whole | None = None
    per: Word = "item"
    correction: Word = "none"
    seed: Whole | None = None


class SearchRecord(AxisRecord):
    trials: Whole | None = None
    patience: Whole | None = None
    prune: bool | None = None


class StoppingRecord(AxisRecord):
    metric: Word = ""
    max_epochs: Whole | None = None
    patience: Whole | None = None
    valid_every: Whole | Literal["auto"] = 1
    valid_users: Whole | None = None
    precision: Word | None = None
    gradient_clip_val: Number | None = None
    gradient_clip_algorithm: Word | None = None
    accumulate_grad_batches: Whole | None = None
    min_epochs: Whole | None = None
    min_steps: Whole | None = None
    max_steps: Whole | None = None
    max_time: Word | None = None
    limit_train_batches: Number | None = None
    fast_dev_run: bool | Whole = False
    deterministic: bool | Word = False
    benchmark: bool = False
    callbacks: Coded | None = None


class ProtocolRecord(Record):
    __pydantic_extra__: dict[str, AxisRecord] = Field(init=False)  # the axes of a later recbench

    data: DataRecord = DataRecord()
    filter: FilterRecord = FilterRecord()
    split: SplitRecord = SplitRecord()
    sampling: SamplingRecord = SamplingRecord()
    search: SearchRecord = SearchRecord()
    stopping: StoppingRecord = StoppingRecord()
    refit: AxisRecord = AxisRecord()  # only a refitted run has it

    @property
    def labels(self) -> dict[str, str]:
        names = [axis for axis in AXES if axis in self.model_fields_set]
        axes = {name: getattr(self, name) for name in names} | (self.model_extra or {})
        return {name: axis.label or axis.name or "" for name, axis in axes.items()}


class MetricRecord(Record):
    """What the report needs to know of a metric, without its code."""

    title: Name
    higher_is_better: bool
    accuracy: bool = False
    weighted: bool = False
    column: Word | None = None
    code: Code = {}


class TrialsRecord(Record):
    trials: Whole
    space: dict[Name, list[Setting]] = {}
    edges: list[Name] = []


class TunedByRecord(Record):
    search: Name
    trials: Whole
    space: dict[Name, list[Setting] | None]


class RefitRecord(Record):
    epochs: Whole = 0
    seconds: Number = 0


class FitRecord(Record):
    outside: bool = False  # another tool made the lists
    sequential: bool = False
    as_learned: bool = False  # it could not read the histories that its cases had
    features: Coded | None = None  # those that the model was given
    cached: bool = False
    fits: Whole = 0
    epochs: Whole | None = None
    best_epoch: Whole | None = None
    converged: bool = True
    valid: Number | None = None
    seconds: Number | None = None
    train_seconds: Number | None = None
    valid_seconds: Number | None = None
    replayed_steps: Whole = 0
    loss: Annotated[str, _sent_as(sent_setting)] | None = None
    params: Params = {}
    auto: Params = {}
    valid_every: Whole | None = None
    precision: Word | None = None
    tuning: Word | None = None
    search: TrialsRecord | None = None
    tuned_by: TunedByRecord | None = None
    refit: RefitRecord | None = None

    @property
    def trials(self) -> int | None:
        return self.search.trials if self.search else None


class Provenance(Record):
    versions: dict[Word, Word] = {}
    device: Word | None = None
    data_fingerprint: Word | None = None
    split_fingerprint: Word | None = None
    split_code: Code = {}
    revision: Whole = 1
    code: Code | None = None
    files: dict[Coded, Word] = {}
    lists: Word | None = None
    # One digest of the model's code and of recbench's bases, in place of `code`.
    source_digest: Word | None = None

    @property
    def tracks_code(self) -> bool:
        return bool({"code", "source_digest"} & self.model_fields_set)


class SettleRecord(Record):
    claim: Annotated[str, _sent_as(_sent_claim)]
    margin: Number
    looks: list[Whole]
    max_seeds: Whole | None = None
    added: bool = False


class ErrorRecord(Record):
    type: Word = ""
    message: Coded = ""


class Result(Record):
    format: Whole
    model: Name
    config: Name | None = None  # the name of its file, where that is not its own
    seed: Whole
    explicit: Params = {}
    defaults: Params = {}
    replaced: Params | None = None
    tuned: Params = {}
    searched: list[Name] = []
    budget: Params = {}
    settle: SettleRecord | None = None
    protocol: ProtocolRecord
    status: Literal["ok", "failed"] | None = None  # a run that is still training has none
    error: ErrorRecord = ErrorRecord()
    supersedes: bool = False
    counts: Scores = {}
    metrics: Scores = {}
    metric_traits: dict[Word, MetricRecord] = {}  # by the names without a cutoff
    groups: dict[Word, Scores] = {}
    fit: FitRecord = FitRecord()
    notes: list[Coded] = []
    note_codes: list[Word] = []
    provenance: Provenance = Provenance()
    finished: Word = ""
    users_withheld: bool = False  # only on W&B
    # Only `upgrade` sets these two.
    origins_inferred: bool = False  # `defaults` has values, also where its file had references
    tuned_for_any_split: bool = False  # its tuned file, if any, held under every split

    @property
    def ok(self) -> bool:
        return self.status == "ok"

    def for_sending(self) -> dict[str, Any]:
        """The keys that stand here, with codes for their private text."""
        return Result.model_validate(self.plain(), extra="ignore", context=_SENDING).plain()


def plain(value: Any) -> Any:
    """Reduce to what strict JSON holds: NaN and the infinities become null."""
    if isinstance(value, Mapping):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if hasattr(value, "tolist"):  # NumPy's numbers and arrays
        return plain(value.tolist())
    if isinstance(value, float) and not math.isfinite(value):
        return None
    return str(value) if isinstance(value, Path) else value
