"""Every version must open what format 1 stored, whole and with the same numbers.

The folder format1/ is never regenerated or edited: it stands for the files on users' disks. If a
test here fails, mend the reader. A later format gets a folder of its own beside it.

recbench 0.1.0 wrote it from the synthetic demo data, with `SETTINGS`: a sweep, a search and a run
that diverged, their analysis, the search's tuned file, and the export of `ro_rs`. Only the report's
page, figures, LaTeX and claims were left out, and the paths in one traceback were shortened.
"""

import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import recbench
from recbench.commands import consistency as analyse
from recbench.commands import run as cli
from recbench.commands import tuned
from recbench.config.plan import make_plan
from recbench.runs.csv_text import read_csv
from recbench.runs.folder import read_runs

SETTINGS = ["data.min_rating=5", "filter.min_user=8", "filter.min_item=3", "trainer.max_epochs=5"]
NDCG = {
    ("pop", "ro_rs"): 0.04403051892224496,
    ("pop", "to_ls"): 0.04005561341058452,
    ("ease", "ro_rs"): 0.29211700081895325,
    ("ease", "to_ls"): 0.16159295141569616,
    ("bprmf", "ro_rs"): 0.13127728994862095,
    ("bprmf", "to_ls"): 0.10419556098426148,
    ("itemknn", "ro_rs"): 0.2944413666438675,
}


@pytest.fixture(autouse=True)
def copy(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(Path(__file__).with_name("format1"), tmp_path / "format1"))
    monkeypatch.delenv("RECBENCH_CACHE_DIR", raising=False)


@pytest.fixture
def runs():
    found = read_runs([Path("sweep")])
    return {
        (run.record.plain()["model"], run.record.plain()["protocol"]["split"]["name"]): run
        for run in found
    }


def assert_holds_stored_table(table, name):
    stored = pd.read_csv(f"sweep/consistency/{name}.csv").astype(object).fillna("")
    found = table[stored.columns].astype(object).fillna("")
    assert found.to_dict("records") == [pytest.approx(row) for row in stored.to_dict("records")]


def test_runs_load_with_their_labels_and_scores():
    table = recbench.load_runs("sweep")
    scores = table.set_index(["model", "split"])["ndcg@10"]
    assert scores.dropna().to_dict() == NDCG
    assert table["status"].value_counts().to_dict() == {"ok": 7, "failed": 1}
    assert_holds_stored_table(table, "results")


@pytest.mark.parametrize("source", ["sweep", "sweep/consistency/results.csv"])
def test_the_runs_and_their_table_compare_as_they_did(source):
    assert_holds_stored_table(recbench.compare(source), "pairs")


def test_per_user_results_add_up_and_name_the_exported_test_items(runs):
    test = pd.read_csv("split/test.tsv", sep="\t").groupby("user")["item"].agg(list).to_dict()
    for (model, split), ndcg in NDCG.items():
        users = runs[model, split].users().to_pydict()
        ranks = np.array(users["ranks"]).ravel()  # one test item each
        assert len(users["user"]) == len(ranks) == 92
        assert users["ndcg@10"] == pytest.approx((ranks <= 10) / np.log2(ranks + 1))
        assert np.mean(users["ndcg@10"]) == pytest.approx(ndcg)
        for top, held_out, rank in zip(users["top"], users["held_out"], ranks, strict=True):
            assert len(top) == 10
            assert rank > 10 or [top[rank - 1]] == held_out
        if split == "ro_rs":
            assert dict(zip(users["user"], users["held_out"], strict=True)) == test


def test_history(runs):
    history = read_csv(Path("sweep/bprmf-16efdb2ccce6/history.csv")).astype(float)
    assert history["epoch"].tolist() == [1, 2, 3, 4, 5]
    assert history.iloc[-1].tolist() == [5, 0.6797622442245483, 0.10116389250543499]
    (fit,) = (run.record.plain()["fit"] for run in runs.values() if "16efdb2ccce6" in run.source)
    assert (fit["best_epoch"], fit["valid"], fit["converged"]) == (5, 0.10116389250543499, False)


def test_trials(runs):
    trials = runs["itemknn", "ro_rs"].trials()
    assert trials["model.k"].tolist() == [3, 3, 10, 10, 30, 30]
    best = trials.loc[trials["best"], ["trial", "status", "model.shrink", "valid"]]
    assert best.to_numpy().tolist() == [[3, "ok", 0, 0.21348153432628636]]
    assert runs["ease", "ro_rs"].trials() is None


def test_the_failed_run(runs):
    failed = runs["diverging", "ro_rs"]
    assert failed.record.plain()["error"]["type"] == "DivergedError"
    assert failed.users() is None


def test_the_report_uses_every_part():
    assert analyse.main(["sweep", "--out", "report", "--claim", "ease>bprmf"]) == 0
    page = Path("report/report.html").read_text(encoding="utf-8")
    claims = pd.read_csv("report/claims.csv")
    assert claims["verdict"].tolist() == ["ahead"] * 2  # a trained model's single fit has no test
    assert claims["users"].tolist() == [92] * 2  # takes the per-user results
    assert "k for ItemKNN" in page  # takes the trials
    assert "NaN or infinite score" in page
    assert all(f"{score:.4f}" in page for score in NDCG.values())


def test_the_exported_split_gives_the_stored_numbers_and_joins_the_stored_runs(runs):
    line = "data=presplit data.path=split model=pop model.name=again logger=none hydra.run.dir=new"
    assert cli.main(line.split()) == 0
    new, old = json.loads(Path("new/result.json").read_text()), runs["pop", "ro_rs"].record.plain()
    assert [new["counts"][part] for part in ("train", "valid", "test")] == [716, 92, 92]
    assert new["provenance"]["split_fingerprint"] == "6d20801a2ad23af49936868180c5ca44"
    assert {name: new["metrics"][name] for name in old["metrics"]} == pytest.approx(old["metrics"])
    again = recbench.load_runs(["sweep", "new"]).set_index("model").loc["again"]
    assert (again["data"], again["split"]) == ("demo[min_rating=5]", "ro_rs")


def test_a_new_run_joins_the_stored_runs_of_its_model():
    line = [*SETTINGS, "model=ease", "split=to_rs", "logger=none", "hydra.run.dir=new"]
    assert cli.main([*line, "model.reg=250"]) == 0  # the default of the stored runs
    with pytest.warns(UserWarning, match="code of ease is not on record for 2 of its 3 runs"):
        assert recbench.load_runs(["sweep", "new"])["model"].value_counts()["ease"] == 3


@pytest.mark.parametrize("written_anew", [False, True])
def test_the_tuned_file_applies_and_follows_from_the_stored_search(written_anew):
    if written_anew:
        shutil.rmtree("tuned")
        assert tuned.main(["sweep"]) == 0
    (job,) = make_plan([*SETTINGS, "split=ro_rs", "model=itemknn"]).jobs
    assert (job.model.params["k"], job.model.params["shrink"]) == (10, 0)
    assert (job.model.tuned.trials, job.model.tuned.valid) == (6, 0.213482)
    assert job.model.tuned.protocol == {axis: job.labels[axis] for axis in job.model.tuned.protocol}
