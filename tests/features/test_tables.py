"""From a table of items to features, whatever its format."""

import json
import sys
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from recbench.data.settings import FRAME, DataSettings
from recbench.data.with_features import with_features
from recbench.errors import RecbenchError
from tests.data.logs import split_rows

SPLIT = split_rows(
    [(user, item, n) for user in "ab" for n, item in enumerate(["007", "7", "9", "5"])]
)
TABLE = pd.DataFrame(
    {
        "itemId": ["9", "007", "7", "stranger"],
        "genres": [["b"], ["a", "b"], [], ["z"]],
        "price": [1.5, 2.0, -3.0, 9.0],
        "vector": [[1.0, 2.0], [0.5, 0.25], [0.0, -1.0], [9.0, 9.0]],
    }
)
EXPECTED = {
    "9": [0, 1, 1.5, 1, 2],
    "007": [1, 1, 2, 0.5, 0.25],
    "7": [0, 0, -3, 0, -1],
    "5": [0] * 5,
}
ROLES = {"tags": "genres", "numbers": ["price", "vector"]}


def featured(source, cache=None, **keys):
    frame = source if isinstance(source, pd.DataFrame) else None
    data = DataSettings(
        source="file", features={"path": source if frame is None else FRAME, **keys}
    )
    return with_features(SPLIT, data, cache, frame)


def by_item(split):
    return dict(zip(split.item_ids, split.features.dense().tolist(), strict=True))


def piped(table):
    return table.assign(genres=table["genres"].str.join("|"), vector=table["vector"].map(np.array))


WRITERS = {
    "t.parquet": lambda table, path: table.to_parquet(path),
    "t.csv": lambda table, path: table.to_csv(path, index=False),
    "t.tsv.gz": lambda table, path: piped(table).to_csv(path, sep="\t", index=False),
    "german.csv": lambda table, path: table.to_csv(path, sep=";", decimal=",", index=False),
    "t.jsonl": lambda table, path: table.to_json(path, orient="records", lines=True),
    "t.xlsx": lambda table, path: piped(table).astype({"vector": str}).to_excel(path, index=False),
}


@pytest.mark.parametrize("name", WRITERS)
def test_every_format_and_any_order_of_the_rows_give_the_same_features(name, tmp_path):
    WRITERS[name](TABLE[::-1], tmp_path / name)
    framed = featured(TABLE, **ROLES)
    for _ in ("read", "from the cache"):
        split = featured(tmp_path / name, tmp_path, **ROLES)
        assert by_item(split) == by_item(framed) == EXPECTED
        assert split.features.digest == framed.features.digest
        assert split.notes[-1].code == "items_without_features"
    WRITERS[name](TABLE.assign(price=1.0), tmp_path / name)
    assert featured(tmp_path / name, tmp_path, **ROLES).features.digest != framed.features.digest


@pytest.mark.parametrize(
    ("text", "keys", "expected"),
    [
        ("id,x,y\n7,1,2\n9,3,4\n", {}, [1, 2]),
        ("7 0.5 1.5\n9 2.5 3.5\n", {}, [0.5, 1.5]),
        ("item,tag\n7,b\n9,a\n7,a\n", {"tags": "tag"}, [1, 1]),
        (json.dumps({"7": [4, 5], "9": [3]}), {"tags": 1}, [0, 1, 1]),
        ("9::Up (2009)::Fun|Kids\n7::Us (2019)::Fear\n", {"tags": 2}, [1, 0, 0]),
        ("1 x\n" * 7 + "2 x y\n0\n0\n", {"format": "counted"}, [1, 1]),
        ("item,x,y\n7,,2\n9,3,4\n5,6,1\nother,99,1\n", {}, [4.5, 2]),
        ("item,c\n7,Caf\u00e9 noir\n9,Cafe\u0301\u00a0noir\n", {"tags": "c"}, [1]),
        ("item,x,y\n7,,1\n9,1,\n", {}, [0, 1]),
        ('item,c\n7,"Action, Drama"\n9,Drama;War\n', {"tags": "c"}, [1, 1, 0]),
        ('item,c\n7,"Shoes, Bags"\n9,"Hats|Shoes, Bags"\n', {"tags": "c"}, [0, 1]),
        (",item,x\n0,7,5\n1,9,1\n", {}, [5]),
        (",0,1\n7,0.5,1\n9,1,2\n", {"header": True}, [0.5, 1]),
        ('item,x\n7,"1,200,000"\n9,"3,000"\n', {}, [1_200_000]),
        ("item_id:token\tclass:token_seq\n7\ta c's\n9\tb a\n", {"tags": "class"}, [1, 0, 1]),
        ('{"asin": "7", "c": [["a", "b"]]}\n{"asin": "9", "c": null}', {"tags": "c"}, [1, 1]),
        ("item,c\n7,\"{'a', 'b'}\"\n9,\"('b',)\"\n5,['a' 'c']\n", {"tags": "c"}, [1, 1, 0]),
        ('{"7": {"c": "a", "d": 1}, "9": {"c": "b"}}', {"tags": "c"}, [1, 0]),
        ('{"item": {"0": 7, "1": 9}, "c": {"0": "a", "1": "b"}}', {"tags": "c"}, [1, 0]),
        ('{"7": [0.5, 1], "9": [2.5, 3]}', {}, [0.5, 1]),
    ],
)
def test_layouts(file, text, keys, expected):
    assert by_item(featured(file(text), **keys))["7"] == expected


