"""Which fits replay their steps. On a GPU, one that does not says why, once."""

from pytorch_lightning import Callback, LightningModule, Trainer

from recbench.devices import tell
from recbench.models.bases.base import GradientModel
from recbench.models.kernels import backend
from recbench.notes import Note
from recbench.training.settings import TrainerSettings

# Lightning calls these within a step. A replayed step would skip them, or give them no gradients.
_STEP_HOOKS = (
    *("on_before_zero_grad", "optimizer_zero_grad", "on_before_backward", "backward"),
    *("on_after_backward", "on_before_optimizer_step", "configure_gradient_clipping"),
    "optimizer_step",
)


def tries_replay(model: GradientModel, settings: TrainerSettings) -> bool:
    if not settings.replay or not backend.is_gpu(model.device):
        return False
    name, slower = type(model).__name__, "which is many times slower on a GPU"
    if keys := settings.against_replay:
        text = f"Under trainer.{keys[0]}, models train without replay, {slower}."
    elif not model.replayable:
        text = (
            f"{name} trains without replay, {slower}. If its step is only tensor operations of "
            "fixed shapes, allow replay with `replayable = True` in its class."
        )
    elif not model.pads_batches:
        text = (
            f"{name} trains without replay, {slower}, because a sequential model's own "
            "training_step gets batches of many shapes. Write only encode to have them padded."
        )
    else:
        return True
    tell(Note("plain_steps", text))
    return False


def obstacle(trainer: Trainer) -> str | None:
    """What a replayed step would leave out of Lightning's own."""
    model = trainer.lightning_module
    if len(trainer.optimizers) != 1 or not model.automatic_optimization:
        return "it does not leave one optimizer to Lightning"
    owners = [(model, LightningModule), *((one, Callback) for one in trainer.callbacks)]  # type: ignore[attr-defined]
    for owner, base in owners:
        for hook in _STEP_HOOKS:
            if hasattr(base, hook) and getattr(type(owner), hook) is not getattr(base, hook):
                return f"{type(owner).__name__} defines {hook}"
    return None
