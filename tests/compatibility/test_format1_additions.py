"""Every version must open what was added to format 1, whole and with the same numbers.

Like format1/, the folder format1_additions/ is never regenerated or edited. It was written from the
synthetic demo data with `SETTINGS`, and holds:

    saved/                each built-in kind of model, and the example plug-in CML
    recommendations.csv   what each of them gave two users when it was saved
    sweep/                a settled claim, with refits and groups, and the report's CSV tables
    window/               a sequential model in a window of time, stopped on Recall@10
    search/, tuned/       a search, and its tuned file with the data's fingerprint
    split/                an export that keeps the file's order among equal times
"""

import json
import shutil
from pathlib import Path

import pandas as pd
import pytest

import recbench
from recbench.commands import run as cli
from recbench.config.plan import make_plan

SAMPLES = Path(__file__).with_name("format1_additions")
SETTINGS = ["data.min_rating=5", "filter.min_user=8", "filter.min_item=3", "trainer.max_epochs=3"]
LISTS = pd.read_csv(SAMPLES / "recommendations.csv", dtype={"user": str, "item": str})


@pytest.fixture
def copy(tmp_path, monkeypatch):
    shutil.copytree(SAMPLES, tmp_path / "samples", ignore=shutil.ignore_patterns("saved"))
    monkeypatch.chdir(tmp_path / "samples")
    monkeypatch.delenv("RECBENCH_CACHE_DIR", raising=False)


def assert_recommends_as_it_did(model, name):
    stored = LISTS[LISTS["model"] == name].drop(columns="model").reset_index(drop=True)
    found = model.recommend(stored["user"].unique(), k=3)
    pd.testing.assert_frame_equal(found, stored, check_dtype=False, rtol=1e-4, atol=1e-7)


@pytest.mark.parametrize("name", LISTS["model"].unique())
def test_a_saved_model_recommends_as_it_did(name):
    assert_recommends_as_it_did(recbench.load_model(SAMPLES / "saved" / name), name)


def test_a_saved_plug_in_loads_with_its_code():
    code = Path(__file__).parents[2] / "examples/plugin"
    model = recbench.load_model(SAMPLES / "saved/cml", config_dir=code)
    assert_recommends_as_it_did(model, "cml")
    assert len(model.recommend(model.users[0], k=120)) == 120  # more than its stored list


def test_the_sweep_gives_its_stored_tables(tmp_path):
    recbench.make_report(SAMPLES / "sweep", out=tmp_path)
    for name in ("results", "groups", "fits", "claims"):
        stored = pd.read_csv(SAMPLES / f"sweep/consistency/{name}.csv")
        assert len(stored)
        if name == "claims":  # the claim was settled, and its one interval allows for its looks
            stored[["low", "high"]] = stored[["holm_low", "holm_high"]]
        pd.testing.assert_frame_equal(pd.read_csv(tmp_path / f"{name}.csv")[stored.columns], stored)


def test_the_window_keeps_its_labels():
    (row,) = recbench.load_runs(SAMPLES / "window").to_dict("records")
    assert (row["model"], row["split"]) == ("sasrec", "windows[window=1]")
    assert "monitor=recall@10" in row["stopping"]
    assert (row["unreleased@10"], row["gauc"]) == pytest.approx((0.28, 0.5104), abs=5e-5)


def test_the_tuned_file_applies_to_its_own_data(copy):
    line = [*SETTINGS, "split=to_rs", "model=itemknn", "logger=none", "hydra.run.dir=new"]
    assert make_plan(line).jobs[0].model.params["k"] == 30
    assert cli.main(line) == 0
    new, old = (json.loads(Path(run, "result.json").read_text()) for run in ("new", "search"))
    assert new["fit"]["tuning"] == "tuned"
    assert new["metrics"] == pytest.approx(old["metrics"])


def test_the_exported_split_gives_the_stored_refit(copy):
    line = "data=presplit data.path=split model=pop refit=true logger=none hydra.run.dir=new"
    assert cli.main(line.split()) == 0
    new = json.loads(Path("new/result.json").read_text())
    stored = [json.loads(path.read_text()) for path in Path("sweep").glob("pop-*/result.json")]
    (old,) = (result for result in stored if result["seed"] == 0)
    assert new["provenance"]["split_fingerprint"] == old["provenance"]["split_fingerprint"]
    assert new["metrics"] == pytest.approx(old["metrics"])
    for name, group in old["groups"].items():
        assert new["groups"][name] == pytest.approx(group)


def test_new_runs_join_the_stored_ones_as_one_model(copy):
    line = [*SETTINGS, "model=ease", "model.reg=250", "refit=true", "seed=9", "logger=none"]
    line += ["split=to_ls", "split.ties=file", "trainer.valid_every=1", "hydra.run.dir=new"]
    assert cli.main(line) == 0
    table = recbench.load_runs(["sweep", "new"])
    assert table["model"].value_counts().to_dict() == {"ease": 4, "pop": 3}
    assert table[["data", "filter", "split", "stopping", "refit"]].drop_duplicates().shape[0] == 1
