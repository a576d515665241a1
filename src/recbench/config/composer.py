"""Compose configs as Hydra does, fast enough for thousands of jobs.

`hydra.compose` reads and merges its own large config again for every job. Here Hydra works out
which files apply and in what order, each file is read once, and plain dicts are merged. This is
the only module that uses Hydra's internals. A test holds it equal to `hydra.compose`.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache, cached_property, reduce
from pathlib import Path
from typing import Any

import yaml
from hydra import version
from hydra._internal.config_repository import CachingConfigRepository, ConfigRepository
from hydra._internal.defaults_list import create_defaults_list
from hydra._internal.utils import create_config_search_path
from hydra.core.config_search_path import SearchPathQuery
from hydra.core.override_parser.types import Override
from hydra.core.utils import setup_globals
from hydra.errors import ConfigCompositionException, HydraException, MissingConfigException
from hydra.plugins.config_source import ConfigResult
from omegaconf import OmegaConf
from omegaconf.errors import OmegaConfBaseException

from recbench.config.built_in import BUILT_IN, LAUNCHERS
from recbench.config.overrides import parse, typed_path
from recbench.config.refusals import did_you_mean, shown, unknown_key
from recbench.config.tree import Tree, leaves, merge, nest, resolve, without
from recbench.errors import RecbenchError

_OPEN = (
    "hydra.launcher.additional_parameters.",
    "hydra.sweeper.params.",
    "model.space.",
    "trainer.callbacks.",
)


@dataclass(frozen=True)
class Composed:
    """One job's config."""

    raw: Tree  # with its interpolations
    choices: dict[str, Any]  # the config that each group took
    files: tuple[tuple[str, Tree], ...]  # each config's name and content, in the order merged
    assigned: tuple[str, ...] = ()  # the dotted keys that overrides set

    @cached_property
    def values(self) -> Tree:
        """Resolved, and without Hydra's own node."""
        return resolve(without(self.raw, "hydra"))

    def only(self, *groups: str) -> Tree:
        """What the files of these groups give by themselves."""
        trees = [tree for name, tree in self.files if name.split("/")[0] in groups]
        return reduce(merge, trees, {})


class Composer:
    def __init__(self, config_dirs: Sequence[str | Path] = ()) -> None:
        self.config_dirs = tuple(typed_path(folder).absolute() for folder in config_dirs)
        version.setbase("1.3")
        setup_globals()
        search_path = create_config_search_path(f"file://{BUILT_IN}")
        for folder in self.config_dirs:
            if not folder.is_dir():
                raise RecbenchError(f"The config folder {folder} does not exist.")
            search_path.prepend("user", f"file://{folder}", SearchPathQuery(provider="schema"))
        self._repository = _Repository(ConfigRepository(search_path))
        self._content = cache(self._read)
        self._selection = cache(self._select)

    def options(self, group: str) -> list[str]:
        return self._repository.get_group_options(group)

    def compose(self, overrides: Sequence[Override], with_hydra: bool = False) -> Composed:
        """Compose one config. No override may be a sweep."""
        groups = [override for override in overrides if self._names_a_config(override)]
        base = self._selection(tuple(map(self._group_line, groups)), with_hydra)
        raw = base.raw
        assigned: list[str] = []
        for override in overrides:
            if not self._names_a_config(override):
                raw = _apply(override, raw, base.choices)
                assigned += leaves(nest(override.key_or_group, override.value()))
        return Composed(raw, base.choices, base.files, tuple(assigned))

    def _names_a_config(self, override: Override) -> bool:
        is_group = self._repository.group_exists(override.key_or_group)
        # `tuned` is both a folder and a switch.
        return (
            is_group and override.key_or_group != "tuned" and not isinstance(override.value(), dict)
        )

    def _group_line(self, override: Override) -> str:
        group, value = override.key_or_group, override.value()
        if override.is_delete():
            return str(override.input_line)
        if not isinstance(value, str):
            raise _no_such_config(group, shown(value), self.options(group))
        # Users of Hydra write +study=quick. A built-in group is always there to replace.
        line = str(override.input_line)
        return line.lstrip("+") if (BUILT_IN / group).is_dir() else line

    def _select(self, lines: tuple[str, ...], with_hydra: bool) -> Composed:
        with _refusing():
            if swapped := self._swap_one_file(lines, with_hydra):
                return swapped
            overrides = [parse(line) for line in lines]
            try:
                found = create_defaults_list(
                    self._repository, "config", overrides, with_hydra, skip_missing=False
                )
            except ConfigCompositionException:
                if with_hydra:
                    raise
                return self._selection(lines, True)  # a user's file may choose a launcher
            names = [(str(entry.config_path), entry.package) for entry in found.defaults]
            files = tuple((name, self._content(name, package)) for name, package in names)
        return _merged(found.overrides.known_choices, files)

    def _swap_one_file(self, lines: tuple[str, ...], with_hydra: bool) -> Composed | None:
        """Spare Hydra's 10 ms where a choice only puts one plain file in the place of another."""
        for position, line in enumerate(lines):
            group, name = line.partition("=")[0], parse(line).value()
            new = f"{group}/{name}"
            repeated = sum(other.startswith(f"{group}=") for other in lines) > 1
            if repeated or not self._repository.is_plain(new):
                continue
            try:
                rest = self._selection(lines[:position] + lines[position + 1 :], with_hydra)
            except RecbenchError:
                return None  # the other choices may need this one
            old = f"{group}/{rest.choices.get(group)}"
            if self._repository.is_plain(old) and not self._repository.has_dependent_defaults:
                file = (new, self._content(new, group.replace("/", ".")))
                files = tuple(file if entry[0] == old else entry for entry in rest.files)
                return _merged({**rest.choices, group: name}, files)
        return None

    def _read(self, name: str, package: str | None) -> Tree:
        loaded = self._repository.load_config(name)
        assert loaded is not None  # it is in the defaults list
        content: Any = OmegaConf.to_container(loaded.config, enum_to_str=True)
        if not isinstance(content, dict):
            raise RecbenchError(f"The config {name} should hold keys and values, not a list.")
        content.pop("defaults", None)
        return nest(package, content) if package else content


