"""Use a model that a run has saved."""

from pathlib import Path
from typing import TYPE_CHECKING

from recbench.config.overrides import typed_path
from recbench.config.search_path import find_plug_ins

if TYPE_CHECKING:
    from recbench.saving.load import SavedModel


def load_model(folder: str | Path, config_dir: str | Path | None = None) -> "SavedModel":
    """The model that a run kept under save=tested or save=all. Call its `recommend`.

    A plug-in's code runs only if `config_dir` names its folder. Without that, its stored lists
    serve any k up to 100.
    """
    from recbench.saving.load import SavedModel  # imports torch

    if config_dir is not None:
        find_plug_ins([typed_path(config_dir).absolute()])
    return SavedModel(typed_path(folder), with_code=config_dir is not None)
