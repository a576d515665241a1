"""The train graph as torch-geometric sees it."""

import copy

import pytest
import torch
from torch_geometric.nn import LGConv

from tests.models import cases


@pytest.mark.parametrize("name", ["lightgcn", "ngcf"])
def test_propagate_is_handed_the_real_graph(name):
    split, graphs = cases.ragged(), []
    model = copy.deepcopy(cases.unfitted(cases.small(name), split))
    model.propagation.register_propagate_forward_pre_hook(lambda _, args: graphs.append(args[0]))
    model.factors()
    expected = torch.block_diag(cases.dense(split), cases.dense(split).T).roll(split.n_users, 1)
    assert len(graphs) >= 2
    assert all(torch.equal(graph.to_dense() > 0, expected > 0) for graph in graphs)
    edges = model.interactions.edge_index
    assert sorted(edges.T.tolist()) == expected.nonzero().tolist()


def test_the_fast_product_is_the_stock_layers_and_another_graph_is_honoured():
    model = cases.unfitted(cases.small("lightgcn"), cases.ragged())
    x = torch.randn(84, 3, generator=torch.Generator().manual_seed(0))
    torch.testing.assert_close(model.propagation(x), LGConv()(x, model.interactions.edge_index))
    other = model.propagation.adjacency.to_dense().triu()
    torch.testing.assert_close(model.propagation.propagate(other.to_sparse_csr(), x=x), other @ x)


def test_the_example_on_a_stock_layer_learns(monkeypatch):
    monkeypatch.syspath_prepend(cases.CONFIGS.parents[1] / "examples" / "plugin")
    settings = cases.small("bprmf", lr=0.03).model_copy(update={"target": "sage.SAGE"})
    assert cases.fitted(settings, cases.two_tastes(), max_epochs=15).record.valid > 0.7
