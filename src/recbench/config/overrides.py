"""Read `key=value` arguments as people type them, in Hydra's grammar."""

import os
import re
import shlex
from collections.abc import Mapping, Sequence
from functools import cache
from itertools import islice
from pathlib import Path
from typing import Any

from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Glob, Override, Quote, QuotedString
from hydra.errors import HydraException

from recbench.config.limits import check_override
from recbench.errors import RecbenchError

MAX_VALUES = 10_000  # on one axis of a sweep

# Keys whose values are text. In the first, even a comma is; in the second it makes a sweep.
_ONE_TEXT = re.compile(
    r"hydra\.(run\.dir|sweep\.dir|launcher\.submitit_folder)|data\.((features\.)?separator|date_format)"
    r"|settle\.claim"
)
_TEXT = re.compile(
    r"(data|data\.features|model)\.(path|name|sheet|member|encoder|columns\.\w+)"
    r"|logger\.(project|entity|group)|hydra\.job\.name"
)
_ASSIGNMENT = re.compile(r"(\+{0,2}|~)([\w./@$-]+)=(.*)", re.ASCII | re.DOTALL)


def read_overrides(arguments: Sequence[str]) -> list[Override]:
    """Parse the arguments. Paths and names are taken as text, whatever characters they hold."""
    overrides = []
    for position, argument in enumerate(arguments):
        if match := _ASSIGNMENT.fullmatch(argument):
            prefix, key, value = match.groups()
            overrides.append(parse(f"{prefix}{key}={_protect(key, value)}"))
        elif argument.startswith("~") and _parses(argument):
            overrides.append(parse(argument))
        else:
            raise RecbenchError(_not_an_override(arguments, position))
    return overrides


@cache
def parse(line: str) -> Override:
    check_override(line)
    try:
        return OverridesParser.create().parse_overrides([line])[0]
    except HydraException as error:
        key, _, value = line.partition("=")
        reason = str(error).partition("\nSee https")[0].splitlines()[-1]
        as_text = shlex.quote(f"{key}={quote(value)}")
        raise RecbenchError(
            f"Cannot read {line} ({reason}). Write a list as [1,2] and a sweep as 1,2. "
            f"If the value is text, type: {as_text}"
        ) from None


def alternatives(override: Override, options: Sequence[str]) -> list[Override]:
    """Give one plain override for each value of a sweep. `options` is what a glob can match."""
    if not override.is_sweep_override():
        return [override]
    if not override.is_discrete_sweep():
        raise RecbenchError(
            f"{override.input_line} has no end of values. List them, or use search=tpe."
        )
    sweep = override.value()
    if isinstance(sweep, Glob):
        values = sweep.filter(list(options))
    else:
        values = list(islice(override.sweep_string_iterator(), MAX_VALUES + 1))
    if len(values) > MAX_VALUES:
        raise RecbenchError(f"{override.input_line} has more than {MAX_VALUES:,} values.")
    if not values:
        raise RecbenchError(f"{override.input_line} gives no values to sweep over.")
    return [parse(f"{override.get_key_element()}={value}") for value in values]


def quote(text: str) -> str:
    """Write text so that Hydra's grammar reads it back unchanged."""
    return QuotedString(text=text, quote=Quote.double).with_quotes()


def literal(value: Any) -> str:
    """Write a Python value in Hydra's grammar.

    >>> print(literal({"mlp": (64, 32), "name": "a,b", "k": None}))
    {mlp:[64,32],name:"a,b",k:null}
    """
    if isinstance(value, str | Path):
        return quote(_escape_interpolation(str(value)))
    if isinstance(value, Mapping):
        return "{" + ",".join(f"{key}:{literal(item)}" for key, item in value.items()) + "}"
    if hasattr(value, "tolist"):  # NumPy's numbers and arrays
        return literal(value.tolist())
    if isinstance(value, Sequence):
        return f"[{','.join(map(literal, value))}]"
    return "null" if value is None else str(value)


def typed_path(text: str | Path) -> Path:
    """Expand a leading ~, which shells leave alone after `key=`. Unlike pathlib, never raise."""
    return Path(os.path.expanduser(text))  # noqa: PTH111


def _protect(key: str, value: str) -> str:
    if not _is_text(key):
        return value
    if key.endswith(".path") and _exists(value):
        return quote(_escape_interpolation(value))
    if value == "null" or (value.startswith(("'", '"', "choice(")) and _parses(f"{key}={value}")):
        return value
    parts = [value] if _ONE_TEXT.fullmatch(key) or "${" in value else value.split(",")
    is_column = ".columns." in key
    return ",".join(
        part if is_column and re.fullmatch(r"-?\d+", part, re.ASCII) else quote(part)
        for part in parts
    )


def _escape_interpolation(text: str) -> str:
    return re.sub(r"(\\*)\$\{", r"\1\1\\${", text)


def _is_text(key: str) -> bool:
    return bool(_ONE_TEXT.fullmatch(key) or _TEXT.fullmatch(key))


def _exists(path: str) -> bool:
    return bool(path) and os.path.exists(typed_path(path))  # noqa: PTH110 (a long name would raise)


def _parses(line: str) -> bool:
    try:
        parse(line)
    except RecbenchError:
        return False
    return True


def _not_an_override(arguments: Sequence[str], position: int) -> str:
    argument = arguments[position]
    previous = arguments[position - 1] if position else ""
    message = f"Cannot read the argument {argument!r}: settings are written key=value."
    if previous.endswith((",", "=")) or argument.startswith(","):
        return f"{message} Leave out the space: {shlex.quote(previous + argument)}"
    if _exists(argument):
        return f"{message} To read that file, type: data=file data.path={shlex.quote(argument)}"
    key, _, start = previous.partition("=")
    if _is_text(key):
        words = [start]
        for word in arguments[position:]:
            if _ASSIGNMENT.fullmatch(word):
                break
            words.append(word)
        return f"{message} If the value has spaces, type: {key}={shlex.quote(' '.join(words))}"
    return f"{message} See --help."
