"""The `trainer` keys and the `search` config group. No torch, so a typo is answered at once."""

import math
import re
from typing import Annotated, Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from recbench.errors import RecbenchError
from recbench.metric import monitored
from recbench.models.formulas import Sizes
from recbench.settings import Settings

_ONE_DEVICE = (
    "a fit uses one device. Choose a GPU with CUDA_VISIBLE_DEVICES, or spread a sweep over "
    "several with hydra/launcher=parallel"
)
_WHOLE_VALIDATION = (
    "validation ranks the catalogue at the end of an epoch. Use trainer.valid_every and "
    "trainer.valid_users to make it cheaper"
)
_FIT_ONLY = "recbench uses the Trainer to fit, and tests the model itself. Leave it out"
# The arguments of Lightning's Trainer that recbench cannot pass on, each with the reason.
_UNSUPPORTED = {
    "barebones": "early stopping and history.csv need Lightning's logging. Leave it out",
    "enable_autolog_hparams": "the hyperparameters are always in result.json. Leave it out",
    "enable_checkpointing": (
        "a running fit is saved in the cache. Use trainer.checkpoint_seconds or cache=false, "
        "or add a ModelCheckpoint to trainer.callbacks"
    ),
    "inference_mode": _FIT_ONLY,
    "limit_predict_batches": _FIT_ONLY,
    "limit_test_batches": _FIT_ONLY,
    "limit_val_batches": _WHOLE_VALIDATION,
    "logger": "the logger is a config group. Use logger=wandb or logger=none",
    "model_registry": _FIT_ONLY,
    "overfit_batches": "every epoch draws new batches. Use trainer.limit_train_batches",
    "plugins": "recbench sets the Trainer's plug-ins. Use trainer.precision or trainer.callbacks",
    "reload_dataloaders_every_n_epochs": "every epoch draws new batches already. Leave it out",
    "sync_batchnorm": _ONE_DEVICE,
    "use_distributed_sampler": _ONE_DEVICE,
    "val_check_interval": _WHOLE_VALIDATION,
}
_SINGLE_DEVICE: dict[str, tuple[Any, ...]] = {
    "devices": (1, "auto", [0]),
    "num_nodes": (1,),
    "strategy": ("auto",),
}
_PRECISIONS = {"32": "32-true", "16": "16-mixed", "bf16": "bf16-mixed"}  # Lightning's short forms

_ALWAYS_STATED = ("max_epochs", "patience", "valid_every", "valid_users")
# Lightning's arguments, which are passed on under their own names.
_CHANGE_RESULTS = (
    *("precision", "gradient_clip_val", "gradient_clip_algorithm", "accumulate_grad_batches"),
    *("min_epochs", "min_steps", "max_steps", "max_time", "limit_train_batches", "fast_dev_run"),
    *("deterministic", "benchmark"),
)
_ONLY_OBSERVE = (
    *("log_every_n_steps", "num_sanity_val_steps", "detect_anomaly"),
    *("enable_progress_bar", "enable_model_summary"),
)
# A replayed step runs none of the Python in which Lightning does these.
_NEED_PLAIN_STEPS = (
    *("precision", "gradient_clip_val", "accumulate_grad_batches"),
    *("deterministic", "detect_anomaly", "callbacks"),
)

# Ranking this many items for a user takes about as long as learning from one row.
_ITEMS_PER_ROW = 15

_Count = Annotated[int, Field(ge=1, strict=True)]


def unsupported(key: str) -> RecbenchError | None:
    """The refusal of a dotted key that Lightning knows and recbench cannot pass on."""
    group, _, name = key.partition(".")
    if group == "trainer" and name in _UNSUPPORTED:
        return RecbenchError(f"{key} is not supported: {_UNSUPPORTED[name]}.")
    return None


