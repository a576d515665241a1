"""What is known of the catalogue's items."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from recbench.errors import OutOfMemoryError
from recbench.memory import free_host_bytes

NO_FEATURES = (
    "{user} reads item features, and the data has none. Give a table of items with "
    "data.features.path."
)
ARRAYS = ("tag_starts", "tags", "n_tags", "values", "origin", "digest")


@dataclass(frozen=True, eq=False)
class ItemFeatures:
    """A row for each item: its tags as 0 or 1, which are kept sparse, and then `values`."""

    tag_starts: NDArray[np.int64]  # [items + 1]
    tags: NDArray[np.int64]  # end to end
    n_tags: int
    values: NDArray[np.float32]  # [items, d]: numbers, and then encoded text
    origin: str  # in words: the columns, and how text was encoded
    digest: str  # of the cells and the settings, so that no machine's rounding changes it

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.values), self.n_tags + self.values.shape[1]

    @cached_property
    def norms(self) -> NDArray[np.float32]:
        """[items], and 1 for a row of zeros."""
        squares = np.diff(self.tag_starts) + np.einsum("ij,ij->i", self.values, self.values)
        return np.sqrt(np.where(squares > 0, squares, 1)).astype(np.float32)

    def dense(self) -> NDArray[np.float32]:
        """A new array [items, d]."""
        items, width = self.shape
        if (needed := 4 * items * width) > free_host_bytes():
            raise OutOfMemoryError(
                f"Too little memory: {width:,} features of {items:,} items need "
                f"{needed / 2**30:,.1f} GiB. Give fewer tags, or name them as text."
            )
        whole = np.zeros(self.shape, np.float32)
        whole[np.arange(items).repeat(np.diff(self.tag_starts)), self.tags] = 1
        whole[:, self.n_tags :] = self.values
        return whole

    def to_arrays(self) -> dict[str, np.ndarray]:
        return {f"features.{name}": np.asarray(getattr(self, name)) for name in ARRAYS}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Any]) -> "ItemFeatures | None":
        if "features.values" not in arrays:
            return None
        starts, tags, n_tags, values, origin, digest = (
            arrays[f"features.{name}"] for name in ARRAYS
        )
        return cls(starts, tags, int(n_tags), values, str(origin), str(digest))
