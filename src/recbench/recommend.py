"""Write the recommendations of a model that a run has saved, as user, item, rank and score.

python -m recbench data=ml100k model=ease save=all hydra.run.dir=RUN_DIR
python -m recbench.recommend RUN_DIR --k 10 --out recs.csv
"""

import argparse
import sys
from collections.abc import Sequence
from pathlib import Path

from recbench.exit_status import exit_status, unless_closed
from recbench.phrases import counted


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command, and return its exit status."""
    parser = argparse.ArgumentParser(
        prog="python -m recbench.recommend",
        description=__doc__,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("run", metavar="RUN_DIR", help="a run with save=tested or save=all")
    parser.add_argument("--k", type=int, default=10, help="items for each user (default: 10)")
    parser.add_argument("--users", nargs="+", metavar="ID", help="only these (default: all)")
    parser.add_argument("--out", type=Path, metavar="CSV", help="default: the terminal")
    parser.add_argument("-cd", "--config-dir", help="the folder of a plug-in's code, to run it")
    options = parser.parse_args(argv)
    return exit_status(lambda: _recommend(options))


def _recommend(options: argparse.Namespace) -> int:
    # Imported late, so that help and typos do not wait for pandas.
    from recbench.api import load_model
    from recbench.runs.csv_text import csv_text, write_csv

    lists = load_model(options.run, options.config_dir).recommend(options.users, options.k)
    if options.out is None:
        with unless_closed(sys.stdout):
            sys.stdout.write(csv_text(lists))
        return 0
    write_csv(lists, options.out.expanduser())
    users = counted(lists["user"].nunique(), "user")
    print(f"Wrote {counted(len(lists), 'recommendation')} for {users} to {options.out}.")
    return 0


if __name__ == "__main__":
    sys.exit(main())
