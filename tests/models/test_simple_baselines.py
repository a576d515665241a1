"""UserKNN, SLIM, ChebyCF and the content models, against dense and plain versions."""

import numpy as np
import pytest
import torch
from scipy.interpolate import lagrange
from sklearn.linear_model import ElasticNet

from tests.models import cases

pytestmark = pytest.mark.usefixtures("both_branches")
SPLIT = cases.ragged(n_users=30)
X = cases.dense(SPLIT).numpy()
F = np.hstack([np.eye(2)[np.arange(70) % 2], SPLIT.features.values])


def check(name, expected, atol=1e-4, **params):
    found = cases.scores(cases.fitted(cases.settings(name, **params), SPLIT).model)
    torch.testing.assert_close(found.double(), torch.tensor(expected), atol=atol, rtol=0)


def nearest(rows, k):
    """Each row's cosines with its k nearest others. Of equal ones, the first are taken."""
    norms = np.linalg.norm(rows, axis=1).clip(min=1e-9)
    cosines, kept = rows @ rows.T / np.outer(norms, norms), np.zeros((len(rows),) * 2)
    for row, own in enumerate(cosines):
        others = sorted(set(range(len(rows))) - {row}, key=lambda at, own=own: -round(own[at], 7))
        kept[row, others[:k]] = own[others[:k]]
    return kept


@pytest.mark.parametrize("k", [1, 4, 100])
def test_userknn(k):
    check("userknn", nearest(X, k) @ X, k=k)


@pytest.mark.parametrize("k", [3, 60, None])
def test_contentknn(k):
    check("contentknn", X @ nearest(F, k), k=k)


def test_cease_is_ease_with_a_user_for_each_feature():
    users = np.vstack([X, 3**0.5 * F.T])
    inverse = np.linalg.inv(users.T @ users + 5 * np.eye(70))
    check("cease", X @ (np.eye(70) - inverse / inverse.diagonal()), reg=5, feature_weight=3)


@pytest.mark.parametrize("k", [4, 70])
def test_slim_is_scikit_learns_elastic_net_for_each_item(k):
    reg, l1, weights = 6, 0.4, np.zeros((70, 70))
    net = ElasticNet((reg + l1) / 30, l1_ratio=l1 / (reg + l1), positive=True, tol=1e-10)
    for item in np.flatnonzero(X.any(0)):
        others = X * (np.arange(70) != item)
        own = net.set_params(fit_intercept=False).fit(others, X[:, item]).coef_
        weights[:, item] = own * (own >= np.sort(own)[-k])
    check("slim", X @ weights, 1e-3, reg=reg, l1=l1, k=k, steps=300)


@pytest.mark.parametrize("order", [1, 5, 8])
def test_chebycf(order):
    users, items = (X.sum(axis).clip(min=1) for axis in (1, 0))
    normalised = X / np.sqrt(np.outer(users, items))
    values, vectors = np.linalg.eigh(normalised.T @ normalised)
    places = np.arange(order + 1)
    extrema = -np.cos(places * np.pi / order)
    curve = lagrange(
        -np.cos((places + 0.5) * np.pi / (order + 1)),
        0.5 - np.sign(extrema) * np.abs(extrema) ** 1.5 / 2,
    )
    gains = curve(1 - 2 * values) + 0.2 * (np.arange(70) >= 70 - 6)
    expected = (X / items**0.4) @ (vectors * gains) @ vectors.T * items**0.4
    check("chebycf", expected, dim=6, order=order, flatness=1.5, alpha=0.2, beta=0.4)
