"""Put the user's config folders on Hydra's search path. Its own --config-dir takes only one."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path

from hydra.core.config_search_path import ConfigSearchPath
from hydra.core.plugins import Plugins
from hydra.plugins.search_path_plugin import SearchPathPlugin
from omegaconf import DictConfig

_PROVIDER = "config-dir"
_folders: ContextVar[Sequence[Path]] = ContextVar("folders", default=())


class ConfigDirs(SearchPathPlugin):
    def manipulate_search_path(self, search_path: ConfigSearchPath) -> None:
        for folder in _folders.get():
            search_path.append(_PROVIDER, f"file://{folder}")


@contextmanager
def searching(config_dirs: Sequence[Path]) -> Iterator[None]:
    """Hydra looks in these folders if it is started inside this block."""
    Plugins.instance().register(ConfigDirs)
    token = _folders.set(config_dirs)
    try:
        yield
    finally:
        _folders.reset(token)


def config_dirs_of(hydra: DictConfig) -> list[Path]:
    """The folders that a config with this hydra node was composed from."""
    sources = hydra.runtime.config_sources
    return [Path(source.path) for source in sources if source.provider == _PROVIDER]


def find_plug_ins(config_dirs: Sequence[Path]) -> None:
    """Let a `_target_` name a module that lies in a config folder or the current one."""
    # Last, so that a user's random.py or data.py cannot hide a library.
    folders = [str(folder) for folder in (*config_dirs, Path.cwd())]
    sys.path.extend(folder for folder in folders if folder not in sys.path)
