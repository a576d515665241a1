"""Beside the test of the order: an interval for SRC, and a test of whether the gaps change."""

import numpy as np
from scipy.linalg import eigh
from scipy.special import fdtrc

from recbench.consistency.names import ALPHA
from recbench.consistency.stats.agreement import rank_together, src
from recbench.consistency.stats.standings import Standings

_ANGLES = 200  # tried at a time, and then again around the best of them


def src_interval(a: Standings, b: Standings, order_changes: bool) -> tuple[float, float]:
    """Of the SRC of the true means. NaN unless every two of the models can be tested.

    Noise pulls an SRC towards 0, in the observed means and again in draws around them. So the
    interval reaches as far each way as the draws do in either, and reaches 1 unless the order was
    shown to change.
    """
    if _shared_models(a, b) is None:
        return np.nan, np.nan
    observed = float(src(*rank_together(a.means, b.means)))
    drawn = src(*rank_together(a.means + a.draw_luck(0), b.means + b.draw_luck(1)))
    reach = float(np.abs(np.quantile(drawn, [ALPHA / 2, 1 - ALPHA / 2]) - observed).max())
    low, high = np.clip([observed - reach, observed + reach], -1, 1).tolist()
    return low, high if order_changes else 1.0


def gaps_change(a: Standings, b: Standings) -> float:
    """The p-value of "one side's gaps are the other's times a factor". It needs three models."""
    if (both := _shared_models(a, b)) is None or (count := int(both.sum())) < 3:
        return np.nan
    (x, of_x), (y, of_y) = _steps(a, both), _steps(b, both)
    # In this basis both covariances are diagonal, and their diagonals add up to one.
    share, basis = eigh(of_x, of_x + of_y)
    x, y, ends = x @ basis, y @ basis, (0.0, np.pi / 2)
    for _ in range(3):
        angles = np.linspace(*ends, _ANGLES)
        cos, sin = np.cos(angles)[:, None], np.sin(angles)[:, None]
        misfit = ((y * cos - x * sin) ** 2 / ((1 - share) * cos**2 + share * sin**2)).sum(axis=1)
        best = int(misfit.argmin())
        ends = angles[max(best - 1, 0)], angles[min(best + 1, _ANGLES - 1)]
    pairs = np.triu(np.outer(both, both), 1)
    freedom = min(np.median(side.freedom[pairs]) for side in (a, b))
    return float(fdtrc(count - 2, freedom, misfit[best] / (count - 2)))


def _shared_models(a: Standings, b: Standings) -> np.ndarray | None:
    both = ~np.isnan(a.means + b.means)
    leads = (a.leads + b.leads)[np.triu(np.outer(both, both), 1)]
    return both if len(leads) and not np.isnan(leads).any() else None


def _steps(side: Standings, both: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The differences of successive models, and their covariance, scaled to a trace of 1."""
    steps = np.diff(np.eye(both.sum()), axis=0)
    covariance = steps @ side.covariance[both][:, both] @ steps.T
    trace = max(covariance.trace(), 1e-22)
    ridge = 1e-9 * np.eye(len(steps))  # a model may be another's copy
    return steps @ side.means[both] / np.sqrt(trace), covariance / trace + ridge
