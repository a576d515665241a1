"""Refuse a config that is too deep or too large, before a library recurses into it."""

import re
from dataclasses import dataclass
from pathlib import Path

import yaml
from hydra.core.object_type import ObjectType
from hydra.plugins.config_source import ConfigResult, ConfigSource

from recbench.built_in import BUILT_IN
from recbench.errors import RecbenchError

MAX_DEPTH = 20
MAX_ENTRIES = 10_000  # keys and values, with every alias and reference written out
MAX_BYTES = 1_000_000

_QUOTED = re.compile(r"""(?<![^=,:(\[{ ])("(?:\\.|[^"\\])*+"|'(?:\\.|[^'\\])*+')""")
_TOO_DEEP = f"is nested more than {MAX_DEPTH} levels deep, which is the limit. Flatten it."


@dataclass
class _Node:
    anchor: str | None
    entries: int = 1
    depth: int = 0  # the levels below it


def check_yaml(path: Path) -> None:
    """Call this before loading the file. Faults of syntax are left for the loader to explain."""
    if path.stat().st_size > MAX_BYTES:
        raise RecbenchError(
            f"{path} is larger than {MAX_BYTES:,} bytes, which is the limit for a config. Keep "
            "data in a file of its own."
        )
    try:
        with path.open(encoding="utf-8") as file:
            fault = _first_fault(file.read())
    except (yaml.YAMLError, UnicodeError):
        return
    if fault:
        raise RecbenchError(f"{path} {fault}")


def check_override(line: str) -> None:
    """Dots in the key nest, as brackets in the value do. In quotes only a ${...} does."""
    key, _, value = line.partition("=")
    depth = key.count(".") + _depth(_QUOTED.sub("", value), "([{", ")]}")
    if max(depth, _reference_depth(value)) > MAX_DEPTH:
        raise RecbenchError(f"The override {line[:40]}... {_TOO_DEEP}")


def text_entries(text: str) -> int:
    """A long text counts as several values, since each copy of it is read again."""
    return 1 + len(text) // (MAX_BYTES // MAX_ENTRIES)


class CheckedSource(ConfigSource):
    """One of Hydra's folders. Only Hydra knows which files a defaults list leads to."""

    def __init__(self, folder: ConfigSource) -> None:
        super().__init__(folder.provider, folder.full_path())
        self._folder = folder

    @staticmethod
    def scheme() -> str:
        return "file"

    def load_config(self, config_path: str) -> ConfigResult:
        if Path(self.path) != BUILT_IN:
            check_yaml(Path(self.path, f"{config_path.removesuffix('.yaml')}.yaml").resolve())
        return self._folder.load_config(config_path)

    def is_group(self, config_path: str) -> bool:
        return self._folder.is_group(config_path)

    def is_config(self, config_path: str) -> bool:
        return self._folder.is_config(config_path)

    def available(self) -> bool:
        return self._folder.available()

    def list(self, config_path: str, results_filter: ObjectType | None) -> list[str]:
        return self._folder.list(config_path, results_filter)


def _first_fault(text: str) -> str | None:
    """Walk the parser's events, which neither recurses nor expands an alias."""
    unfinished, anchored, total = [_Node(None)], dict[str | None, _Node](), 0
    for event in yaml.parse(text):
        if isinstance(event, yaml.CollectionStartEvent):
            unfinished.append(_Node(event.anchor))
            node, total = None, total + 1
        elif isinstance(event, yaml.CollectionEndEvent):
            node = unfinished.pop()
            anchored[node.anchor] = node
        elif isinstance(event, yaml.ScalarEvent):
            node = _Node(event.anchor, text_entries(event.value), _reference_depth(event.value))
            anchored[node.anchor], total = node, total + node.entries
        elif isinstance(event, yaml.AliasEvent):
            if any(outer.anchor == event.anchor for outer in unfinished):
                return f"uses the alias *{event.anchor} inside itself. Write the value out."
            node = anchored.get(event.anchor, _Node(None))
            total += node.entries
        else:
            continue
        if node:
            unfinished[-1].entries += node.entries
            unfinished[-1].depth = max(unfinished[-1].depth, node.depth + 1)
        if len(unfinished) - 1 + (node.depth if node else 0) > MAX_DEPTH:
            return _TOO_DEEP
        if total > MAX_ENTRIES:
            return (
                f"has more than {MAX_ENTRIES:,} keys and values once its aliases are written out, "
                "which is the limit. Use fewer aliases, or keep data in a file of its own."
            )
    return None


def _reference_depth(text: str) -> int:
    return _depth(text, "[{", "]}") if "${" in text else 0


def _depth(text: str, opening: str, closing: str) -> int:
    depth = deepest = 0
    for character in text:
        depth = max(depth + (character in opening) - (character in closing), 0)
        deepest = max(deepest, depth)
    return deepest
