"""From a model's settings to its class and an instance."""

import copy
import inspect
from collections.abc import Callable
from functools import partial
from typing import Any

import torch
from hydra.errors import InstantiationException
from hydra.utils import instantiate

from recbench.errors import RecbenchError
from recbench.models.bases.base import ClosedFormModel, GradientModel, Recommender
from recbench.models.bases.estimator import Estimator
from recbench.models.interactions import Interactions
from recbench.models.settings import ModelSettings
from recbench.plugins.targets import locate, target_digest


def model_code(model: ModelSettings) -> Any:
    """What its `_target_` names."""
    return locate(model.target, f"model {model.name}")


def model_digest(model: ModelSettings) -> str | None:
    return target_digest(model.target, f"model {model.name}")


def model_class(model: ModelSettings) -> type[Recommender]:
    found, where = model_code(model), f"_target_: {model.target} of model {model.name}"
    if inspect.isclass(found) and issubclass(found, GradientModel | ClosedFormModel):
        missing = sorted(found.__abstractmethods__)
        if found.score is Recommender.score and not found.reads_histories():
            missing.insert(0, "score")
        if missing:
            raise RecbenchError(f"{where} must define {' and '.join(missing)}.")
        return found
    if hasattr(found, "fit") or inspect.isroutine(found) or isinstance(found, partial):
        return Estimator
    raise RecbenchError(
        f"{where} must subclass PairwiseModel, FactorModel, RowwiseModel, SequenceModel or "
        "ClosedFormModel from recbench.models, or be an estimator with a method fit(matrix)."
    )


def reads_order(model: ModelSettings) -> bool:
    return model_class(model).reads_order


def check_model(model: ModelSettings) -> None:
    """Refuse a class that cannot be imported, or that does not take its YAML file's keys."""
    if model_class(model) is Estimator:
        _estimator_maker(model, model.params, seed=0)
        return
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


def build(
    model: ModelSettings, train: Interactions, device: torch.device, seed: int = 0
) -> Recommender:
    """A new, unfitted instance. Its weights are drawn on the CPU, the same for any device."""
    cls, params = model_class(model), model.params
    if model.recursive and not model.built_in:
        params = {key: _built(value, f"model.{key}") for key, value in params.items()}
    if cls is Estimator:
        return Estimator(train, _estimator_maker(model, params, seed)).to(device)
    try:
        return cls(train, **params).to(device)
    except TypeError as error:
        if "__init__() missing" not in str(error):
            raise
        raise RecbenchError(f"{error}. Give that in the YAML file of {model.name}.") from error


def _built(value: Any, key: str) -> Any:
    """With an object in place of each config that has a `_target_`."""
    if isinstance(value, list):
        return [_built(item, key) for item in value]
    if not isinstance(value, dict):
        return value
    if "_target_" not in value:
        return {name: _built(item, f"{key}.{name}") for name, item in value.items()}
    try:
        return instantiate(value, _convert_="all")
    except InstantiationException as error:
        cause = error.__cause__ or error
        reason = " ".join(str(cause.__cause__ or cause).split()).rstrip(".")
        raise RecbenchError(f"{key} ({value['_target_']}) cannot be built: {reason}.") from error


def _estimator_maker(model: ModelSettings, params: dict[str, Any], seed: int) -> Callable[[], Any]:
    found = model_code(model)
    if hasattr(found, "fit") and not inspect.isclass(found):
        if params:
            raise RecbenchError(
                f"{model.name} is an estimator that is built already, so it takes no "
                f"{', '.join(params)}. Give its class, or a function that builds it."
            )
        return partial(_seeded_copy, found, seed)
    signature = inspect.signature(found)
    free = [p for name, p in signature.parameters.items() if name not in params]
    named = [p.name for p in free if p.name in ("seed", "random_state")]
    needed = [p.name for p in free[:1] if p.default is p.empty and _is_seed(p.name)]
    seeding = dict.fromkeys((named or needed)[:1], seed)
    try:
        signature.bind(**seeding, **params)
    except TypeError as error:
        raise RecbenchError(
            f"{model.name} cannot be built from {', '.join([*seeding, *params]) or 'no values'} "
            f"({error}). Change its values, or the signature of {model.target}."
        ) from None
    return partial(found, **seeding, **params)


def _is_seed(name: str) -> bool:
    """A function may well lack another value than the seed, which must not take its place."""
    return name in ("s", "_") or "seed" in name


def _seeded_copy(estimator: Any, seed: int) -> Any:
    fresh = copy.deepcopy(estimator)
    if getattr(fresh, "random_state", seed) is None:
        fresh.random_state = seed
    return fresh
