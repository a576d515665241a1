"""What saving and loading share: a model's weights as arrays, and its best unseen items."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor

from recbench.data.cases import Cases
from recbench.data.item_sets import Ints, ItemSets
from recbench.data.part import Part
from recbench.evaluation.blocks import ScoreBlocks, Scorer
from recbench.evaluation.ordering import best
from recbench.models.bases.base import Recommender
from recbench.training.fit_data import FitData
from recbench.training.scoring import sample_scores

_SPARSE = {"coo": torch.sparse_coo, "csr": torch.sparse_csr, "csc": torch.sparse_csc}


def of_users(users: Ints, seen: Part, data: FitData) -> Cases:
    sets = ItemSets.of([seen], users, len(data.user_ids), len(data.item_ids))
    return replace(Cases.of_sets(users, sets), repeats=data.rule.repeats)


def top_items(
    score: Scorer, cases: Cases, n_items: int, k: int, device: torch.device
) -> tuple[np.ndarray, np.ndarray]:
    """[cases, k] items and their scores, best first. Past a list's end, the score is -inf."""
    items, scores = [], []
    for block in ScoreBlocks(cases, n_items, device).scored(score):
        top = best(min(k, n_items), block.scores).long()
        items.append(top.int().cpu())
        scores.append(block.scores.gather(1, top).cpu())
    return torch.cat(items).numpy(), torch.cat(scores).numpy()


def best_sample_scores(model: Recommender) -> list[list[float]]:
    scores = sample_scores(model).float()
    return scores.topk(min(5, scores.shape[1])).values.tolist()


def to_arrays(weights: Mapping[str, Tensor]) -> dict[str, np.ndarray]:
    """A sparse tensor becomes three arrays. Each name starts with its kind."""
    arrays = {}
    for name, value in weights.items():
        if not isinstance(value, Tensor):  # extra state, which only a pickle could hold
            continue
        value = value.detach().cpu()
        value = value.float() if value.dtype == torch.bfloat16 else value
        if kind := next((kind for kind, layout in _SPARSE.items() if layout == value.layout), None):
            entries = value.to_sparse_coo().coalesce()
            arrays[f"{kind}:{name}"] = entries.values().numpy()
            arrays[f"indices:{name}"] = entries.indices().numpy()
            arrays[f"shape:{name}"] = np.array(value.shape)
        else:
            arrays[f"dense:{name}"] = value.numpy()
    return arrays


def to_weights(arrays: Mapping[str, np.ndarray]) -> dict[str, Tensor]:
    weights = {}
    for key, array in arrays.items():
        kind, _, name = key.partition(":")
        if kind == "dense":
            weights[name] = torch.from_numpy(array)
        elif kind in _SPARSE:
            indices, shape = torch.from_numpy(arrays[f"indices:{name}"]), arrays[f"shape:{name}"]
            entries = torch.sparse_coo_tensor(
                indices, torch.from_numpy(array), shape.tolist(), check_invariants=True
            )
            weights[name] = entries.coalesce().to_sparse(layout=_SPARSE[kind])
    return weights
