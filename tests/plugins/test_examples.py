"""The examples of a metric, a split and an estimator, from the command line and from Python."""

import importlib
import os
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from implicit.als import AlternatingLeastSquares
from implicit.nearest_neighbours import CosineRecommender
from scipy.sparse import csr_matrix

import recbench
from recbench.commands import export
from recbench.commands.run import main
from recbench.config.plan import make_plan
from recbench.data.prepare import prepare
from tests.execution.lab import synthetic_log
from tests.plugins.conftest import EXAMPLES

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning", "ignore:Method expects CSR")
LOG = synthetic_log()


class Counts:
    def fit(self, matrix):
        self.counts = np.asarray(matrix.sum(0)).ravel()

    def score(self, users):
        return np.tile(self.counts, (len(users), 1))


def make_als(seed, **values):
    return AlternatingLeastSquares(random_state=seed, **values)


def test_the_examples_reach_the_main_table_and_python_shares_their_fits(mine):
    line = "-m model=als,pop split=weekend metrics=[tail] seed=0,1 search.trials=2 logger=none"
    assert main([*line.split(), "--config-dir", str(EXAMPLES), "hydra.sweep.dir=out"]) == 0
    table = Path("out/consistency/tables/main.tex").read_text()
    assert all(
        text in table for text in ("ALS &", "TailShare@10", "the weekend split", "working days")
    )

    report = recbench.sweep(
        "demo",
        ["als", "pop"],
        split="weekend",
        metrics=["tail"],
        seed=range(2),
        settings={"search.trials": 2},
        config_dir=EXAMPLES,
    )
    assert all(run.result["fit"]["cached"] for run in report.runs)
    pd.testing.assert_frame_equal(report.tables["results"], recbench.load_runs("out"))
    (verdict,) = (
        recbench.make_report("out", metrics="tail@10", claims="als>pop")
        .tables["claims"]
        .itertuples()
    )
    assert (verdict.verdict, verdict.basis) == ("holds", "replicates")

    keys = ["--config-dir", str(EXAMPLES), "split=weekend", "out=parts"]
    assert export.main(keys) == 0
    for part, days in (("train", range(5)), ("test", (5, 6))):
        times = pd.read_csv(f"parts/{part}.tsv", sep="\t")["timestamp"]
        assert set(pd.to_datetime(times, unit="s").dt.dayofweek) == set(days)


@pytest.mark.parametrize("kind", ["als", "cosine"])
def test_a_model_of_implicit_gives_the_lists_that_it_gives_alone(mine, kind):
    def make(seed):
        return make_als(seed, factors=4) if kind == "als" else CosineRecommender(K=3)

    run = recbench.run(LOG, {"theirs": make}, seed=3, cutoffs=[3])
    (job,) = make_plan(["data=file", "data.path=log.csv", "seed=3"]).jobs
    split = prepare(job.data, job.filter, job.split, None)

    def matrix(*parts):
        pairs = [np.concatenate([getattr(p, side) for p in parts]) for side in ("users", "items")]
        return csr_matrix((np.ones(len(pairs[0])), pairs), (split.n_users, split.n_items))

    (model := make(3)).fit(matrix(split.train), show_progress=False)
    seen = matrix(split.train, split.valid)
    for user, top in enumerate(run.users["top"]):
        rows = matrix(split.train)[user]
        items, scores = model.recommend(user, rows, 30, filter_already_liked_items=False)
        theirs = {
            split.item_ids[i]: s for i, s in zip(items, scores, strict=True) if not seen[user, i]
        }
        best = sorted(theirs.values(), reverse=True)[:3]
        assert [theirs[item] for item in top[: len(best)]] == pytest.approx(best, rel=1e-5)


def test_a_sweep_takes_names_classes_functions_instances_and_dicts(mine):
    models = {
        "pop": "pop",
        "class": Counts,
        "bare": lambda seed: Counts(),
        "ease": Counts(),  # the name of a built-in one
        "strong": {"defaults": ["ease"], "reg": 5.0},
        "als": {"_target_": make_als, "factors": 4, "space": {"regularization": np.array([1, 10])}},
    }
    options = {"split": "ro_rs", "settings": {"search.trials": 2}}
    report = recbench.sweep(LOG, models, **options, out="out")
    scores = report.tables["results"].set_index("model")["ndcg@10"]
    assert set(scores.index) == set(models)
    assert scores[["class", "bare", "ease"]].tolist() == [scores["pop"]] * 3
    fits = {run.result["model"]: run.result["fit"] for run in report.runs}
    assert (fits["als"]["tuning"], fits["als"]["search"]["trials"]) == ("searched", 2)
    assert fits["strong"]["params"] == {"reg": 5.0}
    assert Path("out/consistency/report.html").is_file() and len(recbench.load_runs("out")) == 6

    again = recbench.sweep(LOG, models, **options).runs
    assert {run.result["model"] for run in again if not run.result["fit"]["cached"]} == {
        "bare",
        "ease",
    }


def test_a_closure_never_gets_another_closures_fit(mine):
    def scored(sign):
        class Signed(Counts):
            def score(self, users):
                return sign * super().score(users)

        return recbench.run(LOG, {"signed": lambda seed: Signed()}).metrics["auc"]

    assert scored(1) == pytest.approx(1 - scored(-1))
    assert scored(1) > 0.55


def test_a_value_that_is_changed_in_an_imported_module_gives_a_new_fit(mine):
    code = """
    from tests.plugins.test_examples import Counts
    SIGN = 1
    class Signed(Counts):
        def score(self, users):
            return SIGN * super().score(users)
    """
    mine.write("knob.py", code)
    os.utime("mine/knob.py", (0, 0))
    sys.path.append(str(Path("mine").absolute()))
    knob = importlib.import_module("knob")
    first, again = (recbench.run(LOG, knob.Signed) for _ in range(2))
    knob.SIGN = -1
    assert again.result["fit"]["cached"]
    assert recbench.run(LOG, knob.Signed).metrics["auc"] == pytest.approx(1 - first.metrics["auc"])


def test_an_estimator_is_saved_without_a_pickle(mine):
    values = {"_target_": AlternatingLeastSquares, "factors": 4}
    run = recbench.run(LOG, {"als": values}, settings={"save": "tested"}, out="kept")
    model = recbench.load_model("kept", config_dir="mine")
    assert model.recommend("u0", 1)["item"].item() in run.users.set_index("user")["top"]["u0"]


class Flat(Counts):
    def score(self, users):
        return self.counts


@pytest.mark.parametrize(
    ("models", "message"),
    [
        ({"a": lambda seed: 3}, "needs fit"),
        ({"a": lambda factors: Counts()}, "cannot be built from no values"),
        ({"a": Flat}, r"shape \[users, items\]"),
        ({"a": {"_target_": Counts, "size": 3}}, "cannot be built from size"),
        ({"a": {"_target_": Counts(), "size": 3}}, "built already"),
        ({"a": {"_target_": make_als, "callback": print}}, "no config can hold"),
        ([Counts, Counts()], "Two of the models are called Counts"),
        ([], "no values"),
        (["pop", "eas"], "Did you mean model=ease"),
    ],
)
def test_refusals(mine, models, message):
    with pytest.raises(recbench.RecbenchError, match=message):
        recbench.sweep(LOG, models)
