import math
import time

import torch
from torch import Tensor

from recbench.errors import DivergedError
from recbench.models.bases.base import ClosedFormModel
from recbench.models.interactions import Histories, Interactions
from recbench.models.kernels.memory import require_memory
from recbench.models.kernels.sparse import panel_width
from recbench.progress import QUIET_SECONDS, Step, report

_TRIAL_ITEMS = 2048  # enough for LAPACK to come near its full speed


class EASE(ClosedFormModel):
    """Steck, "Embarrassingly shallow autoencoders for sparse data", WWW 2019.

    With P = (X'X + reg I)^-1, the scores are X B, where B_ji = -P_ji / P_ii and B_ii = 0.
    """

    if_singular = "Raise model.reg."

    def __init__(self, train: Interactions, *, reg: float) -> None:
        super().__init__(train)
        self.reg = reg

    def solve(self) -> None:
        train, n = self.interactions, self.interactions.n_items
        require_memory(
            2 * 4 * n * n,
            self.device,
            f"EASE, with two matrices of {n:,} x {n:,} items,",
            "Use a stronger filter, or itemknn, rp3beta or ials.",
        )
        gram = torch.empty(n, n, device=self.device)
        for strip, common in train.cooccurrences():
            gram[:, strip] = self.gram_columns(strip, common)
        gram.diagonal().add_(self.reg)
        self._announce_inversion(gram)
        weights = self._invert(gram)
        weights /= -weights.diagonal()
        weights.fill_diagonal_(0)

        width = panel_width(n, self.device)
        self.panels = weights.new_zeros(math.ceil(n / width), n, width)  # B, in strips of columns
        for panel, columns in zip(self.panels, weights.split(width, dim=1), strict=True):
            panel[:, : columns.shape[1]] = columns

    def gram_columns(self, strip: slice, common: Tensor) -> Tensor:
        return common

    def _announce_inversion(self, gram: Tensor) -> None:
        """The inversion is two library calls that report nothing, so time a corner of it first."""
        size = max(_TRIAL_ITEMS, len(gram) // 6)
        if len(gram) < 2 * size:
            return
        started = time.monotonic()
        float(self._invert(gram[:size, :size].clone())[0, 0])  # which waits for a GPU
        seconds = (time.monotonic() - started) * (len(gram) / size) ** 3
        if seconds >= QUIET_SECONDS:
            report(Step("inverting the Gram matrix", 0, seconds, may_end_early=True))

    def _invert(self, gram: Tensor) -> Tensor:
        # LAPACK works in place on a column-major matrix, and this one is its own transpose.
        factor, failed = gram.T, torch.empty((), dtype=torch.int32, device=gram.device)
        torch.linalg.cholesky_ex(factor, out=(factor, failed))
        if failed:
            raise DivergedError(f"EASE's matrix is singular at reg={self.reg}. {self.if_singular}")
        torch.cholesky_inverse(factor, out=factor)
        return gram

    def score_histories(self, histories: Histories) -> Tensor:
        return histories.times(self.panels)[:, : self.interactions.n_items]
