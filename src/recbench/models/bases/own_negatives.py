"""The hook through which a model chooses its own negatives."""

import torch
from torch import Tensor

from recbench.errors import RecbenchError
from recbench.models.bases.base import GradientModel
from recbench.models.kernels.negatives import NegativeSampler


class SamplesNegatives(GradientModel):
    sampler: NegativeSampler

    def sample_negatives(self, users: Tensor, positives: Tensor) -> Tensor:
        """An item [B] for each of a batch's `users` [B] to rank below `positives` [B].

        This draws uniformly from outside their histories. Override it to draw otherwise.
        """
        return self.sampler.draw_for(users)

    @property
    def has_own_negatives(self) -> bool:
        return type(self).sample_negatives is not SamplesNegatives.sample_negatives

    def checked_negatives(self, users: Tensor, positives: Tensor) -> Tensor:
        with torch.no_grad():
            items = self.sample_negatives(users, positives)
        if not self.has_own_negatives:
            return items
        where = f"{type(self).__name__}.sample_negatives"
        if not isinstance(items, Tensor) or items.shape != users.shape or items.is_floating_point():
            found = (
                f"{items.dtype} {list(items.shape)}" if isinstance(items, Tensor) else type(items)
            )
            raise RecbenchError(
                f"{where} must return a tensor of {len(users)} item indices, one for each user, "
                f"but returned {found}."
            )
        if not ((items >= 0) & (items < self.interactions.n_items)).all():
            raise RecbenchError(f"{where} returned an index that is no item's.")
        return items.to(users.device, torch.long)

    def refuse_own_negatives(self, because: str) -> None:
        if self.has_own_negatives:
            raise RecbenchError(
                f"{type(self).__name__}.sample_negatives would never be called, because {because}."
            )
