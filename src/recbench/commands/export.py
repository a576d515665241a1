"""Write a split as train.tsv, valid.tsv and test.tsv, for a model that lives in another tool.

    python -m recbench.export data=ml1m split=to_ls out=FOLDER

It takes the data, filter, split and seed keys of `python -m recbench`.
"""

import argparse
import shlex
from collections.abc import Sequence

from recbench.config.overrides import read_overrides, typed_path
from recbench.config.plan import make_plan
from recbench.errors import RecbenchError
from recbench.exit_status import exit_status
from recbench.phrases import listed

_KEYS = ("data", "filter", "split", "seed", "cache")


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command, and return its exit status."""
    parser = argparse.ArgumentParser(
        prog="python -m recbench.export",
        description=__doc__,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("settings", nargs="*", metavar="KEY=VALUE")
    parser.add_argument(
        "-cd", "--config-dir", action="append", default=[], help="a folder of your own configs"
    )
    arguments = parser.parse_intermixed_args(argv)
    return exit_status(lambda: _export(arguments.settings, arguments.config_dir))


def _export(arguments: Sequence[str], config_dirs: Sequence[str]) -> int:
    outs = [argument for argument in arguments if argument.lstrip("+").startswith("out=")]
    settings = [argument for argument in arguments if argument not in outs]
    for override in read_overrides(settings):
        key = override.key_or_group
        if key.partition(".")[0] not in _KEYS:
            raise RecbenchError(
                f"{key} has no effect on an export, which takes: {', '.join(_KEYS)}, out."
            )
        if override.is_sweep_override():
            raise RecbenchError(f"{key} has several values. Export one split at a time.")
    folder = outs[-1].partition("=")[2].strip("'\"") if outs else ""
    if not folder:
        raise RecbenchError("Say where the files go: add out=FOLDER.")
    out = typed_path(folder)
    plan = make_plan(settings, config_dirs=config_dirs)
    (job,) = plan.jobs
    if (target := job.split.own("target", "all")) != "all":
        raise RecbenchError(
            f"split.target={target} chooses among the test rows, which files cannot show. Leave "
            "it out of the export, and type it when you judge the lists on the original data."
        )

    # Imported late, so that help and typos do not wait for pandas.
    from recbench.data.exporting import write_split
    from recbench.data.prepare import prepare
    from recbench.execution.splits import describe_split

    split = prepare(job.data, job.filter, job.split, job.cache_dir)
    files = write_split(split, out)
    print(*plan.notes, *split.notes, describe_split(job, split), sep="\n")
    print(f"Wrote {listed(files)} to {out}. To judge your model's lists:")
    data = "data=presplit " + shlex.quote(f"data.path={out}")
    if job.split.own_candidates:  # which the files do not show
        data = shlex.join(settings)
    elif job.data.repeats == "keep":
        data += " data.repeats=keep"
    print(f"  recbench {data} model=external model.path=recs.tsv model.name=mine")
    return 0