class _Repository(CachingConfigRepository):
    """Also remembers what exists, which Hydra asks the disk again and again."""

    def __init__(self, delegate: ConfigRepository) -> None:
        super().__init__(delegate)
        self._group_exists = cache(self.delegate.group_exists)
        self._config_exists = cache(self.delegate.config_exists)
        self.has_dependent_defaults = False  # whether a file so far has `group: ${other_group}`

    def load_config(self, config_path: str) -> ConfigResult | None:
        loaded = super().load_config(config_path)
        if loaded and "${" in repr(loaded.defaults_list):
            self.has_dependent_defaults = True
        return loaded

    def is_plain(self, config_path: str) -> bool:
        """Whether this file exists, stays in its own group's package and pulls in no other."""
        loaded = self.load_config(config_path)
        return bool(loaded and not loaded.defaults_list and not loaded.header["package"])

    def group_exists(self, config_path: str) -> bool:
        return self._group_exists(config_path)

    def config_exists(self, config_path: str) -> bool:
        return self._config_exists(config_path)


def _merged(choices: dict[str, Any], files: tuple[tuple[str, Tree], ...]) -> Composed:
    return Composed(reduce(merge, [tree for _, tree in files], {}), choices, files)


def _apply(override: Override, tree: Tree, choices: dict[str, Any]) -> Tree:
    """Apply a value. Unlike in Hydra, a + does not make an unknown key acceptable."""
    key = override.key_or_group
    known = leaves(tree)
    if override.is_delete():
        if not any(name == key or name.startswith(f"{key}.") for name in known):
            raise unknown_key(key, tree, choices)
        return without(tree, key)
    if key.startswith("hydra.sweeper.params."):  # an axis may have dots in its name
        axis = key.removeprefix("hydra.sweeper.params.")
        return merge(tree, nest("hydra.sweeper.params", {axis: override.value()}))
    update = nest(key, override.value())
    for name in leaves(update):
        if name in known or name == "model.name" or f"{name}.".startswith(_OPEN):
            continue
        if below := [other for other in known if other.startswith(f"{name}.")]:
            raise RecbenchError(f"{name} holds several keys. Set one of them, such as {below[0]}.")
        if not any(name.startswith(f"{other}.") and known[other] == {} for other in known):
            raise unknown_key(name, tree, choices)
    return merge(tree, update)


@contextmanager
def _refusing() -> Iterator[None]:
    try:
        yield
    except MissingConfigException as error:
        group, _, name = str(error.missing_cfg_file).rpartition("/")
        if error.options:
            raise _no_such_config(group, name, error.options) from None
        raise RecbenchError(str(error).partition("\nConfig search path")[0].strip()) from None
    except (HydraException, OmegaConfBaseException, yaml.YAMLError, ValueError, OSError) as error:
        raise RecbenchError(f"Cannot compose the config: {error}") from None


def _no_such_config(group: str, name: str, options: Sequence[str]) -> RecbenchError:
    hint = did_you_mean(name, options, f"{group}=")
    if group == "data" and not hint:
        hint = " For a file of your own, write data=file data.path=FILE."
    if name.startswith("["):
        hint = f" To sweep, leave out the brackets: -m {group}={name.strip('[]')}."
    if group == "hydra/launcher":
        options = LAUNCHERS
    return RecbenchError(f"There is no {group}={name}.{hint} Choose from: {', '.join(options)}.")
