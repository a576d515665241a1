"""Write the recommendations of a model that a run has saved, as user, item, rank and score.

python -m recbench data=ml100k model=ease save=all hydra.run.dir=RUN_DIR
python -m recbench.recommend RUN_DIR --k 10 --out recs.csv
"""

import argparse
import os
import stat
import sys
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from recbench.exit_status import exit_status, unless_closed
from recbench.files import atomic
from recbench.phrases import counted, printable

if TYPE_CHECKING:
    import pandas as pd

_LONG_OPTIONS = ("--k", "--users", "--history", "--out", "--config-dir", "--help")


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command, and return its exit status."""
    parser = argparse.ArgumentParser(
        prog="python -m recbench.recommend",
        description=__doc__,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("run", metavar="RUN_DIR", help="a run with save=tested or save=all")
    parser.add_argument("--k", type=int, default=10, help="items for each user (default: 10)")
    parser.add_argument(
        "--users", nargs="+", action="extend", metavar="ID", help="only these (default: all)"
    )
    parser.add_argument(
        "--history", type=Path, metavar="FILE", help="a log of anyone's items, in place of --users"
    )
    parser.add_argument(
        "--out", type=Path, metavar="FILE", help="a .csv or .parquet file (default: the terminal)"
    )
    parser.add_argument("-cd", "--config-dir", help="the folder of a plug-in's code, to run it")
    options = parser.parse_args(_with_ids_attached(sys.argv[1:] if argv is None else argv))
    return exit_status(lambda: _recommend(options))


def _with_ids_attached(arguments: Sequence[str]) -> list[str]:
    """argparse takes an id such as -0iIx for an option, unless it is attached to its own.

    >>> _with_ids_attached(["--users", "a", "-0iIx", "--k", "3"])
    ['--users=a', '--users=-0iIx', '--k', '3']
    """
    attached: list[str] = []
    among_ids = False
    for argument in arguments:
        name = argument.partition("=")[0]
        meant = [one for one in _LONG_OPTIONS if name.startswith("--") and one.startswith(name)]
        if meant or name in ("-h", "-cd"):
            among_ids = meant == ["--users"]
            attached.append(argument)
        elif among_ids:
            if "=" not in attached[-1]:  # the option itself, which has its first id now
                attached.pop()
            attached.append(f"--users={argument}")
        else:
            attached.append(argument)
    return attached


def _recommend(options: argparse.Namespace) -> int:
    # Imported late, so that help and typos do not wait for pandas.
    from recbench.api.models import load_model
    from recbench.runs.csv_text import csv_text, exact_csv_text, write_csv

    model = load_model(options.run, options.config_dir)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", UserWarning)
        lists = model.recommend(options.users, options.k, options.history)
    for warning in caught:
        print(f"Warning: {printable(str(warning.message))}", file=sys.stderr)
    if options.out is None:
        into_file = _stdout_is_a_file()
        with unless_closed(sys.stdout):
            sys.stdout.write(csv_text(lists) if into_file else exact_csv_text(lists))
        if into_file:
            _tell_of_apostrophes(lists)
        return 0
    if options.out.suffix.lower() == ".parquet":
        with atomic(options.out.expanduser()) as scratch:
            lists.to_parquet(scratch, index=False)
    else:
        write_csv(lists, options.out.expanduser())
        _tell_of_apostrophes(lists)
    users = counted(lists["user"].nunique(), "user")
    print(f"Wrote {counted(len(lists), 'recommendation')} for {users} to {options.out}.")
    return 0


def _stdout_is_a_file() -> bool:
    try:
        return stat.S_ISREG(os.fstat(sys.stdout.fileno()).st_mode)
    except OSError:
        return False


def _tell_of_apostrophes(lists: "pd.DataFrame") -> None:
    from recbench.runs.csv_text import needs_guard

    ids = [*lists["user"].unique(), *lists["item"].unique()]
    if changed := list(filter(needs_guard, ids)):
        print(
            f"Warning: the CSV file has an apostrophe before {counted(len(changed), 'id')}, such "
            f"as {changed[0]!r}, which a spreadsheet would run as a formula. For the exact ids, "
            "use --out FILE.parquet or a pipe.",
            file=sys.stderr,
        )
