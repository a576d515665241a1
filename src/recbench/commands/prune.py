"""Free the disk space of cached fits and splits. Run folders and reports stay.

    python -m recbench.prune --days 30    # what no run has used for 30 days
    python -m recbench.prune --gib 5      # the least recently used, until 5 GiB are left

With neither, it only says how large the cache is.
"""

import argparse
import math
import time
from collections.abc import Sequence
from pathlib import Path

from recbench.config.jobs import cache_folder
from recbench.errors import RecbenchError
from recbench.exit_status import exit_status
from recbench.phrases import counted

# Only these, since RECBENCH_CACHE_DIR may name a folder that holds other things too.
_ENTRIES = ("fits/*.pt", "fits/*.trial", "fits/*.checkpoint", "fits/*.inputs", "data/*.npz")
_KEY_LENGTH = 32


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command, and return its exit status."""
    parser = argparse.ArgumentParser(
        prog="python -m recbench.prune",
        description=__doc__,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--days", type=float, default=math.inf, help="keep what was used since")
    parser.add_argument("--gib", type=float, default=math.inf, help="keep at most this much")
    limits = parser.parse_args(argv)
    return exit_status(lambda: _prune(cache_folder(), limits.days, limits.gib))


def _prune(folder: Path, days: float, gib: float) -> int:
    if not (days >= 0 and gib >= 0):
        raise RecbenchError("--days and --gib take a number that is 0 or more.")
    paths = (path for pattern in _ENTRIES for path in folder.glob(pattern))
    entries = {path: path.stat() for path in paths if len(path.stem) == _KEY_LENGTH}
    total = left = sum(status.st_size for status in entries.values())
    oldest, removed = time.time() - days * 86_400, 0
    for path, status in sorted(entries.items(), key=lambda entry: entry[1].st_mtime):
        if status.st_mtime < oldest or left > gib * 2**30:
            path.unlink(missing_ok=True)
            path.with_suffix(".lock").unlink(missing_ok=True)
            left, removed = left - status.st_size, removed + 1
    if removed:
        print(f"Removed {counted(removed, 'file')} of {(total - left) / 2**20:,.1f} MiB.")
    print(f"{folder} holds {counted(len(entries) - removed, 'file')} of {left / 2**20:,.1f} MiB.")
    return 0
