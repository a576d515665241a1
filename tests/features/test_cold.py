"""Cold items, the content models in a sweep, and the metrics beyond accuracy."""

import sys
from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import recbench
from recbench.commands import tuned
from recbench.commands.run import main
from recbench.errors import RecbenchError
from recbench.models.pop import Pop
from tests.cases import oracle
from tests.data.configs import split_settings
from tests.data.logs import pairs, split_rows
from tests.plugins.conftest import EXAMPLES

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
RNG = np.random.default_rng(0)
# Each user likes one of eight tags.
ITEMS = pd.DataFrame({"item": [f"i{n}" for n in range(400)], "tag": np.arange(400) % 8})
LOG = pd.DataFrame(
    [
        (f"u{user}", f"i{8 * n + user % 8}", time)
        for user in range(160)
        for time, n in enumerate(RNG.permutation(50)[:25])
    ],
    columns=["user", "item", "timestamp"],
)
SPLIT = split_rows(LOG, split_settings("cold_items"))


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch, no_workers):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("RECBENCH_CACHE_DIR", raising=False)
    monkeypatch.setattr("sys.path", [*sys.path])


def run(model, features=ITEMS, settings=(), **options):
    settings = {"data.features.tags": "tag", "trainer.max_epochs": 8, **dict(settings)}
    options = {"split": "cold_items", "filter": "none", "settings": settings} | options
    return recbench.run(LOG, model, features=features, **options)


def test_items_are_dealt_whole_and_ranked_among_their_own_part():
    train, valid, test = ({item for _, item in part} for part in pairs(SPLIT).values())
    assert (len(train), len(valid), len(test), len(train | valid | test)) == (320, 40, 40, 400)
    tags, found = ITEMS.set_index("item")["tag"], run("contentknn", settings={"model.k": None})

    def judged(part, items):
        own = oracle.by_user(pairs(SPLIT)[part])
        cases = [(user, [], {item for _, item in rows}) for user, rows in own.items()]
        catalogue = [item for item in SPLIT.item_ids if item in items]
        by_user = oracle.judged(
            cases, catalogue, lambda u, h, i: int(tags[i] == int(u[1:]) % 8), 10, False
        )
        return pytest.approx(oracle.mean(by_user, "ndcg@10"))

    assert found.metrics["ndcg@10"] == judged("test", test)
    assert found.result["fit"]["valid"] == judged("valid", valid)
    assert found.result["groups"]["items_cold"]["ndcg@10"] == found.metrics["ndcg@10"]
    sampled = run("random", sampling="pop100").users["top"]
    assert set(np.concatenate(sampled)) == test


@pytest.mark.parametrize(
    "model", ["contentknn", "cease", "tower", "pop", "ease", "ials", "bprmf", "sasrec"]
)
def test_only_a_model_with_features_finds_planted_cold_items(model):
    auc = run(model, config_dir=EXAMPLES).metrics["auc"]
    assert auc > 0.85 if model in ("contentknn", "cease", "tower") else abs(auc - 0.5) < 0.07


def test_the_cache_and_the_report_follow_the_features_and_not_the_order_of_their_rows():
    first, shuffled = run("contentknn"), run("contentknn", ITEMS.sample(frac=1, random_state=0))
    assert shuffled.result["fit"]["cached"] and shuffled.metrics == first.metrics
    other = ITEMS.assign(tag=RNG.permutation(ITEMS["tag"]))
    runs = [first, run("contentknn", other), run("pop"), run("pop", other, seed=1)]
    assert runs[1].metrics["auc"] < 0.6
    assert recbench.load_runs(runs)["model"].nunique() == 3


class Knowing(Pop):
    def solve(self):
        train = self.interactions
        assert train.item_features.argmax(1).tolist() == [int(i[1:]) % 8 for i in train.item_ids]
        times = LOG.set_index(["user", "item"])["timestamp"]
        named = [
            (train.user_ids[u], train.item_ids[i])
            for u, i in zip(train.users, train.items, strict=True)
        ]
        assert train.timestamps.tolist() == times[named].tolist() and train.counts.eq(1).all()
        super().solve()


