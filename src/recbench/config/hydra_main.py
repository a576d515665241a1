"""Hand a checked command to `@hydra.main`."""

import logging
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path
from typing import cast

import hydra
from hydra.core.hydra_config import HydraConfig
from hydra.core.utils import env_override
from hydra.errors import HydraException
from omegaconf import DictConfig

from recbench.built_in import BUILT_IN
from recbench.config.composer import VERSION_BASE, Composer
from recbench.config.launch import Launch
from recbench.config.overrides import literal
from recbench.config.search_path import searching
from recbench.errors import RecbenchError


def run_hydra(
    composer: Composer, task: Callable[[DictConfig], object], arguments: Sequence[str]
) -> None:
    """Run `task` as a Hydra application with this command line. Errors reach the caller."""
    main = hydra.main(str(BUILT_IN), composer.config_name, VERSION_BASE)(task)
    root = logging.getLogger()
    typed, handlers = sys.argv, root.handlers[:]
    levels = {logger: logger.level for logger in (root, logging.getLogger("hydra"))}
    sys.argv = ["recbench", *arguments]
    try:
        with searching(composer.config_dirs), env_override({"HYDRA_FULL_ERROR": "1"}):
            main()
    except HydraException as error:
        raise RecbenchError(f"Hydra cannot run this: {error}") from None
    finally:
        sys.argv, root.handlers = typed, handlers
        for logger, level in levels.items():
            logger.setLevel(level)


def hydra_node() -> DictConfig:
    """That of the running job."""
    return cast(DictConfig, HydraConfig.get())


def settled(lines: Sequence[str], launch: Launch, folder: Path) -> list[str]:
    """The overrides, with the mode and the folder that recbench has worked out."""
    mode, node = ("MULTIRUN", "sweep") if launch.is_sweep else ("RUN", "run")
    ours = {f"hydra.{node}.dir": literal(folder), "hydra.mode": mode}
    kept = [line for line in lines if line.lstrip("+").partition("=")[0] not in ours]
    return [*kept, *(f"{key}={value}" for key, value in ours.items())]


@contextmanager
def claimed_folder(launch: Launch) -> Iterator[Path]:
    """Make the output folder, and remove it if it stays empty.

    Two commands that start in one second get different default folders.
    """
    folder = launch.folder
    made = [path for path in folder.parents if not path.exists()]
    folder.parent.mkdir(parents=True, exist_ok=True)
    for number in count(2):
        try:
            folder.mkdir()
        except FileExistsError:
            if not launch.folder_is_default:
                folder.mkdir(exist_ok=True)  # refuses a file of that name
                break
            folder = launch.folder.with_name(f"{launch.folder.name}_{number}")
        else:
            made.insert(0, folder)
            break
    try:
        yield folder
    finally:
        with suppress(OSError):
            for path in made:
                path.rmdir()
