"""A user's own split, and the way back from an exported one."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from recbench.data.exporting import write_split
from recbench.errors import RecbenchError
from tests.data.configs import make_split, split_settings
from tests.data.logs import everything, pairs, split_rows, write_rows
from tests.notes import said


@pytest.fixture
def given_split(file, tmp_path):
    def read(files, split="given", **data):
        for name, content in files.items():
            file(content, name)
        return make_split("presplit", split=split, path=tmp_path, **data)

    return read


@pytest.mark.parametrize("name", ["gt_rs", "kfold"])
def test_an_export_reads_back_exactly(tmp_path, name):
    split = make_split("demo", "core10", name)
    write_split(split, tmp_path / "out")
    back = make_split("presplit", split="given", path=tmp_path / "out")
    assert everything(back) == everything(split)
    assert json.loads((tmp_path / "out/counts.json").read_text())["test"] == len(split.test)


ids = st.text(st.characters(codec="utf-8", exclude_characters="\n\r\0"), max_size=5)
ids = (ids | st.text("\"\\\t ,;:|'=a0#", max_size=6)).filter(str.strip)


@settings(max_examples=30)
@given(st.lists(st.tuples(ids, ids, st.integers(-(2**62), 2**62)), max_size=8), st.booleans())
def test_any_ids_survive_an_export(tmp_path_factory, rows, timed):
    rows = [*rows, ("u", "a", 1), ("u", "b", 2)]  # often with no validation rows at all
    columns = ["user", "item", "time" if timed else "other_id"]
    split = split_rows(rows, "ro_ls", columns=columns, ids="as_written")
    out = tmp_path_factory.mktemp("out")
    write_split(split, out)
    assert everything(make_split("presplit", split="given", path=out)) == everything(split)


def test_ids_are_text_and_exported_as_typed(tmp_path):
    items = ["007", "7", "NA", "0", "4000000000"]
    path = write_rows(tmp_path / "log.csv", [("u", item, t) for t, item in enumerate(items)])
    write_split(make_split(path=path, ids="as_written"), tmp_path / "out")
    lines = [line for f in tmp_path.glob("out/*.tsv") for line in f.read_text().splitlines()[1:]]
    assert sorted(lines) == sorted(f"u\t{item}\t{t}" for t, item in enumerate(items))


def test_an_export_that_cannot_be_written(file):
    with pytest.raises(RecbenchError, match="Cannot write"):
        write_split(make_split("demo"), file("in the way") / "out")


def test_repeats_merge_within_a_file_and_are_refused_across_files(given_split):
    files = {"train.csv": "1,1\n1,2\n1,1\n", "valid.csv": "1,3\n", "test.csv": "1,4\n2,1\n"}
    counts = given_split(files).counts
    assert (counts["train"], counts["dropped_duplicates"]) == (2, 1)
    assert (counts["test_users"], counts["users_without_train"]) == (1, 1)

    overlapping = {"valid.csv": "1,2\n", "test.csv": "1,2\n1,4\n"}
    with pytest.raises(RecbenchError, match=r"1 \(user, item\) pair .* user '1' has item '2'"):
        given_split(overlapping)
    assert given_split({}, split="ro_ls").counts["interactions"] == 3


def test_validation_is_cut_from_train_where_there_is_none(given_split):
    train = "user,item,time\n" + "".join(f"u,i{t},{t}\n" for t in range(20)) + "v,i0,1\n"
    split = given_split({"books.train.inter": train, "books.test.inter": "user,item,time\nu,z,0"})
    assert pairs(split)["valid"] == {("u", "i18"), ("u", "i19")}
    assert any("no validation file" in note for note in said(split))


def test_times_of_different_precision_are_aligned(given_split):
    files = {"train.csv": "user,item,ts\nu,a,2\nu,b,10\n", "test.csv": "user,item,ts\nu,c,2.5\n"}
    assert pairs(given_split(files, split="to_ls"))["valid"] == {("u", "c")}


def test_times_in_only_some_files_are_dropped_with_a_warning(given_split):
    split = given_split({"train.csv": "user,item,ts\nu,a,2\n", "test.csv": "user,item\nu,c\n"})
    assert split.train.timestamps is None
    assert "Warning: no timestamps are used, as test.csv has none." in said(split)


def test_zero_labels_in_only_some_files_are_dropped_and_counted(given_split):
    files = {"train.csv": "user,item\nu,a\n", "test.csv": "user,item,label\nu,b,1\nu,c,0\nu,d,0\n"}
    split = given_split(files)
    assert (pairs(split)["test"], split.counts["dropped_label"]) == ({("u", "b")}, 2)
    with pytest.raises(RecbenchError, match=r"train\.csv has no rating column"):
        given_split(files, min_rating=1)


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"train.csv": "1,1\n"}, "no test file"),
        (
            {"train.csv": "1,1\n", "train.tsv": "1\t1\n", "test.csv": "1,2\n"},
            "Cannot tell the train",
        ),
        ({"train.csv": "1,1\n", "test.csv": "user,item\n"}, r"test\.csv is empty"),
        ({"train.csv": "1,1\n", "test.csv": "2,2\n"}, "No user of the test file"),
    ],
)
def test_refusals(given_split, files, message):
    with pytest.raises(RecbenchError, match=message):
        given_split(files)


TRAIN, TEST = "1,a\n1,b\n", "1,c\n"


@pytest.mark.parametrize(
    ("train", "valid", "test", "unused"),
    [
        ("shop_train.txt", "shop_validate.txt", "shop_test.txt", "notes.txt"),
        ("toy.train.rating", "toy.valid.rating", "toy.test.rating", "toy.test.negative"),
        ("u1.base", "u1.dev", "u1.test", "u.item"),
        ("base_train.csv", "base_val.csv", "base_test.csv", "base_items.csv"),
    ],
)
def test_files_are_found_by_name_and_the_others_are_named(given_split, train, valid, test, unused):
    split = given_split({train: TRAIN, valid: "1,d\n", test: TEST, unused: "(1,c)\t4\n"})
    assert [len(part) for part in pairs(split).values()] == [2, 1, 1]
    assert any(note.endswith(f"not used: {unused}.") for note in said(split))


def test_files_of_other_names_are_asked_for(given_split, tmp_path):
    with pytest.raises(RecbenchError, match=r"s\.part1, s\.part2.*data\.files\.train"):
        given_split({"s.part1": TRAIN, "s.part2": TEST})
    files = {"train": "s.part1", "test": "s.part2"}
    split = make_split("presplit", split="given", path=tmp_path, files=files)
    assert pairs(split)["test"] == {("1", "c")}
    with pytest.raises(RecbenchError, match="twice"):
        make_split("presplit", split="given", path=tmp_path, files=files | {"valid": "s.part1"})


def test_an_overlap_is_dropped_from_the_later_parts_on_request(given_split, tmp_path):
    with pytest.raises(RecbenchError, match=r"split\.overlap=drop"):
        given_split({"train": TRAIN, "valid": "1,a\n1,d\n", "test": "1,a\n1,c\n1,d\n"})
    split = given_split({}, split=split_settings("given", overlap="drop"))
    assert "Of 7 rows, dropped 3 whose pair is in an earlier part." in said(split)
    assert everything(split) == everything(given_split({"valid": "1,d\n", "test": TEST}))


def test_an_empty_validation_file_means_no_validation_part(given_split):
    split = given_split({"train.txt": TRAIN, "valid.txt": "", "test.txt": TEST})
    assert [len(part) for part in pairs(split).values()] == [2, 0, 1]


@pytest.mark.parametrize(
    ("test", "held_out"),
    [
        ("0 8 9\n1 7 8\n", "08 09 17 18"),
        ("0 8\n1 7 9\n2\n", "08 17 19"),
        ("0 8 1\n1 7 1\n", "08 17"),  # a label
        ("0 8 4\n0 9 5\n", "08 09"),  # a user with two rows
        ("0 8 978300009\n1 7 978300010\n", "08 17"),
    ],
)
def test_held_out_lists_of_one_length_follow_the_train_file(given_split, test, held_out):
    split = given_split({"train.txt": "0 1 2 3\n1 2 3 4 5\n2 1 5 6 7 8\n", "test.txt": test})
    assert pairs(split)["test"] == set(map(tuple, held_out.split()))


def test_train_lists_of_two_items_each_are_asked_about(given_split):
    with pytest.raises(RecbenchError, match=r"data\.format=lists"):
        given_split({"train.txt": "0 1 2\n1 2 3\n", "test.txt": "0 3\n"})
    assert given_split({}, format="lists").counts["interactions"] == 5


def test_sequential_files_keep_each_users_first_item(given_split):
    header = "user_id:token\titem_id_list:token_seq\titem_id:token\n"
    rows = {"train": "1\ta\tb\n1\ta b\tc\n", "valid": "1\ta b c\td\n", "test": "1\ta b c d\te\n"}
    split = given_split({f"s.{part}.inter": header + text for part, text in rows.items()})
    assert [sorted(i for _, i in part) for part in pairs(split).values()] == [
        [*"abc"],
        ["d"],
        ["e"],
    ]


def test_multivaes_files_are_read_as_they_are(tmp_path):
    for name, rows in {"train": "0,0\n0,1\n1,1", "test_tr": "2,0", "test_te": "2,1"}.items():
        (tmp_path / f"{name}.csv").write_text(f"uid,sid\n{rows}\n")
    split = make_split("presplit", split=split_settings("given", valid_ratio=0), path=tmp_path)
    assert [split.counts[key] for key in ("train", "test_in", "test", "new_users")] == [3, 1, 1, 1]
