"""The leading eigenvectors of a large matrix that is known only by its products."""

import math
from collections.abc import Callable

import torch
from torch import Tensor

from recbench.progress import Pace

_TOLERANCE = 2e-5  # of |A v - lambda v|, a little above float32's rounding
_MOST_ROUNDS = 50
_MOST_GAIN = 1e4  # of the first direction over the last in one round, which float32 must hold


def leading_eigenvectors(
    times: Callable[[Tensor], Tensor], n: int, count: int, device: torch.device
) -> Tensor:
    """[n, count], of a symmetric matrix whose eigenvalues lie in [0, 1].

    Subspace iteration with Chebyshev filters (Zhou and Saad, 2007). `torch.svd_lowrank` needs
    hundreds of products where the spectrum is as flat as a sparse graph's.
    """
    generator = torch.Generator(device).manual_seed(0)  # so that no seed changes the result
    width, pace = min(n, count + max(16, count // 2)), Pace("finding singular vectors")
    basis = torch.randn(n, width, generator=generator, device=device)
    for _ in range(_MOST_ROUNDS):
        basis = torch.linalg.qr(basis).Q
        image = times(basis)
        values, rotation = (part.flip(-1).float() for part in _eigh(basis.T @ image))
        basis, image = basis @ rotation, image @ rotation
        error = float((image - basis * values)[:, :count].norm(dim=0).max())
        if error < _TOLERANCE or width == n:
            break
        pace.reached(math.log(error) / math.log(_TOLERANCE))
        basis = _filtered(times, basis, image, max(float(values[-1]), 1 / _MOST_GAIN))
    return basis[:, :count].contiguous()


def _eigh(matrix: Tensor) -> tuple[Tensor, Tensor]:
    return torch.linalg.eigh(matrix.double())


def _filtered(
    times: Callable[[Tensor], Tensor], basis: Tensor, image: Tensor, bound: float
) -> Tensor:
    """Damp the eigenvalues in [0, bound], and raise the others. `image` is `times(basis)`."""
    degree = math.acosh(_MOST_GAIN) / math.acosh(2 / min(bound, 0.95) - 1)
    previous, current = basis, image * (2 / bound) - basis
    for _ in range(int(degree) - 1):
        following = times(current).mul_(4 / bound).sub_(current, alpha=2).sub_(previous)
        previous, current = current, following
    return current
