"""Closed forms meet every stopping rule, and outside models every refit."""

import numpy as np
import pytest

from recbench.consistency.load.selection import select
from recbench.report.findings import scope
from recbench.report.methods import methods
from tests.consistency.synthetic import analyse, collect, run

LONG, RECALL = "early[max_epochs=900]", "early[monitor=recall@10]"


def fitted(model, level, epochs=0, fit=(), extra=(), seeds=range(3), **labels):
    stopping = labels.get("stopping", "early")
    recorded = {
        "fit": {"epochs": epochs, "seconds": 1.0, "params": {}, **dict(fit)},
        "protocol/stopping/metric": "recall@10" if stopping == RECALL else "ndcg@10",
        "protocol/stopping/patience": 20,
        "protocol/stopping/max_epochs": 900 if stopping == LONG else 300,
        **dict(extra),
    }
    noise = np.random.default_rng(list(model.encode())).normal(0, 0.05, (9, 50))
    return [run(model, seed=s, users=level + noise[s], extra=recorded, **labels) for s in seeds]


def outside(level, **keywords):
    return fitted("als", level, fit={"seconds": 0.0, "params": {"path": "r.tsv"}}, **keywords)


def met(records, claim, axis="stopping"):
    return analyse(records, claims=[claim]).tables()["claims"][axis].tolist()


def test_one_label_among_the_trained_models_makes_no_axis():
    records = fitted("ease", 0.3) + outside(0.1) + fitted("ngcf", 0.2, 50, stopping=LONG)
    records += [*fitted("ease", 0.2, split="ro_rs"), run("itemknn")]
    analysis = analyse(records, claims=["ease>ngcf"])
    assert analysis.grid.varying == ["split"]
    alike = fitted("ease", 0.3, stopping=LONG) + fitted("ngcf", 0.2, 50, stopping=LONG)
    assert analysis.tables()["claims"].equals(
        analyse(alike, claims=["ease>ngcf"]).tables()["claims"]
    )
    assert analysis.claims[0].verdicts.tolist() == ["holds"]
    assert "900 in all" in methods(analysis)
    assert "300 in all" not in methods(analysis)


def test_a_closed_form_meets_each_label_and_counts_once():
    records = fitted("ease", 0.3) + fitted("bprmf", 0.1, 9) + fitted("ngcf", 0.2, 50, stopping=LONG)
    analysis = analyse(records, claims=["ease>bprmf", "ease>ngcf", "ngcf>bprmf"])
    claims = analysis.tables()["claims"].sort_values("rival")
    assert claims[["rival", "stopping", "replicates"]].to_numpy().tolist() == [
        ["bprmf", "early", 3],
        ["ngcf", LONG, 3],
    ]
    assert scope(analysis).startswith("9 runs")
    assert len(analysis.tables()["fits"]) == 9
    assert analysis.runs.notes == []
    chosen = select(analysis.runs, [f"stopping={LONG}"])
    assert {row.model for row in chosen.rows} == {"ease", "ngcf"}
    assert select(analysis.runs, ["model=ease,bprmf"]).notes == [
        "This report covers 6 of 9 runs: model=ease,bprmf."
    ]
    assert (
        len(analysis.runs.frame()) == 12
    )  # a row in each cell, so that the table reads back alike


def test_one_seed_under_two_labels_is_one_replicate():
    records = fitted("ease", 0.3, seeds=[0, 1]) + fitted("ease", 0.3, seeds=[1, 2], stopping=LONG)
    analysis = analyse(records + fitted("ngcf", 0.2, 50, stopping=LONG), claims=["ease>ngcf"])
    assert analysis.tables()["claims"]["replicates"].tolist() == [3]
    assert [row.source for row in analysis.runs.rows if row.model == "ease"] == [
        f"run {n}" for n in (0, 2, 3)
    ]


def test_a_search_meets_only_the_labels_with_its_monitor():
    records = fitted("ease", 0.3, fit={"search": {"trials": 8}}) + fitted("pop", 0.1)
    records += fitted("ngcf", 0.2, 50, stopping=LONG) + fitted("ngcf", 0.2, 50, stopping=RECALL)
    assert met(records, "ease>ngcf") == [LONG]
    assert met(records, "pop>ngcf") == [LONG, RECALL]


@pytest.mark.parametrize(
    ("other", "reg", "labels"),
    [(RECALL, 1, 2), (LONG, 1, 1), ("early[valid_users=9]", 2, 2)],
)
def test_closed_forms_alone_keep_an_axis_only_where_it_steered_them(other, reg, labels):
    def searched(reg, **labels):
        return fitted(
            "ease",
            0.3,
            fit={"search": {"trials": 2, "space": {"reg": [1, 2]}}, "params": {"reg": reg}},
            **labels,
        )

    records = searched(1) + searched(reg, stopping=other) + fitted("pop", 0.1)
    assert len(met(records, "ease>pop")) == labels


def test_an_outside_model_meets_runs_with_and_without_a_refit():
    refitted = outside(0.3) + fitted("ease", 0.2, refit="true")
    assert analyse(refitted).grid.varying == []
    assert met(refitted, "als>ease", "refit") == ["true"]
    assert met(refitted + fitted("ease", 0.1), "als>ease", "refit") == ["false", "true"]
    assert "The lists of als were made by another tool." in methods(analyse(refitted))


@pytest.mark.parametrize(
    ("seen", "kept"), [((0, 900, 870), 1), ((910, 900, 870), 3), ((0, 3, 1), 3)]
)
def test_one_file_of_lists_counts_only_under_the_split_that_it_was_filtered_for(seen, kept):
    counts = [{"counts": {"list_rows": 9000, "list_rows_seen": n}} for n in seen]
    runs = collect([outside(0.3, seeds=[s], extra=extra)[0] for s, extra in enumerate(counts)])
    assert len(runs.rows) == kept
    assert len([note for note in runs.notes if "made for another split" in note]) == (kept == 1)
