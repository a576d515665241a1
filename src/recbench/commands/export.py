"""Write a split as train.tsv, valid.tsv and test.tsv, for a model that lives in another tool.

    python -m recbench.export data=ml1m split=to_ls out=FOLDER

It takes the data, filter, split and seed keys of `python -m recbench`.
"""

import shlex
from collections.abc import Sequence

from recbench.commands.data_keys import DataKeys, parse_data_keys
from recbench.config.plan import make_plan
from recbench.errors import RecbenchError
from recbench.exit_status import exit_status
from recbench.phrases import listed


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command, and return its exit status."""
    keys = parse_data_keys("recbench.export", __doc__, argv)
    return exit_status(lambda: _export(keys))


def _export(keys: DataKeys) -> int:
    keys.check("an export")
    settings, out, config_dirs = keys
    if out is None:
        raise RecbenchError("Say where the files go: add out=FOLDER.")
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
