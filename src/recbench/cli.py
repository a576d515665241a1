"""The `recbench` command."""

import argparse
import sys
from collections.abc import Sequence
from importlib.metadata import version
from typing import NoReturn

from recbench.config.composer import Composer
from recbench.config.display import config_text, help_text
from recbench.config.plan import make_plan
from recbench.errors import RecbenchError
from recbench.sweep.ending import exit_status


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command, and return its exit status."""
    return exit_status(lambda: _run(argv))


def _run(argv: Sequence[str] | None) -> int:
    arguments = _parser().parse_intermixed_args(argv)
    config_dirs = arguments.config_dir
    if arguments.help:
        sys.stdout.write(help_text(Composer(config_dirs)))
        return 0
    if arguments.cfg:
        composer = Composer(config_dirs)
        print(config_text(composer, arguments.overrides, arguments.cfg, arguments.package), end="")
        return 0
    plan = make_plan(arguments.overrides, arguments.multirun, config_dirs)

    # Imported late, so that help and typos do not wait for pandas.
    if plan.launch.is_sweep:
        from recbench.sweep.multirun import run_sweep

        return run_sweep(plan)
    from recbench.sweep.single import run_single

    return run_single(plan)


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise RecbenchError(f"{message}. Settings are written key=value. See --help.")


def _parser() -> _Parser:
    parser = _Parser(prog="recbench", add_help=False, allow_abbrev=False)
    parser.add_argument("overrides", nargs="*")
    parser.add_argument("-h", "--help", action="store_true")
    parser.add_argument("-m", "--multirun", action="store_true")
    parser.add_argument("-cd", "--config-dir", action="append", default=[])
    parser.add_argument("-c", "--cfg", choices=["job", "hydra", "all"])
    parser.add_argument("-p", "--package")
    parser.add_argument("--resolve", action="store_true")  # Hydra's flag; --cfg job always resolves
    parser.add_argument("--version", action="version", version=f"recbench {version('recbench')}")
    return parser
