import torch
from torch import Tensor

from recbench.models.bases.base import ClosedFormModel
from recbench.models.interactions import Histories, Interactions
from recbench.models.kernels.memory import require_memory, tile_rows
from recbench.models.kernels.ragged import parts_of
from recbench.models.kernels.sparse import csr, product
from recbench.progress import tracked

_CG_STEPS = 3


class IALS(ClosedFormModel):
    """Hu, Koren and Volinsky, ICDM 2008, in the form of Rendle and others, "Revisiting the
    performance of iALS on item recommendation benchmarks", RecSys 2022.

    Minimises (p_u . q_i - 1)^2 over the train pairs, plus negative_weight (p_u . q_i)^2 over all
    pairs, plus each vector's squared norm times reg (its count + negative_weight x the other
    side's size). Each half-sweep is three conjugate-gradient steps from the last solution.
    """

    own_loss = "weighted squares"

    def __init__(
        self, train: Interactions, *, dim: int, reg: float, negative_weight: float, sweeps: int
    ) -> None:
        super().__init__(train)
        self.dim, self.reg, self.negative_weight, self.sweeps = dim, reg, negative_weight, sweeps

    def solve(self) -> None:
        train, x = self.interactions, self.interactions.matrix
        floats = self.dim * (6 * (train.n_users + train.n_items) + self.dim)
        require_memory(4 * floats, self.device, f"iALS at dim={self.dim:,}", "Lower model.dim.")
        scale = 0.1 / self.dim**0.5
        self.p = torch.randn(train.n_users, self.dim, device=self.device) * scale
        self.q = torch.randn(train.n_items, self.dim, device=self.device) * scale
        for _ in tracked(range(self.sweeps), "alternating least squares", self.sweeps):
            self._improve(self.p, self.q, x.starts, x.columns)
            self._improve(self.q, self.p, x.t_starts, x.t_columns)

    def _improve(self, own: Tensor, fixed: Tensor, starts: Tensor, columns: Tensor) -> None:
        """Move every row of `own` towards the solution of its normal equations, all at once."""
        gram = self.negative_weight * fixed.T @ fixed
        ridge = self.reg * (starts.diff() + self.negative_weight * len(fixed))[:, None]
        pairs = csr(starts, columns, fixed.new_zeros(len(columns)), len(fixed))

        def apply(vectors: Tensor, target: float) -> Tensor:
            dots = torch.sparse.sampled_addmm(pairs, vectors, fixed.T, beta=0).values()
            observed = product(starts, columns, dots.sub_(target) if target else dots, fixed)
            return observed.addmm_(vectors, gram).addcmul_(ridge, vectors)

        residual = -apply(own, target=1)
        direction, size = residual.clone(), _row_dots(residual, residual)
        for _ in range(_CG_STEPS):
            image = apply(direction, target=0)
            step = _ratio(size, _row_dots(direction, image))
            own.addcmul_(step, direction)
            residual.addcmul_(step, image, value=-1)
            previous, size = size, _row_dots(residual, residual)
            direction.mul_(_ratio(size, previous)).add_(residual)

    def score(self, users: Tensor) -> Tensor:
        return self.p[users] @ self.q.T

    def score_histories(self, histories: Histories) -> Tensor:
        """A history's vector is the exact solution of its normal equations."""
        lengths, gram = histories.starts.diff(), self._once(self._gram)
        vectors = self.q.new_zeros(len(lengths), self.dim)
        order = lengths.argsort()
        order = order[lengths[order] > 0]
        budget = tile_rows(self.dim, self.device)
        for part in parts_of(lengths[order] + self.dim, budget):
            rows = order[part]
            places = torch.arange(int(lengths[rows[-1]]), device=self.device)
            entries = (histories.starts[rows, None] + places).clamp(max=len(histories.items) - 1)
            own = self.q[histories.items[entries]] * (places < lengths[rows, None])[..., None]
            system = torch.baddbmm(gram, own.mT, own)  # [rows, dim, dim]
            ridge = self.reg * (lengths[rows] + self.negative_weight * len(self.q))
            # With reg=0 the system may be singular.
            system.diagonal(dim1=1, dim2=2).add_(ridge.clamp(min=1e-6)[:, None])
            vectors[rows] = torch.linalg.solve(system, own.sum(1))
        return vectors @ self.q.T

    def _gram(self) -> Tensor:
        return self.negative_weight * self.q.T @ self.q


def _row_dots(a: Tensor, b: Tensor) -> Tensor:
    return (a * b).sum(1, keepdim=True)


def _ratio(top: Tensor, bottom: Tensor) -> Tensor:
    """Zero for a row that has converged."""
    return torch.where(bottom > 1e-30, top / bottom, 0)
