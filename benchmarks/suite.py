"""The ten real data sets on which defaults are chosen and judged. Set RECBENCH_DATA_DIR."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from recbench.config.plan import make_plan
from recbench.data.prepare import prepare
from recbench.data.split import Split
from recbench.job import Job
from recbench.locks import locked
from recbench.runs.csv_text import write_csv

RESULTS = Path(__file__).parent / "results"
# Each runs under its own default filter and split.
SUITE = (
    *("ml100k", "lastfm", "movietweetings", "yoochoose", "online_retail"),
    *("ml1m", "amazon_toys_5core", "citeulike", "amazon_beauty_5core", "gowalla"),
)
LEFT_OUT = ("online_retail", "amazon_beauty_5core", "gowalla")  # no rule is chosen on these


def planned(
    data: str, model: str, seed: int, keys: Sequence[str] = (), config_dirs: Sequence[str] = ()
) -> tuple[Job, Split]:
    arguments = [f"data={data}", f"model={model}", f"seed={seed}", "logger=none", *keys]
    (job,) = make_plan(arguments, config_dirs=config_dirs).jobs
    return job, prepare(job.data, job.filter, job.split, job.cache_dir)


def stored(path: Path) -> pd.DataFrame:
    return pd.read_csv(path) if path.exists() else pd.DataFrame(columns=["data", "model", "seed"])


def keep(path: Path, rows: pd.DataFrame, keys: Sequence[str] = ("data", "model", "seed")) -> None:
    """Add rows to a table of results, in place of those with the same keys."""
    with locked(path.with_name(f".{path.name}.lock")):
        table = stored(path)
        if len(table):
            old, new = (pd.MultiIndex.from_frame(one[list(keys)]) for one in (table, rows))
            rows = pd.concat([table[~old.isin(new)], rows])
        write_csv(rows.sort_values(["model", "data", "seed"], kind="stable"), path)
