import pandas as pd
import pytest

from recbench.commands.consistency import main
from recbench.consistency.load.selection import select
from tests.consistency.synthetic import board, collect, sweep, write

AMENDED = "uni100[correction=rank,per=user]"


@pytest.mark.parametrize("source", ["all", "whole/results.csv"])
def test_a_selection_reports_as_if_the_other_runs_were_not_there(tmp_path, monkeypatch, source):
    monkeypatch.chdir(tmp_path)
    wanted = sweep(lambda *_: 0.1, "abc", seeds=(0, 1, 2), data=["one"], split=["ro_rs", "to_rs"])
    others = board([{"ndcg@10": 0.3, "invalid@10": 0.1}], data="two")
    write(tmp_path / "all", wanted + others)
    write(tmp_path / "alone", wanted)
    assert main(["all", "--out", "whole"]) == main(["alone", "--out", "expected"]) == 0
    assert main([source, "--where", "data=one", "--out", "found"]) == 0
    for name in ["results", "pairs", *(["effects", "claims"] if source == "all" else [])]:
        found, expected = (pd.read_csv(f"{folder}/{name}.csv") for folder in ("found", "expected"))
        pd.testing.assert_frame_equal(found, expected)
    # A table has no per-user results, so its tests differ, and what they describe does not.
    found, expected = (pd.read_csv(f"{folder}/effects.csv") for folder in ("found", "expected"))
    pd.testing.assert_frame_equal(found.loc[:, :"across"], expected.loc[:, :"across"])
    assert "covers 18 of 19 runs: data=one." in (tmp_path / "found/report.html").read_text()


@pytest.mark.parametrize(
    ("conditions", "kept"),
    [
        (["sampling=uni100", "model=a", "seed=1"], [("uni100", "a", 1)]),
        ([f"sampling={AMENDED}", "model=a", "seed=0"], [(AMENDED, "a", 0)]),
        ([f"sampling={AMENDED},full", "model=a", "seed=0"], [("full", "a", 0), (AMENDED, "a", 0)]),
        (["sampling=full", "model=b, c", "seed=0, 1"], [("full", "b, c", 0), ("full", "b, c", 1)]),
    ],
)
def test_a_run_meets_every_condition_by_one_of_its_labels(conditions, kept):
    schemes = ["full", "uni100", AMENDED]
    runs = collect(sweep(lambda *_: 0.1, ["a", "b, c"], seeds=(0, 1), sampling=schemes))
    table = select(runs, conditions).frame()
    assert list(table[["sampling", "model", "seed"]].itertuples(index=False, name=None)) == kept
