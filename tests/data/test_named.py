"""The named sets whose files are not laid out as MovieLens's, against pandas' reading of them."""

import gzip

import pandas as pd
import pytest

from recbench.config.plan import make_plan
from recbench.data.prepare import has_time, prepare
from tests.data.configs import filter_settings
from tests.data.logs import pairs
from tests.notes import said

SPLITS = {
    "amazon_beauty_5core": "to_ls",
    "movietweetings": "to_rs",
    "citeulike": "ro_rs",
    "yoochoose": "to_rs",
    "online_retail": "to_rs",
}
TABLES = {
    "amazon_beauty_5core": ("amazon2014-beauty-5core/interactions.csv.gz", [0, 1], {}),
    "movietweetings": ("movietweetings-100k/ratings.dat.gz", [0, 2], {"sep": ":", "header": None}),
    "yoochoose": ("yoochoose-100k/train_full.txt.gz", [0, 1], {"sep": "\t"}),
    "online_retail": ("online-retail/online_retail.csv.gz", [6, 1], {}),
}


def plain_pairs(folder, name):
    if name == "citeulike":
        with gzip.open(folder / "citeulike-a/users.dat.gz", "rt") as lines:
            return {(str(n), item) for n, line in enumerate(lines) for item in line.split()[1:]}
    file, columns, options = TABLES[name]
    table = pd.read_csv(folder / file, dtype=str, **options)
    if name == "online_retail":  # the publisher marks a cancellation by its invoice's number
        table = table[~table["InvoiceNo"].str.startswith("C")]
    return set(table.iloc[:, columns].dropna().itertuples(index=False, name=None))


@pytest.mark.parametrize("name", SPLITS)
def test_the_defaults(name):
    (job,) = make_plan([f"data={name}"]).jobs
    assert (job.filter.name, job.split.name) == ("core5", SPLITS[name])
    assert has_time(job.data) == (name != "citeulike")
    assert make_plan([f"data={name}", "split=ro_ls"]).jobs[0].split.name == "ro_ls"


@pytest.mark.parametrize("name", SPLITS)
def test_every_interaction_of_the_real_file_is_kept(data_dir, name):
    (job,) = make_plan([f"data={name}"]).jobs
    split = prepare(job.data, filter_settings("none"), job.split, None)
    assert set().union(*pairs(split).values()) == plain_pairs(data_dir, name)
    assert not [note for note in said(split) if note.startswith("Warning")]
