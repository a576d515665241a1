"""The `recbench` command: read and check what was typed, and hand it to Hydra."""

import argparse
import sys
from collections.abc import Sequence
from importlib.metadata import version
from typing import NoReturn

from omegaconf import DictConfig

from recbench.config.composer import PRIMARY, Composer
from recbench.config.display import config_text, help_text
from recbench.config.expansion import first_cell
from recbench.config.hydra_main import claimed_folder, run_hydra, settled
from recbench.config.launch import read_launch
from recbench.config.overrides import read_overrides, typed_path
from recbench.config.plan import plan_with
from recbench.config.search_path import find_plug_ins
from recbench.errors import RecbenchError
from recbench.exit_status import exit_status


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command, and return its exit status."""
    return exit_status(lambda: _run(_parser().parse_intermixed_args(argv)))


def run_job(config: DictConfig) -> object:
    """Hydra's task function in a sweep. The launcher calls it once per fit."""
    from recbench.execution.fit_job import run_fit_job  # late, so that typos do not wait for pandas

    return run_fit_job()


def _run(arguments: argparse.Namespace) -> int:
    # First, since Hydra looks for its plug-ins only once.
    find_plug_ins([typed_path(folder).absolute() for folder in arguments.config_dir])
    composer = Composer(arguments.config_dir, arguments.config_name)
    if _show(composer, arguments):
        return 0
    overrides = read_overrides(arguments.overrides)
    first = first_cell(composer, overrides)
    launch = read_launch(composer, first, arguments.multirun)
    if not launch.is_sweep:
        plan = plan_with(composer, arguments.overrides, multirun=False)
        from recbench.execution.single import run_single

        return run_single(plan, composer, first.overrides)
    lines = [line for override in overrides for line in composer.written_for_hydra(override)]
    with claimed_folder(launch) as folder:
        run_hydra(composer, run_job, settled(lines, launch, folder))  # the sweeper takes over
    return 0


def _show(composer: Composer, arguments: argparse.Namespace) -> bool:
    """Answer a flag that runs nothing, if there is one."""
    typed = arguments.overrides
    if arguments.help:
        sys.stdout.write(help_text(composer))
    elif arguments.hydra_help:
        run_hydra(composer, run_job, ["--hydra-help"])
    elif arguments.shell_completion:
        run_hydra(composer, run_job, [*typed, "--shell-completion"])
    elif arguments.cfg in ("job", "all"):  # unlike Hydra's: every job, with its tuned values
        sys.stdout.write(config_text(composer, typed, arguments.cfg, arguments.package))
    elif arguments.cfg or arguments.info:
        flags = ["--cfg=hydra"] if arguments.cfg else [f"--info={arguments.info}"]
        flags += [f"--package={arguments.package}"] if arguments.package else []
        flags += ["--resolve"] if arguments.resolve and arguments.cfg else []
        first = first_cell(composer, read_overrides(typed))
        run_hydra(composer, run_job, [*first.overrides, *flags])
    else:
        return False
    return True


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise RecbenchError(f"{message}. Settings are written key=value. See --help.")


def _parser() -> _Parser:
    """Hydra's flags. Unlike its own parser, this one takes them between the overrides."""
    parser = _Parser(prog="recbench", add_help=False, allow_abbrev=False)
    parser.add_argument("overrides", nargs="*")
    parser.add_argument("-h", "--help", action="store_true")
    parser.add_argument("--hydra-help", action="store_true")
    parser.add_argument("-r", "--run", action="store_true")
    parser.add_argument("-m", "--multirun", action="store_true")
    parser.add_argument("-cd", "--config-dir", action="append", default=[])
    parser.add_argument("-cn", "--config-name", default=PRIMARY)
    parser.add_argument("-c", "--cfg", choices=["job", "hydra", "all"])
    parser.add_argument("-p", "--package")
    parser.add_argument("--resolve", action="store_true")  # --cfg job always resolves
    topics = ["all", "config", "defaults", "defaults-tree", "plugins", "searchpath"]
    parser.add_argument("-i", "--info", nargs="?", const="all", choices=topics)
    parser.add_argument("-sc", "--shell-completion", action="store_true")
    parser.add_argument("--version", action="version", version=f"recbench {version('recbench')}")
    return parser
