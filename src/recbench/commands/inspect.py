"""Show how your data is read, what each split makes of it, and which protocols suit it.

    python -m recbench.inspect data=file data.path=clicks.csv

It takes the data, filter, split and seed keys of `python -m recbench`, and trains nothing.
With out=FOLDER, it saves the data's settings there as a config.
"""

from collections.abc import Sequence

from recbench.commands.data_keys import DataKeys, parse_data_keys
from recbench.config.plan import make_plan
from recbench.errors import RecbenchError
from recbench.exit_status import exit_status
from recbench.phrases import printable


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command, and return its exit status."""
    keys = parse_data_keys("recbench.inspect", __doc__, argv)
    return exit_status(lambda: _inspect(keys))


def _inspect(keys: DataKeys) -> int:
    if bare := [line for line in keys.settings if "=" not in line]:
        raise RecbenchError(f"To inspect a file, type: data=file data.path={bare[0]}")
    keys.check("an inspection")
    plan = make_plan(keys.settings, config_dirs=keys.config_dirs)

    # Imported late, so that help and typos do not wait for pandas.
    from recbench.inspection.text import inspection

    for paragraph in inspection(plan, keys.out):
        print(*map(printable, paragraph.split("\n")), sep="\n", flush=True)
    return 0
