"""The `split` config group: a function that gives each row its part, and what is known of it."""

from typing import TYPE_CHECKING, Any, Literal

from pydantic import Field

from recbench.plugins.functions import Function
from recbench.plugins.targets import is_built_in
from recbench.settings import Settings

if TYPE_CHECKING:
    import pandas as pd

# What a split goes by: chance, each user's own times, one timeline for all, or the user's files.
Order = Literal["random", "time", "timeline", "given"]
# Which of a user's held-out rows are predicted.
Target = Literal["all", "last", "first", "random", "successive"]


class Splitter(Settings):
    name: str = Field(min_length=1)
    seed: int = Field(ge=0, lt=2**63)
    target: str
    params: dict[str, Any] = Field(default_factory=dict)
    needs_time: bool = False
    validates: bool = True
    order: Order | None = None
    tests_new_users: bool = False  # so only a model that reads histories can take part
    own_candidates: bool = False  # a part's targets are ranked among its own items alone
    description: str = ""  # what follows "We split" in a paper

    def __hash__(self) -> int:
        return hash((self.name, self.seed, self.target))

    @property
    def built_in(self) -> bool:
        return is_built_in(self.target)

    @property
    def keeps_time(self) -> bool:
        """Whether each user's held-out rows are their newest."""
        return self.order in ("time", "timeline")

    @property
    def is_given(self) -> bool:
        return self.order == "given"

    @property
    def ties_by_file(self) -> bool:
        return self.params.get("ties") == "file"

    def own(self, key: str, default: Any = None) -> Any:
        """A built-in split's value. A user's may give the word another meaning."""
        return self.params.get(key, default) if self.built_in else default

    @property
    def fold(self) -> int | None:
        """Like a seed, it marks a replicate."""
        return fold if type(fold := self.params.get("fold")) is int else None

    @property
    def function(self) -> Function:
        return Function(self.target, f"split {self.name}", self.params)

    def cut(self, rows: "pd.DataFrame") -> Any:
        """For each row "train", "valid", "test" or None."""
        return self.function(rows, seed=self.seed)

    def described(self, validation_from_train: bool, history_files: bool = False) -> str:
        """Only the data shows whether given files lack a validation part, or have histories."""
        text = self.description
        if history_files:
            text += ", which hold out whole users and give a history for each"
        if validation_from_train:
            source = "the training users" if history_files else "training"
            text += f", with {100 * self.params['valid_ratio']:g}% of {source} for validation"
        return text
