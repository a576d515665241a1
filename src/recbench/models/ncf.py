from itertools import pairwise
from typing import Any, cast

import torch
from torch import Tensor, nn

from recbench.models.bases.pairwise import PairwiseModel
from recbench.models.interactions import Interactions
from recbench.models.kernels.memory import tile_rows
from recbench.models.kernels.sparse import pair_dots
from recbench.models.tables import Embeddings, ItemTable, UserTable, only, sum_of_squares, take

_TILE_USERS = 16  # scored against one strip of items at a time


class NCF(PairwiseModel):
    """NeuMF of He and others, "Neural collaborative filtering", WWW 2017.

    score = a linear layer over [p_u * q_i, MLP(p'_u, q'_i)]. Unlike the paper, the two towers
    are not pre-trained. The MLP's first layer is held as its user half and its item half.
    """

    replayable = True

    def __init__(
        self, train: Interactions, *, dim: int, mlp: list[int], layer_reg: float, **training: Any
    ) -> None:
        super().__init__(train, **training)
        self.layer_reg = layer_reg
        self.p, self.q = UserTable(train, dim), ItemTable(train, dim)
        self.mlp_p, self.mlp_q = UserTable(train, dim), ItemTable(train, dim)
        self.user_half, self.item_half = nn.Linear(dim, mlp[0]), nn.Linear(dim, mlp[0], bias=False)
        self.hidden = nn.ModuleList(nn.Linear(*sizes) for sizes in pairwise(mlp))
        self.mlp_out = nn.Linear(mlp[-1], 1)
        self.h = nn.Parameter(torch.ones(dim))  # the last layer's weights on p_u * q_i

    def forward(self, users: Tensor, items: Tensor) -> Tensor:
        first = _project(self.item_half, self.mlp_q, items)
        x = (first + _project(self.user_half, self.mlp_p, users)).relu_().flatten(0, 1)
        for layer in self.hidden:
            x = layer(x).relu_()
        linear = pair_dots(self.p.weight * self.h, users, self.q.weight, items)
        return linear + self.mlp_out(x).view_as(linear)

    def training_step(self, batch: Any, index: int) -> Tensor:
        loss = super().training_step(batch, index)
        if not self.layer_reg:
            return loss
        # Free layers can grow as the embeddings shrink, and so undo the penalty on those.
        # h is drawn to ones, the plain dot product.
        layers = (module.weight for module in self.modules() if isinstance(module, nn.Linear))
        weights = torch.cat([self.h - 1, *(weight.flatten() for weight in layers)])
        return loss + self.layer_reg / 2 * sum_of_squares(weights)

    def _item_parts(self, among: Tensor | None = None) -> list[Tensor]:
        """The first layer's item half as [features, items], in strips that fit a CPU's cache."""
        parts = self.item_half(only(self.mlp_q.weight, among))
        width = tile_rows(_TILE_USERS * 2 * parts.shape[1], parts.device)
        return [strip.T.contiguous() for strip in parts.split(width)]

    def score(self, users: Tensor, among: Tensor | None = None) -> Tensor:
        # Each layer's input is x + s, where s depends on the user alone. ReLU(x + s) equals
        # max(x, -s) + s, so s goes through the layers apart, and x costs one pass per layer.
        layers = [*self.hidden, self.mlp_out]
        shifts = [self.user_half(self.mlp_p(users))]
        for layer in layers:
            shifts.append(layer(shifts[-1]))
        scores = torch.addmm(shifts.pop(), self.p(users) * self.h, only(self.q.weight, among).T)
        floors = [-shift[:, :, None] for shift in shifts]
        strips = self._once(self._item_parts) if among is None else self._item_parts(among)
        step = tile_rows(2 * strips[0].numel(), users.device)
        weights = [cast(Tensor, layer.weight).expand(step, -1, -1) for layer in layers]
        for tile, *lowest in zip(*(part.split(step) for part in (scores, *floors)), strict=True):
            first, *rest = (weight[: len(tile)] for weight in weights)
            for out, strip in zip(tile.split(strips[0].shape[1], 1), strips, strict=True):
                x = torch.bmm(first, strip.clamp(min=lowest[0]))
                for weight, floor in zip(rest, lowest[1:], strict=True):
                    x = torch.bmm(weight, x.clamp_(min=floor))
                out += x[:, 0]
        return scores


def _project(layer: nn.Linear, table: Embeddings, indices: Tensor) -> Tensor:
    """layer(table(indices)), applying the layer to whichever has fewer rows."""
    if len(table.weight) < indices.numel():
        return take(layer(table.weight), indices)
    return layer(table(indices))
