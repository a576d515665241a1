"""Estimates of a held-out item's full rank from its rank among sampled negatives.

A held-out item has a other held-out items and b drawn negatives above it, where s distinct
negatives were drawn out of S. B is the true number of negatives above it.
"""

import numpy as np
from scipy import sparse
from scipy.special import gammaln

from recbench.data.item_sets import Ints
from recbench.evaluation.ranks import Floats, Hits, Ranking

EM_STEPS = 50
EXACT_CELLS = 100  # of one value each
CELL_GROWTH = 1.05  # below them, each cell starts this many times as far down as the last
NEGLIGIBLE = 1e-9  # of an observation's best likelihood
CHUNK = 512  # cases at a time, which keeps the work in the CPU's cache


def scaled_ranks(ranking: Ranking, available: Ints) -> Ints:
    """1 + a + floor(b * S / s), the amendment of Zhao et al. (TOIS 2022).

    The paper scales a too, which can give two items one rank.
    """
    rows = ranking.rows
    drawn = ranking.negatives[rows].clip(min=1)  # with none drawn, b is 0
    return 1 + ranking.earlier + ranking.ahead * available[rows] // drawn


def expected_hits(ranking: Ranking, available: Ints, depth: int) -> Hits:
    """Each item at every rank 1 + a + B down to depth, with the posterior chance of that B.

    After Li, Jin and others (AAAI 2021). One distribution of B is fitted to all held-out items.
    """
    rows = ranking.rows
    observed = np.stack([ranking.ahead, ranking.negatives[rows], available[rows]], axis=1)
    edges = _cell_edges(int(available.max()))
    # Items with the same b, s and S are one case.
    draws = np.unique(ranking.negatives * edges[-1] + available, return_inverse=True)[1]
    _, examples, case_of, repeats = np.unique_all(draws[rows] * edges[-1] + ranking.ahead)
    likelihood = _likelihood(observed[examples], edges)
    prior = _fit_prior(likelihood, repeats)

    reached = np.searchsorted(edges[:-1], min(depth, int(edges[-1])))
    entries = likelihood[:, :reached][case_of].tocoo()
    pairs, cells = entries.coords
    chance = entries.data * prior[cells] / (likelihood @ prior)[case_of[pairs]]
    low, high = _possible(observed[pairs], edges[cells], edges[cells + 1])
    earlier = ranking.earlier[pairs]
    ranks = 1 + earlier + (low + high) // 2
    return Hits(ranking.held_out, rows[pairs], ranks, earlier, chance, is_certain=False)


def _cell_edges(most: int) -> Ints:
    """Cell j holds the values of B from edges[j] to edges[j + 1] - 1."""
    edges = list(range(min(EXACT_CELLS, most + 1) + 1))
    while edges[-1] <= most:
        edges.append(min(int(edges[-1] * CELL_GROWTH), most + 1))
    return np.array(edges)


def _possible(cases: Ints, starts: Ints, stops: Ints) -> tuple[Ints, Ints]:
    """The least and greatest B of a cell that can give b: only undrawn negatives add to it."""
    ahead, drawn, available = np.moveaxis(cases, -1, 0)
    return np.maximum(starts, ahead), np.minimum(stops - 1, ahead + available - drawn)


def _likelihood(cases: Ints, edges: Ints) -> sparse.csr_array:
    """[cases, cells]: the hypergeometric P(b | B), up to a factor per case.

    A cell is judged at the middle of its possible values, so that with every negative drawn the
    estimate is the true rank.
    """
    log_factorial = gammaln(np.arange(edges[-1]) + 1.0)

    def log_orders(n: Ints, k: Ints) -> Floats:  # log(n! / (n - k)!)
        return log_factorial.take(n, mode="clip") - log_factorial.take(n - k, mode="clip")

    chunks = []
    for start in range(0, len(cases), CHUNK):
        chunk = cases[start : start + CHUNK, None]
        ahead, drawn, available = np.moveaxis(chunk, -1, 0)
        low, high = _possible(chunk, edges[:-1], edges[1:])
        middle = (low + high) // 2
        logs = log_orders(middle, ahead) + log_orders(available - middle, drawn - ahead)
        logs[high < low] = -np.inf
        values = np.exp(logs - logs.max(1, keepdims=True))
        values[values < NEGLIGIBLE] = 0
        chunks.append(sparse.csr_array(values * (high - low + 1) / np.diff(edges)))
    return sparse.vstack(chunks, format="csr")


def _fit_prior(likelihood: sparse.csr_array, repeats: Ints) -> Floats:
    """EM from equal cells. Stopping after a fixed number of steps keeps the estimate smooth."""
    prior = np.full(likelihood.shape[1], 1 / likelihood.shape[1])
    shares, transposed = repeats / repeats.sum(), likelihood.T
    for _ in range(EM_STEPS):
        prior *= transposed @ (shares / (likelihood @ prior))
    return prior
