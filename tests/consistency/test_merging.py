"""Runs of one cell that differ in their cutoffs."""

from dataclasses import replace

import numpy as np
import pytest

from tests.consistency.synthetic import analyse, collect, run

FIT = {"fit/seconds": 1.0, "fit/params/reg": 1, "provenance/split_fingerprint": "A"}


def groups(users):
    parts = {"users_low": slice(15), "users_high": slice(15, None)}
    return {g: {name: float(v[at].mean()) for name, v in users.items()} for g, at in parts.items()}


def test_runs_of_one_fit_give_what_one_run_with_both_cutoffs_would():
    generator = np.random.default_rng(0)
    apart, together = [], []
    for model in "ab":
        users = {name: generator.random(30) for name in ("ndcg@10", "ndcg@20", "hit@1")}
        together.append(run(model, users=users, extra=FIT | {"groups": groups(users)}))
        for day, name in enumerate(["ndcg@10", "ndcg@20"]):
            columns = {key: users[key] for key in (name, "hit@1")}
            record = run(
                model, users=columns, extra=FIT | {"finished": str(day), "groups": groups(columns)}
            )
            apart.append(replace(record, users=record.users.take(generator.permutation(30))))
    merged, whole = (analyse(r, ["ndcg@10", "ndcg@20"]) for r in (apart, together))
    assert merged.runs.notes == []
    assert merged.tables()["claims"]["holm_p"].notna().all()
    assert merged.tables()["groups"][["ndcg@10", "ndcg@20"]].notna().sum().tolist() == [4, 4]
    for name, table in whole.tables().items():
        assert len(table) or name == "across"
        assert merged.tables()[name].equals(table)


@pytest.mark.parametrize(
    "change", [{"fit/params/reg": 2}, {"provenance/split_fingerprint": "B"}, {"metrics/auc": 0.8}]
)
def test_another_fit_is_left_out_and_named(change):
    older = run("a", {"ndcg@10": 0.1, "auc": 0.9}, extra=FIT | change | {"finished": "1"})
    runs = collect([run("a", {"ndcg@20": 0.2, "auc": 0.9}, extra=FIT | {"finished": "2"}), older])
    assert runs.metrics == ["ndcg@20", "auc"]
    assert runs.notes[0].endswith("run 1.")


@pytest.mark.parametrize(("top", "metrics"), [("x", ["hit@1", "hit@2"]), ("y", ["hit@2"])])
def test_with_no_shared_metric_the_lists_must_agree(top, metrics):
    older = run("mine", {"hit@1": 0.0}, users={"top": [[top]]}, extra=FIT)
    newer = run("mine", {"hit@2": 1.0}, users={"top": [["x", "y"]]}, extra=FIT)
    assert collect([older, newer]).metrics == metrics