class TrainerSettings(Settings):
    max_epochs: int = Field(default=500, ge=1)
    patience: int = Field(default=20, ge=1)
    valid_every: Annotated[int, Field(ge=1)] | Literal["auto"] = "auto"
    valid_users: int | None = Field(default=20_000, ge=1)
    monitor: str = "ndcg@10"
    accelerator: Literal["auto", "cpu", "gpu", "cuda"] = "auto"
    checkpoint_seconds: float = Field(default=120, ge=0)
    replay: Literal["auto", False] = "auto"

    precision: Literal["32-true", "bf16-mixed", "16-mixed"] = "32-true"
    gradient_clip_val: float | None = Field(default=None, ge=0)
    gradient_clip_algorithm: Literal["norm", "value"] = "norm"
    accumulate_grad_batches: _Count = 1
    min_epochs: int | None = Field(default=None, ge=0)
    min_steps: int | None = Field(default=None, ge=0)
    max_steps: _Count | Literal[-1] = -1
    max_time: str | None = None
    limit_train_batches: _Count | Annotated[float, Field(gt=0, le=1)] | None = None
    fast_dev_run: bool | _Count = False
    deterministic: bool | Literal["warn"] = False
    benchmark: bool = False
    callbacks: tuple[dict[str, Any], ...] = ()  # each has a _target_, for hydra.utils.instantiate
    log_every_n_steps: _Count = 50
    num_sanity_val_steps: int = Field(default=0, ge=-1)
    detect_anomaly: bool = False
    profiler: Literal["simple", "advanced", "pytorch"] | None = None
    enable_progress_bar: bool = False
    enable_model_summary: bool = False
    default_root_dir: str | None = None

    @property
    def stopping_rule(self) -> dict[str, Any]:
        """The keys that change a fit's result. All but four are left out at their defaults."""
        keys = [*_ALWAYS_STATED, *self._changed("monitor", *_CHANGE_RESULTS)]
        rule = {key: getattr(self, key) for key in keys}
        if self.callbacks:  # any of them may change the weights, or stop the fit
            rule["callbacks"] = "+".join(map(_as_call, self.callbacks))
        return rule

    @property
    def lightning_arguments(self) -> dict[str, Any]:
        """What reaches the Trainer as it is."""
        keys = ["max_epochs", *self._changed(*_CHANGE_RESULTS), *_ONLY_OBSERVE]
        return {key: getattr(self, key) for key in keys}

    @property
    def against_replay(self) -> list[str]:
        """The keys whose values rule it out."""
        return self._changed(*_NEED_PLAIN_STEPS)

    def with_numbers(self, sizes: Sizes) -> Self:
        """`valid_every=auto` leaves most of the time to training, but lets stopping look often."""
        if self.valid_every != "auto":
            return self
        scores = min(sizes.users, self.valid_users or sizes.users) * sizes.items
        wanted = math.ceil(scores / (_ITEMS_PER_ROW * max(1, sizes.rows)))
        every = max(1, min(wanted, 5, self.patience // 4, self.max_epochs // 10))
        return self.model_copy(update={"valid_every": every})

    def _changed(self, *keys: str) -> list[str]:
        fields = type(self).model_fields
        return [key for key in keys if getattr(self, key) != fields[key].default]

    @model_validator(mode="before")
    @classmethod
    def _translate_lightning_keys(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        for key in given:
            if refusal := unsupported(f"trainer.{key}"):
                raise refusal
        values = dict(given)
        for key, allowed in _SINGLE_DEVICE.items():
            if (value := values.pop(key, allowed[0])) not in allowed:
                raise RecbenchError(f"trainer.{key}={value} is not supported: {_ONE_DEVICE}.")
        if (every := values.pop("check_val_every_n_epoch", None)) is not None:
            values["valid_every"] = every
        return values

    @field_validator("monitor")
    @classmethod
    def _check_monitor(cls, monitor: str) -> str:
        if not re.fullmatch(rf"({'|'.join(monitored())})@[1-9][0-9]{{0,8}}", monitor):
            raise ValueError(f"it should be one of {', '.join(monitored())}, as in recall@20")
        return monitor

    @field_validator("precision", mode="before")
    @classmethod
    def _spell_out_precision(cls, precision: Any) -> Any:
        return _PRECISIONS.get(str(precision), precision)

    @field_validator("gradient_clip_val")
    @classmethod
    def _zero_means_no_clipping(cls, value: float | None) -> float | None:
        return value or None

    @field_validator("limit_train_batches")
    @classmethod
    def _a_whole_share_means_no_limit(cls, limit: float | None) -> float | None:
        return None if isinstance(limit, float) and limit == 1 else limit

    @field_validator("max_time", mode="before")
    @classmethod
    def _check_time(cls, time: Any) -> Any:
        if time is not None and not re.fullmatch(r"\d+:\d\d:\d\d:\d\d", str(time)):
            raise ValueError("it should read DD:HH:MM:SS, as in 00:01:30:00")
        return time

    @field_validator("callbacks", mode="before")
    @classmethod
    def _list_callbacks(cls, given: Any) -> Any:
        """Takes a list, one callback, or callbacks by name, where null removes one."""
        if isinstance(given, dict):
            given = [given] if "_target_" in given else list(given.values())
        listed = given if isinstance(given, list | tuple) else [given]
        found = [callback for callback in listed if callback is not None]
        if not all(isinstance(one, dict) and isinstance(one.get("_target_"), str) for one in found):
            raise RecbenchError(
                "Each of trainer.callbacks needs a _target_, its class's import path, as in "
                "'trainer.callbacks=[{_target_:pytorch_lightning.callbacks.LearningRateMonitor}]'."
            )
        return found


def _as_call(callback: dict[str, Any]) -> str:
    """
    >>> _as_call({"_target_": "pytorch_lightning.callbacks.Timer", "interval": "epoch"})
    'Timer(interval=epoch)'
    """
    name = callback["_target_"].removeprefix("pytorch_lightning.callbacks.")
    arguments = [f"{key}={callback[key]}" for key in sorted(callback) if key != "_target_"]
    return f"{name}({' '.join(arguments)})" if arguments else str(name)


class SearchSettings(Settings):
    name: Literal["none", "race", "grid", "sequential", "tpe"]
    trials: int | None = Field(default=None, ge=1)
    patience: int | None = Field(default=None, ge=1)
    prune: bool | None = None

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.name in ("race", "tpe") and self.trials is None:
            raise RecbenchError(
                f"search={self.name} needs a budget. Set search.trials, to 20 for instance."
            )
        if self.patience is not None and self.name != "sequential":
            raise RecbenchError(f"search={self.name} has no search.patience. Only sequential does.")
        if self.prune is not None and self.name not in ("race", "tpe"):
            raise RecbenchError(f"search={self.name} has no search.prune. Only race and tpe do.")
        return self
