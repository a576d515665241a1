"""A model that a run keeps, as its user meets it."""

import shutil
import sys
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import recbench
from recbench import RecbenchError
from recbench.recommend import main
from tests.models import cases

pytestmark = pytest.mark.filterwarnings("ignore:.*still improving")
PLUG_INS = Path(__file__).parents[1] / "examples/plugin"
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
    ("name", "refit"), [*((name, False) for name in cases.ALL), ("sasrec", True), ("ials", True)]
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
