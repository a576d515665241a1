"""Hydra's composition of a cell, with every override checked.

Composing takes Hydra 0.2 s, and a sweep has thousands of cells. So cells share one composition
where they differ only in values, or in files that nothing else adds to. A test holds the outcome
equal to `hydra.compose`, and the launcher composes each job again.
"""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import yaml
from hydra import initialize_config_dir
from hydra.core.config_loader import ConfigLoader
from hydra.core.global_hydra import GlobalHydra
from hydra.core.override_parser.types import Override
from hydra.core.utils import JobRuntime
from hydra.errors import HydraException, MissingConfigException
from hydra.types import RunMode
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException

from recbench.built_in import BUILT_IN
from recbench.config.limits import CheckedSource, check_yaml
from recbench.config.messages import no_such_config, shown
from recbench.config.overrides import parse, quote, typed_path
from recbench.config.search_path import searching
from recbench.config.tree import Tree, leaves, nest, resolve, without
from recbench.config.values import apply_value, for_hydra
from recbench.errors import RecbenchError

PRIMARY = "config"
VERSION_BASE = "1.3"


@dataclass(frozen=True)
class Composed:
    """One cell's config."""

    raw: Tree  # with its interpolations
    choices: dict[str, Any]  # the config that each group took
    files: tuple[str, ...]  # the names of the configs that it is made of
    assigned: tuple[str, ...] = ()  # the dotted keys that overrides set
    overrides: tuple[str, ...] = ()  # from which Hydra composes the same

    @cached_property
    def values(self) -> Tree:
        """Resolved, and without Hydra's own node."""
        return resolve(self.raw)


