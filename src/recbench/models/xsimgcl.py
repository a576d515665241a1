from typing import Any

import torch
from torch import Tensor

from recbench.errors import RecbenchError
from recbench.models.bases.graph import GraphModel
from recbench.models.interactions import Interactions
from recbench.models.kernels import backend
from recbench.models.kernels.layers import unit_rows
from recbench.models.kernels.losses import catalogue_cross_entropy
from recbench.models.tables import take


class XSimGCL(GraphModel):
    """Yu and others, "XSimGCL: towards extremely simple graph contrastive learning for
    recommendation", TKDE 2023.

    The final embeddings are the mean of L E, ..., L^layers E. In training, each layer's output
    gains a random vector of length `noise` in its own orthant, and InfoNCE draws the final
    embeddings of a batch's users, and of its positive items, to those of `contrast_layer`.
    The penalty is on the base embeddings, as in LightGCN.
    """

    replayable = True
    suits_large_batches = False  # the contrastive loss grows with the square of a batch

    def __init__(
        self,
        train: Interactions,
        *,
        layers: int,
        contrast_layer: int,
        contrast_weight: float,
        noise: float,
        temperature: float,
        **shared: Any,
    ) -> None:
        super().__init__(train, **shared)
        if contrast_layer > layers:
            raise RecbenchError(
                f"model.contrast_layer={contrast_layer} does not exist with model.layers={layers}."
            )
        self.layers, self.contrast_layer = layers, contrast_layer
        self.contrast_weight, self.noise, self.temperature = contrast_weight, noise, temperature

    def outputs(self, nodes: Tensor) -> list[Tensor]:
        """Those of each layer."""
        outputs = []
        for _ in range(self.layers):
            nodes = self.propagation(nodes)
            if self.training and self.noise:
                direction = unit_rows(torch.rand_like(nodes)).mul_(nodes.detach().sign())
                nodes = nodes.add(direction, alpha=self.noise)
            outputs.append(nodes)
        return outputs

    def encode(self, nodes: Tensor) -> Tensor:
        first, *rest = self.outputs(nodes)
        return sum(rest, first) / self.layers

    def training_step(self, batch: Any, _: int) -> Tensor:
        (users, items), n_users = batch, self.interactions.n_users
        outputs = self.outputs(torch.cat([self.p.weight, self.q.weight]))
        final, view = sum(outputs[1:], outputs[0]) / self.layers, outputs[self.contrast_layer - 1]
        loss = self.factor_loss(final[:n_users], final[n_users:], users, items)
        self.used_loss = f"{self.loss}+infonce"
        for nodes in (users, n_users + items[0]):
            loss = loss + self.contrast_weight * self._info_nce(final, view, nodes)
        return loss + self.reg * self.penalty(users, items)

    def _info_nce(self, final: Tensor, view: Tensor, nodes: Tensor) -> Tensor:
        """Over the distinct `nodes`: each must pick its own view from among theirs."""
        on_gpu = backend.is_gpu(nodes.device)
        nodes = nodes.sort().values if on_gpu else nodes.unique()
        a, b = unit_rows(take(final, nodes)) / self.temperature, unit_rows(take(view, nodes))
        if not on_gpu:
            return catalogue_cross_entropy(a, b, torch.arange(len(a), device=a.device))
        repeat = nodes == torch.cat([nodes[:1] - 1, nodes[:-1]])  # `unique` would wait on the host
        losses = (a @ b.T).masked_fill(repeat, -torch.inf).logsumexp(1) - (a * b).sum(1)
        return losses.masked_fill(repeat, 0).sum() / (~repeat).sum()