def test_a_plug_in_can_tell_which_item_is_which():
    assert run(Knowing).result["status"] == "ok"
    with pytest.raises(RecbenchError, match=r"data\.features\.path"):
        recbench.run(LOG, Knowing)


@pytest.mark.parametrize("model", ["contentknn", "tower"])
def test_a_saved_model_keeps_its_features(model):
    run(model, settings={"save": "tested"}, config_dir=EXAMPLES, out="kept")
    items = recbench.load_model("kept", config_dir=EXAMPLES).recommend("u3", 5)["item"]
    assert {int(item[1:]) % 8 for item in items} == {3}


def test_gini_popularity_and_diversity():
    vectors = RNG.normal(size=(400, 2)) * (np.arange(400) % 5 > 0)[:, None]
    table = ITEMS.assign(vector=list(vectors), tag=ITEMS["tag"].where(np.arange(400) % 10 > 0))
    metrics, numbers = ["gini", "popularity", "diversity"], {"data.features.numbers": "vector"}
    found = run("itemknn", table, numbers, split="to_ls", metrics=metrics)
    lists = [[int(item[1:]) for item in top] for top in found.users["top"]]

    shown = np.bincount(np.concatenate(lists), minlength=400)
    assert found.metrics["gini@10"] == pytest.approx(
        abs(shown[:, None] - shown).mean() / 2 / shown.mean()
    )
    counts = LOG[LOG["timestamp"] < 23]["item"].value_counts()
    expected = [np.mean([counts[f"i{item}"] for item in own]) for own in lists]
    assert found.users["popularity@10"].tolist() == pytest.approx(expected)
    rows = np.hstack([pd.get_dummies(table["tag"]), vectors])
    rows /= np.linalg.norm(rows, axis=1, keepdims=True).clip(min=1e-9)
    expected = [1 - np.mean([rows[a] @ rows[b] for a, b in combinations(own, 2)]) for own in lists]
    assert found.users["diversity@10"].tolist() == pytest.approx(expected, abs=1e-5)


def test_the_study_its_plot_and_what_it_does_without_features(capfd):
    LOG.to_csv("log.csv", index=False)
    ITEMS.to_csv("items.csv", index=False)
    line = "study=cold data=file data.path=log.csv seed=0 search=none logger=none".split()  # noqa: SIM905
    table = "data.features.path=items.csv data.features.tags=tag metrics=[gini] hydra.sweep.dir=out"
    assert main([*line, *table.split()]) == 0
    assert "ContentKNN &" in Path("out/consistency/tables/main.tex").read_text()
    assert "items of their own part" in Path("out/consistency/tables/methods.tex").read_text()
    assert Path("out/consistency/figures/trade-off-gini.pdf").exists()
    assert main([*line, "split=ro_rs", "model=random,cease"]) == 0
    assert "no item features, so the sweep skips cease" in " ".join(capfd.readouterr().out.split())
    for keys in ("model=cease", "metrics=[diversity]"):
        assert main([keys]) == 1
        assert "reads item features" in capfd.readouterr().err


def test_outside_lists_are_judged_among_the_cold_items():
    own = run("contentknn", settings={"model.k": None})
    scores = LOG[["user"]].drop_duplicates().merge(ITEMS, how="cross")
    scores["score"] = 1 * (scores["user"].str[1:].astype(int) % 8 == scores.pop("tag"))
    scores.to_csv("lists.csv", index=False)
    outside = run("external", settings={"model.path": "lists.csv"})
    assert outside.metrics["ndcg@10"] == own.metrics["ndcg@10"]


def test_columns_name_a_variant_whatever_the_filter_and_a_tuned_file_knows_them():
    table = ITEMS.assign(other=ITEMS["tag"] % 2)
    runs = [
        run("cease", table, {"data.features.tags": tags}, filter=filter)
        for tags in ("tag", "other")
        for filter in ("none", "core10")
    ]
    assert recbench.load_runs(runs)["model"].value_counts().tolist() == [2, 2]
    run("cease", table, {"search.trials": 2}, search="race", out="searched")
    assert tuned.main(["searched"]) == 0
    fits = [run("cease", table, {"data.features.tags": t}).result["fit"] for t in ("tag", "other")]
    assert [fit["tuning"] for fit in fits] == ["tuned", "default"]
