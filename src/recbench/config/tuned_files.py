"""Find and read a user's tuned files."""

from collections.abc import Collection, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path

import yaml
from omegaconf import OmegaConf

from recbench.config.limits import check_yaml
from recbench.config.messages import checked
from recbench.errors import RecbenchError
from recbench.models.settings import Tuned


class TunedFiles:
    """Each is looked for and read once, so that every round of a sweep gets the same."""

    def __init__(self, config_dirs: Sequence[Path]) -> None:
        self._folders = [folder / "tuned" for folder in (*config_dirs, Path.cwd())]
        self._read, self._is_file = cache(_read), cache(Path.is_file)
        self.folders_by_fingerprint = cache(self._folders_by_fingerprint)

    def find(self, data: str, names: Sequence[str], params: Collection[str]) -> Tuned | None:
        """The file of the model with one of these names, for the data of this name."""
        paths = (folder / data / f"{name}.yaml" for folder in self._folders for name in names)
        if (path := next(filter(self._is_file, paths), None)) is None:
            return None
        tuned = self._read(path)
        if unknown := tuned.model.keys() - params:
            raise RecbenchError(
                f"{path} sets {min(unknown)}, which is no parameter of {names[0]}. "
                "Remove it, or add tuned=false."
            )
        return tuned

    def _folders_by_fingerprint(self, names: tuple[str, ...]) -> dict[str, str]:
        """Where the model has tuned files, by the fingerprint of their data."""
        found = {}
        for path in (path for folder in self._folders for path in folder.glob("*/*.yaml")):
            with suppress(RecbenchError):  # a file for other data must not stop this run
                if path.stem in names and (fingerprint := self._read(path).data_fingerprint):
                    found[fingerprint] = str(path.parent)
        return found


def _read(path: Path) -> Tuned:
    try:
        check_yaml(path)
        # OmegaConf reads 1e-4 as a number. Plain YAML would make it text.
        return checked(Tuned, OmegaConf.to_container(OmegaConf.load(path)))
    except (RecbenchError, yaml.YAMLError, OSError, ValueError) as error:
        raise RecbenchError(f"Cannot use {path}: {error}") from None