class Composer:
    def __init__(self, config_dirs: Sequence[str | Path] = (), config_name: str = PRIMARY) -> None:
        self.config_dirs = tuple(typed_path(folder).absolute() for folder in config_dirs)
        self.config_name = config_name
        for folder in self.config_dirs:
            if not folder.is_dir():
                raise RecbenchError(f"The config folder {folder} does not exist.")
        self._loader = _start_loader(self.config_dirs)
        self.options = cache(self._loader.get_group_options)
        self._is_group = cache(self._find_group)
        self._file = cache(self._read)
        self._selection = cache(self._select)
        self._composition = cache(self._compose_choices)
        self._check_own_search_path()

    def compose(self, overrides: Sequence[Override], with_hydra: bool = True) -> Composed:
        """Compose one config. No override may be a sweep."""
        lines = tuple(self._choice_line(o) for o in overrides if self.is_choice(o))
        base = self._selection(self.config_name, lines)
        raw, written = base.raw, [*lines]
        assigned: list[str] = []
        for override in overrides:
            if not self.is_choice(override):
                written += for_hydra(override, raw)
                raw = apply_value(override, raw, base.choices)
                assigned += leaves(nest(override.key_or_group, override.value()))
        raw = raw if with_hydra else without(raw, "hydra")
        return Composed(raw, base.choices, base.files, tuple(assigned), tuple(written))

    def default(self, group: str = "", name: str | None = None) -> Tree:
        """The config that this choice gives when nothing else is chosen or set."""
        return self._selection(PRIMARY, (f"{group}={quote(name)}",) if name else ()).raw

    def content(self, name: str) -> Tree:
        """What one of a cell's `files` holds, as it is written."""
        return self._file(name)[0]

    def alone(self, name: str) -> Tree:
        """What a file of a group comes to, with the files that it extends."""
        content, is_plain = self._file(name)
        if is_plain:
            return content
        tree: Any = OmegaConf.to_container(self.by_hydra([], name), enum_to_str=True)
        return tree.get(name.partition("/")[0], {})

    def by_hydra(self, lines: Sequence[str], config_name: str | None = None) -> DictConfig:
        with explained():
            name = config_name or self.config_name
            return self._loader.load_configuration(name, list(lines), RunMode.RUN)

    def is_choice(self, override: Override) -> bool:
        """Whether it chooses a config from a group. `tuned` is both a folder and a switch."""
        key = override.key_or_group
        return self._is_group(key) and key != "tuned" and not isinstance(override.value(), dict)

    def written_for_hydra(self, override: Override) -> list[str]:
        """As Hydra accepts it, whichever configs a sweep chooses."""
        if self.is_choice(override):
            return [self._choice_line(override)]
        fixed = {k: v for k, v in self.default().items() if k == "hydra" or not self._is_group(k)}
        return for_hydra(override, fixed)

    def _choice_line(self, override: Override) -> str:
        group, value, line = override.key_or_group, override.value(), str(override.input_line)
        if group == "metric":
            names = line.partition("=")[2].strip("[]")
            raise RecbenchError(f"A run has several metrics. Type: 'metrics=[{names}]'")
        if not (BUILT_IN / group).is_dir() or override.is_delete():
            return line
        if not isinstance(value, str) and not override.is_sweep_override():
            raise no_such_config(group, shown(value), self.options(group))
        # Users of Hydra write +study=quick. A built-in group is always there to replace.
        return line if override.package else line.lstrip("+")

    def _select(self, config_name: str, lines: tuple[str, ...]) -> Composed:
        """Compose without the choices of self-contained files, and put those in afterwards."""
        last = {parse(line).get_key_element().lstrip("+~"): line for line in lines}
        plain = {group: line for group, line in last.items() if self._is_plain_choice(line)}
        while True:
            rest = tuple(line for line in last.values() if line not in plain.values())
            try:
                base, shared = self._composition(config_name, rest)
            except RecbenchError:
                if not plain:
                    raise
                plain = {}  # the other choices may need these
                continue
            own = [group for group in plain if group not in shared and base.choices.get(group)]
            if len(own) == len(plain):
                break
            plain = {group: plain[group] for group in own}
        names = {group: parse(line).value() for group, line in plain.items()}
        nodes = {group: self._file(f"{group}/{name}")[0] for group, name in names.items()}
        choices = base.choices | names
        raw = {**base.raw, **nodes}
        raw["hydra"] = {**raw["hydra"], "runtime": {**raw["hydra"]["runtime"], "choices": choices}}
        files = [file for file in base.files if file.partition("/")[0] not in names]
        files += [f"{group}/{name}" for group, name in names.items()]
        return replace(base, raw=raw, choices=choices, files=tuple(files))

    def _compose_choices(self, name: str, lines: tuple[str, ...]) -> tuple[Composed, set[str]]:
        """Also gives the groups whose node is more than one plain file, or that others refer to."""
        raw: Any = OmegaConf.to_container(self.by_hydra(lines, name), enum_to_str=True)
        with explained():
            entries = self._loader.compute_defaults_list(name, list(lines), RunMode.RUN).defaults
        shared = set()
        for entry in entries:
            group = entry.config_path.partition("/")[0]
            if group != "hydra" or not entry.package.startswith("hydra"):
                content, is_plain = self._file(entry.config_path)
                written = {entry.package.partition(".")[0]} if entry.package else set(content)
                shared |= set() if is_plain and entry.package == group else written | {group}
                shared |= set(re.findall(r"\$\{(\w+)", repr(content.get("defaults"))))
        files = tuple(entry.config_path for entry in entries)
        return Composed(raw, raw["hydra"]["runtime"]["choices"], files), shared

    def _is_plain_choice(self, line: str) -> bool:
        choice = parse(line)
        group = choice.key_or_group
        if choice.get_key_element() != group or "/" in group:
            return False
        return self._file(f"{group}/{choice.value()}")[1]

    def _read(self, name: str) -> tuple[Tree, bool]:
        """A file's content, and whether it stays in its group's node and pulls in no other."""
        with explained():
            source = next((s for s in self._loader.get_sources() if s.is_config(name)), None)
            if source is None:
                return {}, False
            loaded = source.load_config(name)
        content: Any = OmegaConf.to_container(loaded.config, enum_to_str=True)
        if not isinstance(content, dict):
            raise RecbenchError(f"The config {name} should hold keys and values, not a list.")
        return content, "defaults" not in content and not loaded.header["package"]

    def _check_own_search_path(self) -> None:
        """Hydra opens all folders afresh, and unchecked, for a primary config that adds some."""
        content = self._file(self.config_name)[0]
        if isinstance(content.get("hydra"), dict) and content["hydra"].get("searchpath"):
            added = resolve(content, "hydra.searchpath")
            for folder in [*self.config_dirs, *(added if isinstance(added, list) else ())]:
                for path in Path(str(folder).removeprefix("file://")).rglob("*.yaml"):
                    check_yaml(path)

    def _find_group(self, name: str) -> bool:
        return "." not in name and any(s.is_group(name) for s in self._loader.get_sources())


def _start_loader(config_dirs: Sequence[Path]) -> ConfigLoader:
    """Leaves alone a Hydra that is running, be it ours or that of the API's caller."""
    running = GlobalHydra.instance().hydra
    GlobalHydra.instance().clear()
    try:
        with searching(config_dirs):
            initialize_config_dir(str(BUILT_IN), JobRuntime().get("name"), VERSION_BASE)
        loader = GlobalHydra.instance().config_loader()
        sources = loader.get_sources()
        sources[:] = [
            CheckedSource(source) if source.scheme() == "file" else source for source in sources
        ]
        return loader
    finally:
        GlobalHydra.instance().hydra = running


@contextmanager
def explained() -> Iterator[None]:
    """Turn Hydra's refusal of a config into one message."""
    try:
        yield
    except MissingConfigException as error:
        group, _, name = str(error.missing_cfg_file).rpartition("/")
        if error.options:
            raise no_such_config(group, name, error.options) from None
        raise RecbenchError(str(error).partition("\nConfig search path")[0].strip()) from None
    except RecursionError:
        raise RecbenchError(
            "Cannot compose the config: its defaults lists or `# @package` lines are nested too "
            "deep. Flatten them."
        ) from None
    except (HydraException, OmegaConfBaseException, yaml.YAMLError, ValueError, OSError) as error:
        cause = error.__cause__ if isinstance(error.__cause__, OmegaConfBaseException) else ""
        reason = " ".join([str(error), str(cause).partition("\n")[0]]).strip()
        raise RecbenchError(f"Cannot compose the config: {reason}") from None
