"""A user's metric."""

import numpy as np
import pandas as pd
import pytest
import torch
import torchmetrics

import recbench
from recbench.errors import RecbenchError
from recbench.evaluation.evaluate import ranked
from recbench.evaluation.results import measure
from recbench.metric import Metric
from recbench.plugins.targets import as_target
from tests.evaluation import cases

GRID = cases.random_grid(30, 60)
SCORES = cases.noise(GRID.shape) + (GRID == cases.TEST)


def measured(function, sampling=cases.FULL, cutoffs=(5,), **traits):
    tested = ranked(cases.scorer(SCORES), cases.split_of(GRID), sampling, max(cutoffs), cases.CPU)
    with as_target(function, "own") as target:
        own = Metric(name="own", title="Own", target=target, higher_is_better=True, **traits)
        return measure(tested, cutoffs, [own])


def recall(lists):
    return lists.hits.sum(1) / lists.n_targets


@pytest.mark.parametrize(
    "sampling", [cases.FULL, cases.scheme(5), cases.scheme(5, correction="rank")]
)
def test_a_recall_of_ones_own_equals_the_built_in_one_everywhere(sampling):
    found = measured(recall, sampling, (3, 100), accuracy=True)
    assert len(found.groups) == 6
    for k in 3, 100:
        for scores in found.metrics, *found.groups.values():
            assert scores[f"own@{k}"] == scores[f"recall@{k}"]
        assert found.users[f"items_head.own@{k}"] == found.users[f"items_head.recall@{k}"]


def test_it_is_given_the_lists_that_are_stored():
    def first(lists):
        assert lists.item_counts.tolist() == (GRID == cases.TRAIN).sum(0).tolist()
        targets = (GRID == cases.TEST)[[int(user[1:]) for user in lists.user_ids]]
        assert (np.take_along_axis(targets, lists.top, 1) == lists.hits).all()
        return [int(item[1:]) for item in lists.item_ids[lists.top[:, 0]]]

    users = measured(first).users.to_pydict()
    assert users["own@5"] == [int(top[0][1:]) for top in users["top"]]


def test_a_series_is_matched_to_the_users_by_its_index():
    def grouped(lists):
        return pd.Series(recall(lists), lists.user_ids).sort_values()

    users = measured(grouped).users
    assert users["own@5"] == users["recall@5"]


def test_keys_that_built_in_metrics_have_too_reach_the_function():
    config = {"_target_": "a.b", "higher_is_better": True, "weighted": True, "cutoff": 3}
    own = Metric(**Metric.fields_of("own", config))
    assert (own.params, own.weighted) == ({"weighted": True, "cutoff": 3}, False)


class Distinct(torchmetrics.Metric):
    def __init__(self, items):
        super().__init__()
        self.add_state("listed", torch.zeros(items), "max")

    def update(self, lists):
        self.listed[torch.tensor(lists.top).long()] = 1

    def compute(self):
        return self.listed.mean()


def test_one_number_in_all_is_measured_again_for_each_group_of_users():
    found = measured(Distinct, params={"items": 60})
    for scores in found.metrics, found.groups["users_low"]:
        assert scores["own@5"] == pytest.approx(scores["coverage@5"])
    assert "own@5" not in found.users.column_names and "own@5" not in found.groups["items_head"]


@pytest.mark.parametrize(
    ("reads", "correction"), [("top", "rank"), ("top", "mle"), ("hits", "mle")]
)
def test_it_is_left_out_where_a_correction_cannot_give_what_it_reads(reads, correction):
    sampling = cases.scheme(5, correction=correction)
    found = measured(lambda lists: getattr(lists, reads).any(1), sampling)
    assert "own@5" not in found.metrics
    assert [(note.code, note.level) for note in found.notes] == [("metric_left_out", "warning")]


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda lists: lists.hits, r"returned the shape \[\d+, 5\]"),
        (lambda lists: lists.hits.mean(0), r"returned the shape \[5\]"),
        (lambda lists: {"a": 1}, "a dict of no numbers"),
        (lambda lists: pd.Series([1.0], ["a"]), "an index of its own"),
        (lambda lists: np.inf, "infinite"),
        (lambda lists: lists.tops, r"AttributeError.*test_metrics.py, line"),
        (lambda lists: lists.top.sort(), "read-only"),
        (lambda: 1, "cannot be called with one argument"),
    ],
)
def test_a_faulty_one_is_named(function, message):
    with pytest.raises(RecbenchError, match=f"metric own.*{message}"):
        measured(function)


def test_its_direction_and_its_edits_reach_the_report(mine):
    def run(seed, factor=1, code="lists.item_counts[lists.top].mean(1) * factor"):
        mine.write("fame.py", f"def fame(lists, factor):\n    return {code}")
        mine.write(
            "metric/fame.yaml",
            f"{{_target_: fame.fame, higher_is_better: false, factor: {factor}}}",
        )
        status, output = mine.run(
            f"-m model=pop,random metrics=[fame] seed={seed} hydra.sweep.dir=out"
        )
        assert status == 0, output
        return output

    run(0)
    run(1)
    (claim,) = (
        recbench.make_report("out", metrics="fame@10", claims="random>pop")
        .tables["claims"]
        .itertuples()
    )
    assert (claim.verdict, claim.users, claim.score < claim.rival_score) == ("holds", 40, True)

    run(2, factor=2)
    run(3, code="lists.top.mean(1)")
    table = recbench.load_runs("out").filter(like="fame")
    assert sorted(table.notna().sum()) == [2, 2, 4]
    assert set(recbench.load_runs("out")["model"]) == {"pop", "random"}
    first = table.notna().sum().idxmax()
    assert recbench.make_report("out", metrics=first).tables["claims"]["users"].item() == 40


@pytest.mark.parametrize(
    ("config", "line", "message"),
    [
        ("{_target_: numpy.mean}", "metrics=[own]", "needs `higher_is_better`"),
        ("{higher_is_better: true}", "metrics=[own]", "needs `_target_`"),
        ("{_target_: gone.f, higher_is_better: true}", "metrics=[own]", "cannot be imported"),
        ("{}", "metrics=[owm]", "Did you mean own?"),
        ("{}", "metrics=own", "metrics=[own]"),
        ("{}", "metric=own", "metrics=[own]"),
    ],
)
def test_a_faulty_file_is_refused_before_any_fit(mine, config, line, message):
    mine.write("metric/own.yaml", config)
    status, output = mine.run(f"model=pop {line}")
    assert (status, message in output, "Device" in output) == (1, True, False), output
