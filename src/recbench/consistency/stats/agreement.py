"""How far two rankings agree: SRC and OR@k, for many pairs of rankings at once.

Scores are [rankings, models], higher is better, and NaN marks a model that is left out.
"""

from dataclasses import dataclass

import numpy as np
from scipy.stats import rankdata

from recbench.consistency.names import DEPTHS


@dataclass(frozen=True)
class ModelRanks:
    above: np.ndarray  # how many models score higher
    tied: np.ndarray  # how many score the same, itself included; 0 for a model left out

    @classmethod
    def of(cls, scores: np.ndarray) -> "ModelRanks":
        present = ~np.isnan(scores)
        best_first = np.where(present, -scores, np.inf)
        first, last = (rankdata(best_first, end, axis=-1).astype(int) for end in ("min", "max"))
        return cls((first - 1) * present, (last - first + 1) * present)

    @property
    def ranks(self) -> np.ndarray:
        """From 1, and averaged among ties."""
        return np.where(self.tied > 0, self.above + (self.tied + 1) / 2, np.nan)

    @property
    def size(self) -> np.ndarray:
        return np.asarray((self.tied > 0).sum(axis=-1))

    @property
    def centred(self) -> np.ndarray:
        """The ranks less their mean, and 0 for a model left out."""
        return np.nan_to_num(self.ranks - (self.size[..., None] + 1) / 2)

    def share_of_top(self, k: int) -> np.ndarray:
        """Models tied across the boundary share the places left equally."""
        return np.asarray(np.clip(k - self.above, 0, self.tied) / np.maximum(self.tied, 1))


def rank_together(a: np.ndarray, b: np.ndarray) -> tuple[ModelRanks, ModelRanks]:
    """Rank both sides over the models that have a score on both."""
    missing = np.isnan(a) | np.isnan(b)
    return ModelRanks.of(np.where(missing, np.nan, a)), ModelRanks.of(np.where(missing, np.nan, b))


def src(a: ModelRanks, b: ModelRanks) -> np.ndarray:
    """Spearman's rank correlation. NaN where one side is all ties."""
    x, y = a.centred, b.centred
    with np.errstate(invalid="ignore"):
        return np.asarray((x * y).sum(-1) / np.sqrt((x * x).sum(-1) * (y * y).sum(-1)))


def overlap(a: ModelRanks, b: ModelRanks, k: int) -> np.ndarray:
    """OR@k, the share of the top k that both sides have. NaN unless k is below the models."""
    shared = np.minimum(a.share_of_top(k), b.share_of_top(k)).sum(axis=-1) / k
    return np.where(k < a.size, shared, np.nan)


def agreement(a: np.ndarray, b: np.ndarray) -> dict[str, np.ndarray]:
    """The measured columns of pairs.csv.

    >>> found = agreement(np.array([[4.0, 3, 2, 1]]), np.array([[3.0, 4, 2, 1]]))
    >>> {name: values.item() for name, values in found.items()}
    {'models': 4, 'src': 0.8, 'or@1': 0.0, 'or@3': 1.0, 'or@5': nan}
    """
    one, other = rank_together(a, b)
    overlaps = {f"or@{k}": overlap(one, other, k) for k in DEPTHS}
    return {"models": one.size, "src": src(one, other), **overlaps}
