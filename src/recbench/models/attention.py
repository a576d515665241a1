"""NAIS's attention, exp(h . ReLU(W (q_i * y_j) + b)), for listed pairs or as a table."""

from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from recbench.models.memory import tile_rows

_LOGIT_LIMIT = 40.0  # keeps the exponentials, their sums and their gradients within float32


class Attention(nn.Module):
    def __init__(self, dim: int, attention_dim: int) -> None:
        super().__init__()
        self.layer = nn.Linear(dim, attention_dim)
        nn.init.xavier_normal_(self.layer.weight)
        nn.init.zeros_(self.layer.bias)
        self.h = nn.Parameter(torch.ones(attention_dim))

    def forward(self, q: Tensor, i: Tensor, y: Tensor, j: Tensor) -> tuple[Tensor, Tensor]:
        """The attention and q_i . y_j, for listed rows i of table q and j of table y."""
        logits, dots = _Listed.apply(q, i, y, j, self.layer.weight, self.layer.bias, self.h)
        return _bounded_exp(logits), dots

    def table(self, q: Tensor, y: Tensor) -> Tensor:
        """[targets, history items], with no q_i * y_j ever formed: W is folded into each q_i."""
        weights = torch.cat([self.layer.weight, self.layer.bias[:, None]], dim=1)
        q, y = F.pad(q, (0, 1), value=1), F.pad(y, (0, 1), value=1)
        return _bounded_exp(_Logits.apply(q[:, None] * weights, y, self.h))


def _bounded_exp(logits: Tensor) -> Tensor:
    return logits.clamp(-_LOGIT_LIMIT, _LOGIT_LIMIT).exp()


class _Listed(torch.autograd.Function):
    """Logits and dot products, in tiles that fit the cache. No q_i * y_j outlives its tile."""

    @staticmethod
    def forward(
        ctx: Any, q: Tensor, i: Tensor, y: Tensor, j: Tensor, w: Tensor, b: Tensor, h: Tensor
    ) -> tuple[Tensor, Tensor]:
        ctx.step = tile_rows(4 * q.shape[1], q.device)
        ones, logits, dots, kept = q.new_ones(q.shape[1]), [], [], []
        for left, right in zip(i.split(ctx.step), j.split(ctx.step), strict=True):
            products = q.index_select(0, left).mul_(y.index_select(0, right))
            kept.append(torch.addmm(b[:, None], w, products.T).relu_())
            logits.append(h @ kept[-1])
            dots.append(products @ ones)
        ctx.save_for_backward(q, i, y, j, w, b, h, *kept)
        return torch.cat(logits), torch.cat(dots)

    @staticmethod
    def backward(ctx: Any, grad_logits: Tensor, grad_dots: Tensor) -> tuple[Tensor | None, ...]:
        q, i, y, j, w, b, h, *kept = ctx.saved_tensors
        grad_q, grad_y, grad_w, grad_b = map(torch.zeros_like, (q, y, w, b))
        scaled = w * h[:, None]
        tiles = (values.split(ctx.step) for values in (i, j, grad_logits, grad_dots))
        for hidden, left, right, g, g_dots in zip(kept, *tiles, strict=True):
            q_rows, y_rows = q.index_select(0, left), y.index_select(0, right)
            active = torch.ops.aten.threshold_backward(g.expand_as(hidden), hidden, 0)
            grad_w.addmm_(active, q_rows * y_rows)
            grad_b += active.sum(1)
            pulled = torch.addmm(g_dots[:, None], active.T, scaled)
            grad_q.index_add_(0, left, y_rows.mul_(pulled))
            grad_y.index_add_(0, right, q_rows.mul_(pulled))
        grad_h = (grad_w * w).sum(1) + grad_b * b  # ReLU(z) is z where it is active
        return grad_q, None, grad_y, None, grad_w * h[:, None], grad_b * h, grad_h


class _Logits(torch.autograd.Function):
    """out[t, j] = sum over a of h[a] ReLU(u[t, a] . y[j]), in tiles that fit the cache."""

    @staticmethod
    def forward(ctx: Any, u: Tensor, y: Tensor, h: Tensor) -> Tensor:
        ctx.step = tile_rows(3 * len(h) * len(y), y.device)
        columns, out, kept = y.T.contiguous(), [], []
        for tile in u.split(ctx.step):
            hidden = (tile.flatten(0, 1) @ columns).relu_().view(len(tile), len(h), len(y))
            out.append(torch.bmm(h.expand(len(tile), 1, -1), hidden)[:, 0])
            if ctx.needs_input_grad[0]:
                kept.append(hidden)
        ctx.save_for_backward(u, y, h, *kept)
        return torch.cat(out)

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        u, y, h, *kept = ctx.saved_tensors
        grad_y, pulled = torch.zeros_like(y), []
        scaled = (u * h[:, None]).split(ctx.step)
        for hidden, tile, g in zip(kept, scaled, grad.contiguous().split(ctx.step), strict=True):
            active = torch.ops.aten.threshold_backward(g[:, None].expand_as(hidden), hidden, 0)
            active = active.flatten(0, 1)
            pulled.append(active @ y)
            grad_y.addmm_(active.T, tile.flatten(0, 1))
        grad_u = torch.cat(pulled).view_as(u)
        # ReLU(z) is z where it is active, so h's gradient needs no further pass over `hidden`.
        return grad_u * h[:, None], grad_y, (grad_u * u).sum((0, 2))
