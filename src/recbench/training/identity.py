"""The settings that make two fits the same. No torch, so that a sweep can group its cells."""

from typing import Any

from recbench.models.settings import ModelSettings
from recbench.training.settings import TrainerSettings


def fit_identity(model: ModelSettings, trainer: TrainerSettings, seed: int) -> dict[str, Any]:
    """On one split and with the same code, equal identities give equal fits."""
    return {"model": [model.target, model.params], "stopping": trainer.stopping_rule, "seed": seed}
