"""A model that a run keeps, as its user meets it."""

import hashlib
import json
import os
import shutil
import sys
import tracemalloc
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import recbench
from recbench import RecbenchError
from recbench.commands.recommend import main
from tests.models import cases

pytestmark = pytest.mark.filterwarnings("ignore:.*still improving")
PLUG_INS = Path(__file__).parents[1] / "examples/plugin"
CLASSES = [name for name in cases.ALL if "_" not in name]  # the others differ in their loss
RNG = np.random.default_rng(0)
LOG = pd.DataFrame(
    [
        (f"{user:03}", f"é,{item}", time)
        for user in range(30)
        for time, item in enumerate(RNG.permutation(130)[:15])
    ],
    columns=["user", "item", "timestamp"],
)


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("RECBENCH_CACHE_DIR", raising=False)
    monkeypatch.setattr(sys, "path", [*sys.path])


def saved(model, save="tested", config_dir=None, **settings):
    """A run, whose folder has moved to `moved` and whose cache is gone."""
    settings = {"save": save, "trainer.max_epochs": 2, "trainer.accelerator": "cpu", **settings}
    keywords = {"filter": "none", "cutoffs": [12], "config_dir": config_dir, "out": "run"}
    if model in ("cease", "contentknn"):
        keywords["features"] = LOG.groupby("item")["timestamp"].agg(["min", "max"]) / 15
    run = recbench.run(LOG, model, settings=settings, **keywords)
    shutil.rmtree("multirun")
    Path("run").rename("moved")
    return run


def assert_lists_are_the_tested_ones(run, lists):
    found = lists.groupby("user")["item"].agg(list)
    assert len(found) == len(run.users) == 30
    for user, top, held_out in run.users[["user", "top", "held_out"]].to_numpy():
        assert found[user] == [item for item in top if item not in held_out][:10]
    assert lists.merge(LOG, on=["user", "item"]).empty


@pytest.mark.parametrize(
    ("name", "refit"), [*((name, False) for name in CLASSES), ("sasrec", True), ("ials", True)]
)
def test_the_lists_are_those_that_were_tested(name, refit):
    run = saved(name, refit=refit)
    assert_lists_are_the_tested_ones(run, recbench.load_model("moved").recommend())
    for file in Path("moved/model").glob("*.npz"):
        assert all(name.endswith(".npy") for name in zipfile.ZipFile(file).namelist())


@pytest.mark.parametrize("name", ["cml", "next_item"])
def test_a_plug_in_needs_its_code_only_for_long_lists(name, monkeypatch):
    run = saved(name, config_dir=PLUG_INS)
    with monkeypatch.context() as without:
        without.setitem(sys.modules, name, None)  # so that importing it fails
        stored = recbench.load_model("moved").recommend()
        with pytest.raises(RecbenchError, match="--config-dir"):
            recbench.load_model("moved").recommend(k=101)
    assert_lists_are_the_tested_ones(run, stored)
    with_code = recbench.load_model("moved", PLUG_INS)
    pd.testing.assert_frame_equal(with_code.recommend(), stored)
    assert len(with_code.recommend("007", k=999)) == LOG["item"].nunique() - 15


def test_ease_on_all_the_rows_is_that_of_a_plain_inverse():
    saved("ease", "all", **{"model.reg": 5})
    x = pd.crosstab(LOG["user"], LOG["item"])
    p = np.linalg.inv(x.T @ x + 5 * np.eye(x.shape[1]))
    scores = pd.DataFrame(x.to_numpy() @ (-p / p.diagonal()), x.index, x.columns).mask(x > 0)
    for user, found in recbench.load_model("moved").recommend(k=5).groupby("user"):
        assert np.allclose(found["score"], scores.loc[user].nlargest(5), atol=1e-5)
        assert np.allclose(found["score"], scores.loc[user, found["item"]], atol=1e-5)


def test_the_command_writes_the_same_lists_with_ids_as_text(capsys):
    saved("itemknn")
    assert main(["moved", "--k", "3", "--users", "007", "001", "--out", "recs.csv"]) == 0
    written = pd.read_csv("recs.csv", dtype={"user": str, "score": "float32"})
    lists = recbench.load_model("moved").recommend(["007", "001"], k=3)
    pd.testing.assert_frame_equal(written, lists)
    assert lists[["user", "rank"]].to_numpy().tolist()[2:4] == [["007", 3], ["001", 1]]
    assert main(["moved", "--users", "7"]) == 1
    assert "does not know the user '7'" in capsys.readouterr().err


def test_any_damaged_file_is_named():
    saved("pop")
    for file in sorted(Path("moved/model").iterdir()):
        whole = file.read_bytes()
        file.write_bytes(whole[:-9])
        with pytest.raises(RecbenchError, match=f"{file.name} is damaged"):
            recbench.load_model("moved")
        file.write_bytes(whole)


def test_a_run_without_save_has_no_model():
    recbench.run(LOG, "ease", filter="none", out="moved")
    with pytest.raises(RecbenchError, match=r"no saved model\. Run it again with save="):
        recbench.load_model("moved")


def test_a_plug_in_whose_code_scores_otherwise_is_refused(monkeypatch):
    saved("cml", config_dir=PLUG_INS)
    monkeypatch.setattr("cml.CML.score", lambda self, users: self.p(users) @ self.q.weight.T)
    with pytest.raises(RecbenchError, match="scores differently"):
        recbench.load_model("moved", PLUG_INS).recommend()


