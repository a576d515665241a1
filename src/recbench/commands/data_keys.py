"""The command line of a command that takes a data set and trains nothing."""

import argparse
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from recbench.config.overrides import read_overrides, typed_path
from recbench.errors import RecbenchError

_KEYS = ("data", "filter", "split", "seed", "cache")


class DataKeys(NamedTuple):
    settings: list[str]
    out: Path | None
    config_dirs: list[str]

    def check(self, noun: str) -> None:
        """`noun` is what messages call the command's work, such as "an export"."""
        for override in read_overrides(self.settings):
            key = override.key_or_group
            if key.partition(".")[0] not in _KEYS:
                raise RecbenchError(
                    f"{key} has no effect on {noun}, which takes: {', '.join(_KEYS)}, out."
                )
            if override.is_sweep_override():
                raise RecbenchError(f"{key} has several values. Give one split at a time.")


def parse_data_keys(module: str, description: str | None, argv: Sequence[str] | None) -> DataKeys:
    parser = argparse.ArgumentParser(
        prog=f"python -m {module}",
        description=description,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("settings", nargs="*", metavar="KEY=VALUE")
    parser.add_argument(
        "-cd", "--config-dir", action="append", default=[], help="a folder of your own configs"
    )
    arguments = parser.parse_intermixed_args(argv)
    outs = [line for line in arguments.settings if line.lstrip("+").startswith("out=")]
    folder = outs[-1].partition("=")[2].strip("'\"") if outs else ""
    settings = [line for line in arguments.settings if line not in outs]
    return DataKeys(settings, typed_path(folder) if folder else None, arguments.config_dir)
