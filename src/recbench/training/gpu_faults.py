"""Why torch cannot use a machine's GPU, and what mends that."""

import torch

from recbench.devices import visible_cards

_BUILDS = "https://pytorch.org/get-started/locally/"


def has_usable_gpu() -> bool:
    """torch calls a card available even where its build has no code for that card."""
    if not torch.cuda.is_available():
        return False
    try:
        if torch.version.cuda:
            torch.ones(1, device="cuda").item()
    except RuntimeError as error:
        if "no kernel image" not in str(error):
            raise
        return False
    return True


def why_unusable() -> str | None:
    """For a process that has no usable GPU. None if it has no card at all."""
    build = f"torch {torch.__version__}"
    if torch.cuda.is_available():
        major, minor = torch.cuda.get_device_capability(0)
        return (
            f"{build} has no code for the {torch.cuda.get_device_name(0)}, whose compute "
            f"capability is {major}.{minor}. Install a build that has, from {_BUILDS}. For a "
            "V100 or an older card, that is torch 2.14 for CUDA 12.6."
        )
    if (cards := visible_cards()) is None:
        return None
    if torch.version.cuda is None:
        return f"{build} is not built for the {cards}. Install a CUDA build from {_BUILDS}."
    return (
        f"{build} is built for CUDA {torch.version.cuda}, and cannot use the {cards}.{_cause()} "
        f"Update the driver, or install a build for an older CUDA from {_BUILDS}."
    )


def _cause() -> str:
    """`is_available` keeps CUDA's reason to itself, and `init` raises it."""
    try:
        torch.cuda.init()
    except RuntimeError as error:
        return f" {str(error).splitlines()[0].partition('. ')[0].rstrip('.')}."
    return ""