def test_a_frame_may_have_ids_as_its_index_bins_as_tags_and_vectors_of_two_types():
    vectors = [np.ones(1500, np.float32), np.zeros(1500)]
    table = pd.DataFrame({"bin": pd.cut([1, 9], 2), "vector": vectors}, index=["7", "9"])
    assert by_item(featured(table, tags="bin", numbers="vector"))["7"] == [1, 0, *vectors[0]]


def test_text_is_tf_idf_after_the_other_features_and_is_cut_to_dim():
    titles = ["red wine", "red red rose", "blue sky", "unused words"]
    table = TABLE.assign(title=titles)
    rows = by_item(featured(table, text="title", numbers="price"))
    common, rare = (1 + np.log(5 / (1 + n)) for n in (2, 1))  # of four items
    weights = np.array([0, 2 * common, rare, 0, 0])  # blue, red, rose, sky, wine
    assert rows["007"] == pytest.approx([2, *weights / np.linalg.norm(weights)])
    short = {
        item: np.array(row) for item, row in by_item(featured(table, text="title", dim=3)).items()
    }
    assert len(short["9"]) == 3
    assert short["9"] @ short["007"] == pytest.approx(np.dot(rows["9"][1:], rows["007"][1:]))


def test_an_encoders_vectors_are_cached_and_its_absence_is_explained(monkeypatch, tmp_path):
    def encode(texts, show_progress_bar):
        encoded.extend(texts)
        return np.array([[len(text), 1] for text in texts])

    encoded, table = [], TABLE.assign(title=["ab", "", "abc", "x"])
    package = SimpleNamespace(SentenceTransformer=lambda name: SimpleNamespace(encode=encode))
    monkeypatch.setitem(sys.modules, "sentence_transformers", package)
    for rows in (table, table[::-1]):
        found = by_item(featured(rows, tmp_path, text="title", encoder="mock"))
        assert found == {"9": [2, 1], "007": [0, 0], "7": [3, 1], "5": [0, 0]}
    assert encoded == ["ab", "abc"]
    monkeypatch.setitem(sys.modules, "sentence_transformers", None)
    with pytest.raises(RecbenchError, match="pip install sentence-transformers"):
        featured(table, tmp_path, text="title", encoder="another")


def test_a_real_encoder_by_name_and_from_a_folder(tmp_path):
    package = pytest.importorskip("sentence_transformers", reason="needs the extra `text`")
    name, titles = "sentence-transformers/all-MiniLM-L6-v2", ["a kitten", "a cat", "tax law", ""]
    package.SentenceTransformer(name).save(str(tmp_path))
    named, local = (
        by_item(featured(TABLE.assign(title=titles), text="title", encoder=encoder))
        for encoder in (name, str(tmp_path))
    )
    assert len(named["9"]) == 384 and named["9"] == pytest.approx(local["9"], abs=1e-5)
    assert np.dot(named["9"], named["007"]) > 0.5 > np.dot(named["9"], named["7"])


@pytest.mark.parametrize(
    ("text", "keys", "message"),
    [
        (
            "item,x\n07,1\n9,1\n",
            {},
            "only 1 of the 4 items. The log has '.*', and the table has '07'",
        ),
        ("item,x,name\n7,1,a\n9,1,b\n", {}, "Say what the columns.*'x', 'name'"),
        ("id,artist_id,x\n7,9,1\n9,7,1\n", {}, "Set data.features.item"),
        ('{"7": [4, 5], "9": [3, 1]}', {}, "Say what the columns"),
        (",0,1\n7,0.5,1\n9,1,2\n", {}, "data.features.header=true"),
        ("item,x\n7,\"[{'id': 1}]\"\n9,[]\n", {"tags": "x"}, "line 2.*holds objects"),
        ("a,b\n7,1\n9,1\n", {}, "Set data.features.item"),
        ("item,x\n7,1\n9,1\n7,2\n", {}, "several rows for the item '7'"),
        ("item,x\n7,1\n9,high\n", {"numbers": "x"}, "line 3.*not a finite number. Mend that row.$"),
        ("item,x\n7,[1. 2.]\n9,[1.]\n", {}, "line 3: the cell of 'x' has fewer than 2"),
        ("item,x\n7,[1 2 3]\n9,[1 ... 3]\n", {}, "line 3.*no finite number"),
        ("item,x\n7,1\n9,1\n", {"tags": "y"}, "data.features.tags=y is not a column"),
        ("item,x\n7,\n9,\n", {"text": "x"}, "has no words"),
        ('item,x\n7,"1,500"\n9,"2,500"\n', {"numbers": "x"}, "data.features.decimal=comma"),
        ("", {}, "is empty"),
    ],
)
def test_refusals(file, text, keys, message):
    with pytest.raises(RecbenchError, match=message):
        featured(file(text), **keys)
