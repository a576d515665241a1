"""The callbacks that a user lists under `trainer.callbacks`."""

from typing import Any

from hydra.errors import InstantiationException
from hydra.utils import instantiate
from pytorch_lightning import Callback

from recbench.errors import RecbenchError
from recbench.plugins.targets import importing
from recbench.training.settings import TrainerSettings


def user_callbacks(settings: TrainerSettings) -> list[Callback]:
    """New instances, since a callback keeps the state of one fit."""
    return [_build(config) for config in settings.callbacks]


def _build(config: dict[str, Any]) -> Callback:
    where = f"_target_: {config['_target_']} of trainer.callbacks"
    try:
        with importing(str(config["_target_"])):
            callback = instantiate(config, _convert_="all")
    except InstantiationException as error:
        cause = error.__cause__ or error
        if isinstance(cause, ImportError):
            raise RecbenchError(
                f"{where} cannot be imported: {cause.__cause__ or cause}. Lightning's own are "
                "under pytorch_lightning.callbacks. Put a file of yours in the --config-dir folder."
            ) from error
        reason = str(cause).rstrip(".")
        raise RecbenchError(f"{where} cannot be built: {reason}. Check its keys.") from error
    if not isinstance(callback, Callback):
        raise RecbenchError(f"{where} must subclass pytorch_lightning.Callback.")
    return callback
