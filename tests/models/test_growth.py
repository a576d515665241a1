"""What a model allocates follows its data, and not the square of the catalogue or of a history."""

import numpy as np
import pytest
import torch
from torch.utils._python_dispatch import TorchDispatchMode

from tests.models import cases


class Allocated(TorchDispatchMode):
    """Counts the values in the results of all operations, views aside."""

    values = 0

    def __torch_dispatch__(self, op, types, args=(), kwargs=None):
        result = op(*args, **(kwargs or {}))
        if isinstance(result, torch.Tensor) and not op.is_view:
            self.values += result.numel()
        return result


def uniform_split(n_items, lengths):
    rng = np.random.default_rng(0)
    rows = [rng.choice(n_items, length, replace=False) for length in lengths]
    return cases.split_of(len(rows), n_items, [(u, i) for u, row in enumerate(rows) for i in row])


@pytest.mark.parametrize("name", ["itemknn", "rp3beta"])
def test_neighbours_cost_about_the_same_on_ten_times_the_catalogue(name):
    values = []
    for n_items in (2_000, 20_000):
        model = cases.unfitted(cases.settings(name), uniform_split(n_items, [30] * 200))
        with Allocated() as allocated:
            model.solve()
        values.append(allocated.values)
    assert values[1] < 2 * values[0]


@pytest.mark.parametrize("pairs_per_cell", [0, 10**9], ids=["by target", "by user"])
def test_a_nais_step_keeps_no_more_than_its_budget_for_a_long_history(pairs_per_cell, monkeypatch):
    def kept_for_the_gradient(budget):
        monkeypatch.setattr("recbench.models.nais.step_floats", lambda _: budget)
        model = cases.unfitted(cases.small("nais", batch_size=500), uniform_split(1000, [900, 5]))
        sizes = []
        with torch.autograd.graph.saved_tensors_hooks(lambda x: sizes.append(x.numel()), id):
            model.training_step(next(model.batches()), 0)
        return sum(sizes)

    monkeypatch.setattr("recbench.models.nais._PAIRS_PER_CELL", pairs_per_cell)
    assert kept_for_the_gradient(10**6) < 10**6 < kept_for_the_gradient(10**9)


def test_nais_keeps_no_table_of_item_pairs_that_one_user_alone_would_read():
    model = cases.unfitted(cases.small("nais"), uniform_split(5000, [4500] + [5] * 300))
    assert model._whole_table() is None
