"""The device that a fit runs on, and the state of the process while it runs."""

import hashlib
import logging
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

import torch
from pytorch_lightning.utilities.warnings import PossibleUserWarning

from recbench.devices import announce, slurm_holds_gpu
from recbench.errors import OutOfMemoryError, RecbenchError
from recbench.heap import keep_freed_memory
from recbench.seeding import globals_restored, seed_globals
from recbench.training.gpu_faults import has_usable_gpu, why_unusable

# What the CPU's allocator, CUDA, and libraries such as cuBLAS say when they have none.
_NO_MEMORY = ("can't allocate memory", "out of memory", "_ALLOC_FAILED")
# The loggers of Lightning's tips and lists of devices. A profiler's report still gets through.
_ANNOUNCERS = (
    "lightning_fabric",
    "pytorch_lightning.accelerators",
    "pytorch_lightning.utilities",
)
_LIGHTNING = "pytorch_lightning|lightning_fabric"
# Its warnings of what recbench does on purpose, about which a user can do nothing.
_OUR_CHOICES = (
    "GPU available but not used|You defined a `validation_step` but|.*'16-mixed'.* on CPU"
    "|Checkpoint directory .* exists|You're resuming from a checkpoint"
)


def share_gpu(workers: int) -> None:
    """Keep this process to its share of a card that `workers` processes use."""
    if workers > 1 and torch.cuda.is_available():
        # The rest is for each process's CUDA context, which torch does not count.
        torch.cuda.set_per_process_memory_fraction(0.85 / workers, 0)


def has_whole_gpu() -> bool:
    """A job that has only a share of a card is run again alone, if that share is too small."""
    return has_usable_gpu() and torch.cuda.get_per_process_memory_fraction(0) == 1


def outgrew_its_share(error: Exception) -> bool:
    """Such an error must end the job, so that its result does not depend on the other workers."""
    is_full = isinstance(error, OutOfMemoryError | torch.OutOfMemoryError)
    return is_full and has_usable_gpu() and not has_whole_gpu()


def pick_device(accelerator: str) -> torch.device:
    """One job, one device: the first visible GPU, or else the CPU. The terminal is told which."""
    if accelerator != "cpu" and has_usable_gpu():
        announce(torch.cuda.get_device_name(0))
        return torch.device("cuda", 0)
    fault = None if accelerator == "cpu" else why_unusable()
    if fault and slurm_holds_gpu():
        raise RecbenchError(
            f"This Slurm job holds a GPU that it cannot use. {fault} To run on the CPU, ask for "
            "no GPU, as with hydra.launcher.gpus_per_node=0, or add trainer.accelerator=cpu."
        )
    if accelerator in ("auto", "cpu"):
        announce("CPU", fault)
        return torch.device("cpu")
    fix = fault or "Use trainer.accelerator=auto, or install a CUDA build of torch."
    raise RecbenchError(
        f"trainer.accelerator={accelerator}, but torch finds no CUDA GPU that it can use. {fix}"
    )


def real_precision(precision: str, device: torch.device) -> str:
    """The precision of the training steps. On a CPU, Lightning takes bfloat16 for float16."""
    return "bf16-mixed" if (precision, device.type) == ("16-mixed", "cpu") else precision


def seed_stage(seed: int, stage: int) -> None:
    """Seed the initialisation (stage 0) or an epoch, so that a resumed fit draws the same."""
    digest = hashlib.sha256(f"{seed}/{stage}".encode()).digest()
    value = int.from_bytes(digest[:7])
    seed_globals(value)
    torch.default_generator.manual_seed(value)
    if torch.cuda.is_initialized():
        torch.cuda.manual_seed(value)


@contextmanager
def isolated(device: torch.device) -> Iterator[None]:
    """Run a fit quietly, and give the caller's random state back afterwards.

    Dropout and initialisers take no generator, so the fit borrows torch's own.
    """
    keep_freed_memory()
    levels = {logger: logger.level for logger in map(logging.getLogger, _ANNOUNCERS)}
    for logger in levels:
        logger.setLevel(logging.ERROR)
    # Adam's moments for rarely seen rows decay into denormals, which are many times slower.
    torch.set_flush_denormal(True)
    try:
        gpus = [device] if device.type == "cuda" else []
        with (
            warnings.catch_warnings(),
            torch.random.fork_rng(gpus),
            globals_restored(),
            _torch_flags_restored(),
        ):
            for category in (PossibleUserWarning, DeprecationWarning, FutureWarning):
                warnings.filterwarnings("ignore", category=category, module=_LIGHTNING)
            warnings.filterwarnings("ignore", _OUR_CHOICES, module=_LIGHTNING)
            yield
    finally:
        torch.set_flush_denormal(False)
        for logger, level in levels.items():
            logger.setLevel(level)


@contextmanager
def _torch_flags_restored() -> Iterator[None]:
    """The Trainer sets `deterministic` and `benchmark` for the process, and so for later jobs."""
    mode, benchmark = torch.get_deterministic_debug_mode(), torch.backends.cudnn.benchmark
    try:
        yield
    finally:
        torch.set_deterministic_debug_mode(mode)
        torch.backends.cudnn.benchmark = benchmark


@contextmanager
def memory_faults_explained() -> Iterator[None]:
    """Turn an allocator's failure into a refusal."""
    try:
        yield
    except (MemoryError, RuntimeError) as error:
        full = isinstance(error, MemoryError | torch.OutOfMemoryError)
        if not full and not any(words in str(error) for words in _NO_MEMORY):
            raise
        raise OutOfMemoryError(
            "Too little memory for this model on this data. Lower model.batch_size or the "
            "model's sizes, use a stronger filter, or run fewer jobs at once."
        ) from error
