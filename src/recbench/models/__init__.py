"""The recommenders: a thin base per family, and a file per model.

The names below are what a plug-in model builds on. They load on first use, because the
settings in this package must be readable without torch.
"""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from recbench.models.bases.base import ClosedFormModel, GradientModel
    from recbench.models.bases.graph import GraphModel
    from recbench.models.bases.masked import MaskedSequenceModel
    from recbench.models.bases.pairwise import FactorModel, PairwiseModel
    from recbench.models.bases.rowwise import RowwiseModel
    from recbench.models.bases.sequence import SequenceModel
    from recbench.models.interactions import Histories, Interactions
    from recbench.models.tables import ItemTable, UserTable

__all__ = [
    "ClosedFormModel",
    "FactorModel",
    "GradientModel",
    "GraphModel",
    "Histories",
    "Interactions",
    "ItemTable",
    "MaskedSequenceModel",
    "PairwiseModel",
    "RowwiseModel",
    "SequenceModel",
    "UserTable",
]


def __getattr__(name: str) -> Any:
    if name in __all__:
        bases = "base", "pairwise", "rowwise", "sequence", "masked", "graph"
        for file in ("interactions", "tables", *(f"bases.{base}" for base in bases)):
            if found := getattr(importlib.import_module(f"{__name__}.{file}"), name, None):
                return found
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
