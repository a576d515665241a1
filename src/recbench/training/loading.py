"""From a model's settings to its class and an instance."""

import importlib
import importlib.util
import inspect
import sys
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Any

import torch

from recbench.errors import RecbenchError
from recbench.models.base import ClosedFormModel, GradientModel, Recommender
from recbench.models.interactions import Interactions
from recbench.models.sequence import SequenceModel
from recbench.models.settings import ModelSettings
from recbench.training.inputs import watching
from recbench.training.user_files import adopt


def importing(target: str) -> AbstractContextManager[object]:
    """Watch the import of a `_target_` that is the user's, even if its package is installed."""
    package = target.partition(".")[0]
    if package in ("recbench", "pytorch_lightning"):
        return nullcontext()
    if package and package not in sys.modules and (spec := importlib.util.find_spec(package)):
        for place in spec.submodule_search_locations or filter(None, [spec.origin]):
            adopt(Path(place))
    return watching()


def model_class(model: ModelSettings) -> type[Recommender]:
    module, _, name = model.target.rpartition(".")
    where = f"_target_: {model.target} of model {model.name}"
    if not module or module.startswith("."):
        raise RecbenchError(f"{where} must read module.Class.")
    try:
        with importing(model.target):
            found = getattr(importlib.import_module(module), name, None)
    except (ImportError, SyntaxError) as error:
        raise RecbenchError(
            f"{where} cannot be imported: {error}. "
            "Put its file in the --config-dir folder, and install what it imports."
        ) from error
    if found is None:
        raise RecbenchError(f"{where} is not there: {module} defines no {name}.")
    if not (inspect.isclass(found) and issubclass(found, GradientModel | ClosedFormModel)):
        raise RecbenchError(
            f"{where} must subclass PairwiseModel, FactorModel, RowwiseModel, SequenceModel or "
            "ClosedFormModel from recbench.models."
        )
    if missing := sorted(found.__abstractmethods__):
        raise RecbenchError(f"{where} must define {' and '.join(missing)}.")
    return found


def reads_order(model: ModelSettings) -> bool:
    return issubclass(model_class(model), SequenceModel)


def check_model(model: ModelSettings) -> None:
    """Refuse a class that cannot be imported, or that does not take its YAML file's keys."""
    taken: dict[str, Any] = {}
    for cls in model_class(model).__mro__:
        if "__init__" in vars(cls):
            _, _, *parameters = inspect.signature(vars(cls)["__init__"]).parameters.values()
            taken |= {p.name: p for p in parameters if p.kind is not p.VAR_KEYWORD}
            if all(p.kind is not p.VAR_KEYWORD for p in parameters) or cls is Recommender:
                break
    if unknown := sorted(set(model.params) - set(taken)):
        raise RecbenchError(
            f"{model.target} takes no {', '.join(unknown)}. Remove that from the YAML file of "
            f"{model.name}, or add it to __init__, which takes: {', '.join(taken) or 'nothing'}."
        )


def build(model: ModelSettings, train: Interactions, device: torch.device) -> Recommender:
    """A new, unfitted instance. Its weights are drawn on the CPU, the same for any device."""
    cls = model_class(model)
    try:
        return cls(train, **model.params).to(device)
    except TypeError as error:
        if "__init__() missing" not in str(error):
            raise
        raise RecbenchError(f"{error}. Give that in the YAML file of {model.name}.") from error
