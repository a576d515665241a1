"""Each study on runs small enough to work out by hand."""

import itertools

import numpy as np
import pytest

from recbench.consistency.studies import filtering, metrics, objective, sampling, search, splitting
from recbench.consistency.studies.splitting import CUT, ORDER, TIMELINE
from tests.consistency.synthetic import analyse, board, run, sweep


def compared(records):
    analysis = analyse(records)
    return analysis.grid, analysis.effects.pairs


def test_metrics_fall_into_groups_in_which_every_two_agree():
    orders = {
        "recall@10": [2, 1, 3, 4, 5, 6],  # SRC 0.94 with ndcg
        "ndcg@10": [1, 2, 3, 4, 5, 6],
        "mrr@10": [1, 2, 3, 4, 6, 5],  # 0.94 with ndcg, but 0.89 with recall
        "novelty@10": [6, 5, 4, 3, 2, 1],
        "invalid@10": [1, 2, 3, 4, 5, 6],  # lower is better, so it ranks as novelty does
    }
    records = board([{name: order[m] for name, order in orders.items()} for m in range(6)])
    assert [
        (group.metrics, group.report)
        for group in metrics.group_metrics(analyse(records).pairs, "ndcg@10")
    ] == [
        (["ndcg@10", "recall@10"], "ndcg@10"),
        (["mrr@10"], "mrr@10"),
        (["novelty@10", "invalid@10"], "novelty@10"),
    ]


def test_sampling_has_agreement_error_and_the_share_drawn():
    records = board([0.1, 0.2, 0.4])
    records += board([0.3, 0.2, 0.8], sampling="uni100", extra={"counts/drawn_share": 0.25})
    records += board([0.1, 0.1, 0.4], sampling="uni100[correction=rank]")
    records += board([0.1, 0.2, 0.4], sampling="pop100[negatives=50,per=user]")
    found = sampling.sampled_against_full(*compared(records))
    assert found[["distribution", "negatives", "per", "correction"]].to_numpy().tolist() == [
        ["uniform", 100, "item", "none"],
        ["uniform", 100, "item", "rank"],
        ["popularity", 50, "user", "none"],
    ]
    assert found["error"].tolist() == pytest.approx([(2 + 0 + 1) / 3, 0.5 / 3, 0])
    assert found["src"].tolist() == pytest.approx([0.5, 0.75**0.5, 1])
    assert found["drawn_share"].tolist() == pytest.approx([0.25, np.nan, np.nan], nan_ok=True)


def test_a_splits_order_is_told_from_its_cut():
    records = []
    for split in ("ro_rs", "ro_ls", "to_rs", "to_ls", "gt_rs"):
        scores = {"ro": [1, 2, 3], "to": [3, 2, 1], "gt": [3, 1, 2]}[split[:2]]
        scored = [{"ndcg@10": score, "invalid@10": score * (split == "to_ls")} for score in scores]
        records += board(scored, split=split, extra={"counts/test_users": 9 + (split != "gt_rs")})
    grid, pairs = compared(records)
    halves = splitting.order_against_cut(grid, pairs).set_index("change")
    assert halves["src"].to_dict() == {ORDER: -1, TIMELINE: 0.5, CUT: 1}
    assert halves["pairs"].to_dict() == {ORDER: 2, TIMELINE: 1, CUT: 2}
    assert splitting.split_traits(grid)["invalid@10"].tolist() == [0, 0, 0, 2, 0]
    assert splitting.split_traits(grid)["test_users"].tolist() == [10, 10, 10, 10, 9]


def test_each_filter_stands_beside_its_traits():
    records = []
    for data, cored in (("even", [1, 2, 3]), ("skewed", [3, 2, 1])):
        records += board([1, 2, 3], data=data, filter="none", extra={"counts/users": 100})
        records += board(cored, data=data, filter="core10", extra={"counts/users": len(data)})
    traits = filtering.data_traits(*compared(records))
    assert traits["users"].tolist() == [100, 4, 100, 6]
    assert traits["src"].tolist() == pytest.approx([np.nan, 1, np.nan, -1], nan_ok=True)


def test_losses_are_paired_by_config_name_or_by_variant():
    truth = {"bprmf": 0.3, "bprmf_bce": 0.2, "ncf": 0.3, "ncf_bpr": 0.2, "enmf": 0.4, "ngcf": 0.1}
    truth |= {"mine[loss=bpr]": 0.25, "mine[loss=bce]": 0.25}
    analysis = analyse(sweep(lambda model, _: truth[model], truth, split=["to_rs"]))
    losses = objective.swap_losses(analysis.grid, analysis.judge, "ndcg@10", "bce")
    assert losses[["model", "bpr_wins", "other_wins", "untold"]].to_numpy().tolist() == [
        ["bprmf", 1, 0, 0],
        ["mine", 0, 0, 1],
        ["ncf", 0, 1, 0],
    ]
    best = (
        objective.best_by_objective(analysis.grid, analysis.references)
        .set_index("objective")["model"]
        .to_dict()
    )
    assert best == {"whole rows": "enmf", "BPR": "bprmf", "BCE": "ncf"}


def searched(method, trials, valid, test):
    fit = {"valid": valid, "search": {"trials": trials}}
    return run("mf", test, search=method, extra={"fit": fit})


def test_searches_are_read_against_the_grid():
    records = [searched("grid", 20, 0.5, 0.4), searched("sequential[patience=2]", 5, 0.45, 0.42)]
    records += [run("pop", 0.1, search=method) for method in ("grid", "sequential[patience=2]")]
    found = search.compare_searches(analyse(records).grid, "ndcg@10")
    assert found["model"].tolist() == ["mf", "mf"]
    shares = found[["fits_saved", "valid_lost", "test_lost"]].to_numpy()
    assert shares == pytest.approx(np.array([[0, 0, 0], [0.75, 0.1, -0.05]]))


def test_a_hyperparameter_matters_by_the_variance_that_it_explains():
    trials = [
        {"status": "ok", "valid": 0.1 + 0.3 * lr + 0.1 * reg, "model.lr": lr, "model.reg": reg}
        for lr, reg in itertools.product([0, 1], [0, 1])
    ]
    trials.append({"status": "diverged", "valid": None, "model.lr": 9, "model.reg": 0})
    record = run("mf", 0.4, search="grid", trials=trials)
    found = search.parameter_importance(analyse([record]).grid)
    assert found["parameter"].tolist() == ["lr", "reg"]
    assert found["variance"].tolist() == pytest.approx([0.9, 0.1])
    assert found["worst_loss"].tolist() == pytest.approx([0.6, 0.2])
