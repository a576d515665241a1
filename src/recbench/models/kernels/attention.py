"""NAIS's attention, exp(h . ReLU(W (q_i * y_j) + b)), user by user, pair by pair or as a table."""

from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from recbench.models.kernels.backend import full_precision
from recbench.models.kernels.memory import tile_rows

_LOGIT_LIMIT = 40.0  # keeps the exponentials, their sums and their gradients within float32


class Attention(nn.Module):
    def __init__(self, dim: int, attention_dim: int) -> None:
        super().__init__()
        self.layer = nn.Linear(dim, attention_dim)
        nn.init.xavier_normal_(self.layer.weight)
        nn.init.zeros_(self.layer.bias)
        self.h = nn.Parameter(torch.ones(attention_dim))

    def forward(self, q: Tensor, y: Tensor) -> Tensor:
        """[users, J, T], for targets q [users, T, dim] and histories y [users, J, dim]."""
        with full_precision(q.device):
            return _bounded_exp(_UserLogits.apply(*self._with_bias(q, y), self.h))

    def of_products(self, products: Tensor) -> Tensor:
        """[pairs], for q_i * y_j as [pairs, dim]."""
        with full_precision(products.device):
            return _bounded_exp(self.layer(products).relu_() @ self.h)

    def table(self, q: Tensor, y: Tensor) -> Tensor:
        """[targets, history items], with no q_i * y_j ever formed: W is folded into each q_i."""
        q, y, weights = self._with_bias(q, y)
        with full_precision(q.device):
            return _bounded_exp(_Logits.apply(q[:, None] * weights, y, self.h))

    def _with_bias(self, q: Tensor, y: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """q, y and W, with one more column that adds b."""
        weights = torch.cat([self.layer.weight, self.layer.bias[:, None]], dim=1)
        return F.pad(q, (0, 1), value=1), F.pad(y, (0, 1), value=1), weights


def _bounded_exp(logits: Tensor) -> Tensor:
    return logits.clamp(-_LOGIT_LIMIT, _LOGIT_LIMIT).exp()


class _UserLogits(torch.autograd.Function):
    """out[n, j, t] = sum over a of h[a] ReLU(w[a] . (y[n, j] * q[n, t])), a few users n at a time.

    W is folded into the history's side, which in training is half as long as the targets'.
    """

    @staticmethod
    def forward(ctx: Any, q: Tensor, y: Tensor, w: Tensor, h: Tensor) -> Tensor:
        ctx.step = tile_rows(len(h) * y.shape[1] * (q.shape[1] + q.shape[2]), y.device)
        out, kept = [], []
        for targets, history in zip(q.split(ctx.step), y.split(ctx.step), strict=True):
            hidden = torch.bmm(_folded(history, w), targets.mT).relu_()
            kept.append(hidden.view(len(hidden), len(h), -1))
            out.append(torch.bmm(h.expand(len(hidden), 1, -1), kept[-1]))
        ctx.save_for_backward(q, y, w, h, *kept)
        return torch.cat(out).view(len(y), y.shape[1], q.shape[1])

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        q, y, w, h, *kept = ctx.saved_tensors
        scaled, grad_q, grad_y, grad_w = w * h[:, None], [], [], torch.zeros_like(w)
        tiles = (values.split(ctx.step) for values in (q, y, grad.flatten(1)))
        for hidden, targets, history, g in zip(kept, *tiles, strict=True):
            active = _where_active(g, hidden).view(len(hidden), -1, q.shape[1])
            grad_q.append(torch.bmm(active.mT, _folded(history, scaled)))
            pulled = torch.bmm(active, targets).unflatten(1, (len(h), -1))
            grad_y.append((pulled * scaled[:, None]).sum(1))
            grad_w += pulled.mul_(history[:, None]).sum(2).sum(0)
        return torch.cat(grad_q), torch.cat(grad_y), grad_w * h[:, None], (grad_w * w).sum(1)


def _folded(rows: Tensor, w: Tensor) -> Tensor:
    """[n, A x J, dim]: each of w's A rows times each of a user's J rows."""
    return (rows[:, None] * w[:, None]).flatten(1, 2)


def _where_active(grad: Tensor, hidden: Tensor) -> Tensor:
    """`grad` [n, cells] for each unit of `hidden` [n, A, cells], and zero where it is off."""
    active: Tensor = torch.ops.aten.threshold_backward(grad[:, None].expand_as(hidden), hidden, 0)
    return active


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
            active = _where_active(g, hidden).flatten(0, 1)
            pulled.append(active @ y)
            grad_y.addmm_(active.T, tile.flatten(0, 1))
        grad_u = torch.cat(pulled).view_as(u)
        # ReLU(z) is z where it is active, so h's gradient needs no further pass over `hidden`.
        return grad_u * h[:, None], grad_y, (grad_u * u).sum((0, 2))
