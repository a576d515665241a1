"""Every version must open the stored files that have new users, repeats or item features.

Like the other samples, histories_and_features/ is never regenerated or edited. It was written from
its own synthetic log.csv and items.csv, and holds:

    saved/                the models that the older samples lack, some with repeats or features
    recommendations.csv   what each of them gave two known users and a new one
    sweep/                races on held-out users, with more metrics, and the report's CSV tables
    targets/              successive targets under one timeline, with repeats
    cold/, tuned/         a race on cold items, and its tuned file
    split/                an export with the histories of held-out users
"""

import json
import shutil
from pathlib import Path

import pandas as pd
import pytest

import recbench
from recbench.commands import run as cli

SAMPLES = Path(__file__).with_name("histories_and_features")
LISTS = pd.read_csv(SAMPLES / "recommendations.csv")
LOG = "data=file data.path=log.csv"


@pytest.fixture
def rerun(tmp_path, monkeypatch):
    shutil.copytree(SAMPLES, tmp_path / "samples", ignore=shutil.ignore_patterns("saved"))
    monkeypatch.chdir(tmp_path / "samples")
    monkeypatch.delenv("RECBENCH_CACHE_DIR", raising=False)

    def run(line):
        assert cli.main(f"{line} logger=none hydra.run.dir=new".split()) == 0
        return result(Path("new"))

    return run


def result(folder):
    return json.loads((folder / "result.json").read_text())


@pytest.mark.parametrize("name", LISTS["model"].unique())
def test_a_saved_model_recommends_as_it_did(name):
    model = recbench.load_model(SAMPLES / "saved" / name)
    known = model.recommend(["u1", "u2"], k=3)
    new = model.recommend(history={"new": ["i3", "i7", "i9"]}, k=3)
    stored = LISTS[LISTS["model"] == name].drop(columns="model").reset_index(drop=True)
    found = pd.concat([known, new], ignore_index=True)
    pd.testing.assert_frame_equal(found, stored, check_dtype=False, rtol=1e-4, atol=1e-7)


def test_the_sweep_gives_its_stored_tables(tmp_path):
    recbench.make_report(SAMPLES / "sweep", out=tmp_path)
    for name in ("results", "groups", "fits", "claims", "leaderboard", "ranks"):
        stored = pd.read_csv(SAMPLES / f"sweep/consistency/{name}.csv")
        assert len(stored)
        pd.testing.assert_frame_equal(pd.read_csv(tmp_path / f"{name}.csv")[stored.columns], stored)


def test_successive_targets_keep_their_labels_and_scores(rerun):
    (row,) = recbench.load_runs("targets").to_dict("records")
    assert (row["data"], row["split"]) == ("log.csv[repeats=keep]", "gt_rs[target=successive]")
    new = rerun(f"{LOG} model=sr split=gt_rs split.target=successive data.repeats=keep")
    assert new["metrics"] == pytest.approx({name: row[name] for name in new["metrics"]})


def test_the_tuned_file_applies_to_its_own_features(rerun):
    features = "data.features.path=items.csv data.features.tags=tags"
    new = rerun(f"{LOG} {features} model=cease split=cold_items metrics=[diversity]")
    assert new["fit"]["tuning"] == "tuned"
    assert new["metrics"] == pytest.approx(result(Path("cold"))["metrics"])


def test_the_exported_split_tests_the_stored_held_out_users(rerun):
    new = rerun("data=presplit data.path=split model=pop metrics=[capped_recall,gini]")
    (old,) = (one for one in map(result, Path("sweep").glob("pop-*")) if one["seed"] == 0)
    assert new["metrics"] == pytest.approx(old["metrics"])
