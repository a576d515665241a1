"""The same rows in cells of lists, in records, in shards and in matrices."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy import io, sparse

from recbench.errors import RecbenchError
from recbench.readers import stream
from tests.data.configs import make_split
from tests.data.logs import pairs, read_rows
from tests.readers.test_formats import binary

ROWS = [
    (str(u), str(10 + u + k), 1_700_000_000 + 9 * u + k) for u in (1, 2, 3) for k in range(u + 1)
]
LOG = pd.DataFrame(ROWS, columns=["user", "item", "timestamp"])
LISTS = LOG.groupby("user", as_index=False).agg(list)
RECORDS = [
    {"user": user, "history": own[["item", "timestamp"]].to_dict("records")}
    for user, own in LOG.groupby("user")
]
RATINGS = np.array([[5, 0, 0, 3, 0, 0], [0, 0, 4, 0, 0, 1], [2, 0, 0, 0, 0, 4]])
RATED = [(str(u), str(i), RATINGS[u, i]) for u, i in zip(*RATINGS.nonzero(), strict=True)]


def joined(gap):
    return LISTS.map(lambda cell: gap.join(map(str, cell)) if isinstance(cell, list) else cell)


WAYS = {
    "parquet": lambda: binary(LISTS.to_parquet),
    "json lines": lambda: LISTS.to_json(orient="records", lines=True),
    "printed lists": lambda: LISTS.to_csv(index=False),
    "commas": lambda: joined(",").to_csv(index=False),
    "spaces": lambda: joined(" ").to_csv(index=False, sep="\t"),
    "json records": lambda: "\n".join(map(json.dumps, RECORDS)),
    "parquet records": lambda: binary(pd.DataFrame(RECORDS).to_parquet),
}


@pytest.mark.parametrize("way", WAYS)
def test_lists_of_items_with_their_times(file, monkeypatch, way):
    monkeypatch.setattr(stream, "BLOCK", 10)
    assert read_rows(file(WAYS[way]()), columns={"item": "item"}) == ROWS


def test_a_list_in_a_column_that_is_named_by_its_position(file):
    path = file("1\tU1\t2024-01-01\tN1 N2 N3\tN4-1 N5-0\n2\tU2\t2024-01-02\tN2\tN1-1 N3-0\n")
    rows = read_rows(path, columns={"user": 1, "item": 3})
    assert ["".join(row[:2]) for row in rows] == ["U1N1", "U1N2", "U1N3", "U2N2"]
    with pytest.raises(RecbenchError, match="an id with a label"):
        read_rows(path, columns={"user": 1, "item": 4}, format="list_cells")


def test_a_list_of_labels_beside_the_items(file):
    path = file('user,items,labels\n1,"[7, 8, 9]","[1, 0, 1]"\n')
    assert read_rows(path) == [("1", "7", 1), ("1", "9", 1)]


def write_shards(folder, pattern, count):
    folder.mkdir(exist_ok=True)
    for number, rows in enumerate(np.array_split(LOG.index, count)):
        path, part = folder / pattern.format(number), LOG.loc[rows]
        part.to_parquet(path) if path.suffix == ".parquet" else part.to_csv(path, index=False)
    return folder


@pytest.mark.parametrize(
    ("pattern", "count"),
    [("train-{:05}-of-00002.parquet", 2), ("part-{}.csv.gz", 11), ("{:04}.parquet", 1)],
)
def test_a_folder_of_shards_is_one_log(tmp_path, pattern, count):
    (write_shards(tmp_path, pattern, count) / "README.md").write_text("Synthetic rows.")
    assert read_rows(tmp_path) == ROWS


def test_each_part_may_have_shards_and_all_must_be_there(tmp_path):
    write_shards(tmp_path, "train-{:05}-of-00003.parquet", 3)
    LOG[:1].assign(item="99").to_parquet(tmp_path / "test-00000-of-00001.parquet")

    def interactions():
        split = make_split("presplit", split="given", path=tmp_path, cache_dir=tmp_path / ".cache")
        assert pairs(split)["test"] == {("1", "99")}
        return split.counts["interactions"]

    assert interactions() == len(ROWS) + 1
    LOG[-1:].to_parquet(last := tmp_path / "train-00002-of-00003.parquet")
    assert interactions() == len(ROWS) - 1
    LOG[-1:].rename(columns={"item": "movie"}).to_parquet(last)
    with pytest.raises(RecbenchError, match="different columns"):
        interactions()
    last.unlink()
    with pytest.raises(RecbenchError, match=r"one of 3 shards, but .* has 2"):
        interactions()


@pytest.mark.parametrize("kind", [sparse.csr_matrix, sparse.csc_array, sparse.coo_array])
@pytest.mark.parametrize("save", [sparse.save_npz, io.mmwrite])
def test_a_sparse_matrix_has_users_as_rows(file, kind, save):
    assert sorted(read_rows(file(binary(lambda f: save(f, kind(RATINGS)))))) == RATED


@pytest.mark.parametrize("indices", [np.array([9]), np.array([None], object)])
def test_a_damaged_or_pickled_matrix_is_refused(file, indices):
    arrays = {"format": b"csr", "shape": (1, 2), "data": [1], "indptr": [0, 1], "indices": indices}
    with pytest.raises(RecbenchError, match="cannot be read as a sparse matrix"):
        read_rows(file(binary(lambda f: np.savez(f, **arrays))))


@pytest.mark.parametrize(
    "write",
    [
        lambda f: np.savetxt(f, RATINGS, "%d"),
        lambda f: np.savetxt(f, RATINGS, delimiter=","),
        lambda f: pd.DataFrame(RATINGS).replace(0, np.nan).rename_axis("user").to_csv(f),
    ],
)
def test_a_dense_matrix_is_named_as_one_and_then_read(file, write):
    with pytest.raises(RecbenchError, match=r"looks like a matrix.*data\.format=matrix"):
        read_rows(path := file(binary(write)))
    assert sorted(read_rows(path, format="matrix")) == RATED