def edit_index(change):
    file = Path("moved/model/model.json")
    index = json.loads(file.read_text())
    change(index)
    file.write_text(json.dumps(index))


def as_released(index):
    """The first release kept no checksum of the index itself."""
    index["sha256"] = {
        name: hashlib.sha256(Path("moved/model", name).read_bytes()).hexdigest()
        for name in ("ids.json", "rows.npz", "weights.npz")
    }


@pytest.mark.parametrize("released", [False, True])
def test_a_changed_index_is_refused(released):
    saved("lightgcn")
    edit_index(as_released if released else lambda index: None)
    assert len(recbench.load_model("moved").recommend()) == 300
    whole = Path("moved/model/model.json").read_bytes()
    for change in (
        lambda index: index["params"].update(layers=1),
        lambda index: index["params"].pop("dim"),
        lambda index: index.update(params=[]),
        lambda index: index.update(seed=7),
        lambda index: index.update(tie_seed="0"),
        lambda index: index.pop("target"),
        lambda index: index["sha256"].pop("rows.npz"),
    ):
        edit_index(change)
        with pytest.raises(RecbenchError, match=r"model\.json is damaged"):
            recbench.load_model("moved")
        Path("moved/model/model.json").write_bytes(whole)


@pytest.mark.parametrize(
    ("name", "extra"),
    [
        ("rows.npz", "extra"),
        ("rows.npz", "seen.timestamps"),
        ("weights.npz", "dense:extra"),
        ("ids.json", "extra"),
    ],
)
def test_a_huge_extra_array_is_refused_unread(name, extra):
    """Also where the checksums have been made to match."""
    saved("pop")
    file = Path("moved/model", name)
    if name == "ids.json":
        file.write_text(f'{file.read_text()[:-1]}, "{extra}": [{"[]," * 10**6}[]]}}')
    else:
        np.savez_compressed(file, **dict(np.load(file)), **{extra: np.zeros(2**25, np.int8)})
    edit_index(as_released)
    tracemalloc.start()
    try:
        with pytest.raises(RecbenchError, match=f"{name} is damaged"):
            recbench.load_model("moved").recommend()
        assert tracemalloc.get_traced_memory()[1] < 2**22
    finally:
        tracemalloc.stop()


ODD_USERS = {"000": "-0iIx", "001": "@alice", "002": "+49 170", "003": "'=q", "004": '--"\\x'}


@pytest.fixture
def odd_lists():
    log = LOG.assign(user=LOG["user"].replace(ODD_USERS), item="=" + LOG["item"])
    recbench.run(
        log, "pop", filter="none", settings={"save": "all", "data.ids": "as_written"}, out="odd"
    )
    return recbench.load_model("odd").recommend(list(ODD_USERS.values()), k=2)[["user", "item"]]


def test_a_pipe_and_a_parquet_file_get_the_exact_ids(odd_lists, monkeypatch, capsys):
    asked = ["odd", "--users", *ODD_USERS.values(), "--k", "2"]
    assert list(odd_lists["user"].unique()) == list(ODD_USERS.values())
    assert main([*asked, "--out", "recs.parquet"]) == 0
    pd.testing.assert_frame_equal(pd.read_parquet("recs.parquet")[["user", "item"]], odd_lists)
    reading, writing = os.pipe()
    with os.fdopen(reading, encoding="utf-8") as pipe:
        with os.fdopen(writing, "w", encoding="utf-8") as end, monkeypatch.context() as patch:
            patch.setattr(sys, "stdout", end)
            assert main(asked) == 0
        pd.testing.assert_frame_equal(pd.read_csv(pipe)[["user", "item"]], odd_lists)
    assert capsys.readouterr().err == ""


def test_a_csv_file_is_safe_and_the_command_says_so(odd_lists, monkeypatch, capsys):
    asked = ["odd", "--k", "2", "--users", *ODD_USERS.values()]
    assert main([*asked, "--out", "recs.csv"]) == 0
    with Path("shell.csv").open("w", encoding="utf-8") as file, monkeypatch.context() as patch:
        patch.setattr(sys, "stdout", file)
        assert main(asked) == 0
    assert capsys.readouterr().err.count("ids, such as '-0iIx', which a spreadsheet") == 2
    assert Path("shell.csv").read_bytes() == Path("recs.csv").read_bytes()
    written = pd.read_csv("recs.csv")[["user", "item"]]
    pd.testing.assert_frame_equal(written, "'" + odd_lists)
    again = recbench.load_model("odd").recommend(written["user"].unique(), k=2)
    pd.testing.assert_frame_equal(again[["user", "item"]], odd_lists)


def test_recbench_reads_its_own_csv_file_back():
    log = LOG.assign(user=LOG["user"].replace(ODD_USERS), item="=" + LOG["item"])
    recbench.run(
        log, "pop", filter="none", settings={"save": "all", "data.ids": "as_written"}, out="odd"
    )
    assert main(["odd", "--out", "recs.csv"]) == 0
    run = recbench.run(
        log,
        "external",
        filter="none",
        settings={"model.path": "recs.csv", "data.ids": "as_written"},
    )
    lists = recbench.load_model("odd").recommend().groupby("user")["item"].agg(list)
    assert dict(zip(run.users["user"], map(list, run.users["top"]), strict=True)) == dict(lists)
