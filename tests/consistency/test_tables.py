"""results.csv and pairs.csv, from run folders and from typed tables."""

import itertools
import warnings

import numpy as np
import pandas as pd
import pytest
from scipy.stats import spearmanr

import recbench
from recbench import compare, load_runs
from recbench.consistency.analysis import Analysis
from recbench.consistency.load.sources import read_sources
from recbench.errors import RecbenchError
from recbench.runs.csv_text import write_csv
from tests.consistency.synthetic import analyse, board, collect, run, write


def frame(records):
    return load_runs([record.run() for record in records])


def typed(tmp_path, text):
    path = tmp_path / "paper.csv"
    path.write_text(text, encoding="utf-8")
    return [path]


@pytest.fixture(scope="module")
def ragged():
    """A grid with ties, failures, missing runs, and a metric that sampled runs lack."""
    generator = np.random.default_rng(0)
    records = []
    axes = ["d1", "=d2"], ["ro_rs", "to_rs", "to_ls"], ["full", "uni100"], "abcdef", [0, 1, 2]
    for data, split, sampling, model, seed in itertools.product(*axes):
        names = ["ndcg@10", "recall@10"] + ["invalid@10"] * (sampling == "full")
        metrics = {name: generator.integers(4) / 10 for name in names}
        luck = generator.random()
        if luck > 0.15:
            scores = metrics if luck > 0.3 else None
            records.append(run(model, scores, seed=seed, data=data, split=split, sampling=sampling))
    return records


def plain_pairs(records):
    conditions = {}
    for result in (record.result for record in records):
        labels = [result["protocol"][axis]["label"] for axis in ("data", "split", "sampling")]
        for metric, value in result.get("metrics", {}).items():
            runs = conditions.setdefault((*labels, metric), {}).setdefault(result["model"], {})
            runs[result["seed"]] = -value if metric.startswith("invalid") else value
    expected = {}
    for a, b in itertools.combinations(conditions, 2):
        if sum(x != y for x, y in zip(a, b, strict=True)) == 1:
            sides = [], []
            for model in set(conditions[a]) & set(conditions[b]):
                if seeds := set(conditions[a][model]) & set(conditions[b][model]):
                    for side, condition in zip(sides, (a, b), strict=True):
                        side.append(
                            round(np.mean([conditions[condition][model][s] for s in seeds]), 9)
                        )
            with warnings.catch_warnings(action="ignore"):
                expected[frozenset((a, b))] = len(sides[0]), spearmanr(*sides).statistic
    return expected


def test_pairs_are_the_plain_loops(ragged):
    expected = plain_pairs(ragged)
    pairs = compare(frame(ragged))
    assert len(pairs) == len(expected)
    for row in pairs.to_dict("records"):
        assert row[row["axis"]] == ""
        axes = "data", "split", "sampling", "metric"
        sides = [tuple((row | {row["axis"]: row[side]})[axis] for axis in axes) for side in "ab"]
        assert (row["models"], row["src"]) == pytest.approx(expected[frozenset(sides)], nan_ok=True)


def test_the_columns_are_the_promised_ones(ragged):
    axes = ["filter", "split", "sampling", "search", "stopping"]
    assert list(frame(ragged)) == [
        *["data", *axes, "model", "seed", "status"],
        *["ndcg@10", "recall@10", "invalid@10"],
    ]
    assert list(compare(frame(ragged))) == [
        *["data", "axis", "a", "b", "metric", "models", "src", "or@1", "or@3", "or@5"],
        *axes,
    ]


def test_folders_and_their_results_csv_give_the_same_tables(ragged, tmp_path):
    write(tmp_path / "runs", ragged[::-1])
    results = load_runs([tmp_path / "runs"])
    write_csv(results, tmp_path / "results.csv")
    assert "'=d2" in (tmp_path / "results.csv").read_text()
    pd.testing.assert_frame_equal(results, frame(ragged))
    pd.testing.assert_frame_equal(load_runs([tmp_path / "results.csv"]), results)
    pd.testing.assert_frame_equal(compare([tmp_path / "results.csv"]), compare([tmp_path / "runs"]))


def test_means_that_differ_by_rounding_alone_are_ties():
    records = board([0.1, 0.15], seed=0) + board([0.2, 0.15], seed=1)
    records += board([0.2, 0.1], split="ro_rs") + board([0.2, 0.1], split="ro_rs", seed=1)
    assert np.isnan(compare(frame(records))["src"].item())


def test_folds_are_replicates_and_meet_a_split_without_folds():
    records = board([0.3, 0.2, 0.1], split="ro_rs")
    for fold, scores in enumerate([[0.9, 0.2, 0.1], [0.0, 0.3, 0.4]]):
        records += board(scores, split="kfold", extra={"protocol/split/fold": fold})
    results = frame(records)
    assert results["split.fold"].tolist() == [pd.NA] * 3 + [0, 1] * 3
    assert compare(results)["src"].item() == pytest.approx(spearmanr([3, 2, 1], [9, 5, 5])[0])


def test_a_seed_of_its_own_gets_a_column():
    results = frame([run("a", 0.1), run("a", 0.2, extra={"protocol/split/seed": 7})])
    assert results["split.seed"].tolist() == [0, 7]
    assert "sampling.seed" not in results


def test_the_newest_run_that_succeeded_is_used_and_the_others_are_named():
    days = {"2024-01-02": 0.2, "2024-01-03": None, "2024-01-01": 0.1}
    runs = collect([run("a", score, extra={"finished": day}) for day, score in days.items()])
    assert runs.frame()["ndcg@10"].tolist() == [0.2]
    assert runs.notes[0].endswith("run 1 and run 2.")


def test_explicit_values_that_differ_name_variants():
    def fitted(seed=0, **params):
        return {"explicit": params, "fit/params": {"lr": 0.1, "dim": 64} | params, "seed": seed}

    records = [run("a", 0.1, extra=fitted(lr=lr, dim=8)) for lr in (0.01, 0.001)]
    records += [run("b", 0.1, extra=fitted()), run("b", 0.1, extra=fitted(lr=0.5))]
    records += [run("typed", 0.1, extra=fitted()), run("typed", 0.1, extra=fitted(1, lr=0.1))]
    records += [run("tuned", 0.1, seed=seed, extra={"fit/params/lr": seed}) for seed in (0, 1)]
    models = {"a[lr=0.01]", "a[lr=0.001]", "b", "b[lr=0.5]", "typed", "tuned"}
    assert set(frame(records)["model"]) == models


def test_an_outside_models_files_name_variants_only_within_one_cell():
    apart = [run("mine", 0.1, split=s, extra={"explicit/path": s}) for s in ("ro_rs", "to_rs")]
    together = [run("mine", 0.1, extra={"explicit/path": path}) for path in "xy"]
    assert set(frame(apart)["model"]) == {"mine"}
    assert set(frame(together)["model"]) == {"mine[path=x]", "mine[path=y]"}


def fingerprints(data, split):
    return {"provenance": {"data_fingerprint": data, "split_fingerprint": split}}


def test_a_run_on_an_exported_split_meets_the_runs_on_the_original():
    given = {"data": "folder", "filter": "none", "split": "given"}
    analysis = analyse(
        [
            run("ease", 0.2, seed=3, extra=fingerprints("log", "A")),
            run("mine", 0.3, extra=fingerprints("files", "A"), **given),
            run("broken", **given),
            run("other", 0.3, extra=fingerprints("more files", "B"), **given | {"data": "apart"}),
        ],
        claims=["mine>ease"],
    )
    results = analysis.runs.frame().set_index("model")
    assert results.loc["mine", ["data", "filter", "split"]].tolist() == [
        "synthetic",
        "core5",
        "to_rs",
    ]
    assert results.loc["broken", "split"] == "to_rs"
    assert results.loc["other", "split"] == "given"
    assert analysis.claims[0].gaps.gap == pytest.approx([0.1])


def test_one_label_for_two_data_sets_is_an_error():
    records = [run(model, 0.1, extra=fingerprints(model, model)) for model in "ab"]
    with pytest.raises(RecbenchError, match=r"both labelled 'synthetic'.*data\.name"):
        frame(records)


def test_a_table_typed_from_a_paper(tmp_path):
    sources = typed(
        tmp_path,
        "Model;dim;NDCG@10\nA;64;0,30*\nB;64;20%\nC;64;.1 ± 0.01\nD;64;0.05\n"
        "A;128;0.1\nB;128;0.2\nC;128;0.3\nD;128;-\n;;\n",
    )
    assert load_runs(sources)["ndcg@10"].tolist()[:4] == [0.3, 0.2, 0.1, 0.05]
    row = compare(sources).iloc[0]
    assert row[["axis", "a", "b", "models", "src"]].tolist() == ["dim", "64", "128", 3, -1]


def test_a_columns_direction_is_known_or_asked_for(tmp_path):
    def best(column, **roles):
        text = f"model,Year,{column}\nlow,2020,0.8\nhigh,2021,0.9\n"
        view = recbench.make_report(typed(tmp_path, text), ignore="year", **roles)
        return view.report.analysis.rivals[0]

    assert [best("RMSE"), best("HR@10"), best("rmse", metrics="RMSE")] == ["low", "high", "low"]
    assert best("Delay", lower_is_better="delay") == "low"
    assert best("Tail@10", higher_is_better="tail") == "high"
    refusals = [
        ("Delay", {}, "no metric column.*--lower-is-better"),
        ("Delay", {"metrics": "Delay"}, "--lower-is-better Delay"),
        ("Tail@10", {}, "--higher-is-better Tail "),
        ("RMSE", {"higher_is_better": "RMSE"}, "lower is better"),
        ("RMSE", {"lower_is_better": "RSME"}, "No table has a column 'RSME'"),
    ]
    for column, roles, message in refusals:
        with pytest.raises(RecbenchError, match=message):
            best(column, **roles)


def test_an_axis_keeps_clear_of_the_columns_of_pairs(tmp_path):
    sources = typed(tmp_path, "model,a,HR\nx,1,0.1\ny,1,0.2\nx,2,0.3\ny,2,0.4\n")
    assert compare(sources, ["hr"])[["axis", "src"]].to_numpy().tolist() == [["a.axis", 1]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("name,ndcg@10\na,0.1\n", "no column named model"),
        ("model,ndcg@10\n", "has no rows"),
        ("model,ndcg@10\na,-\nb,\n", "has no scores"),
        ("model,ndcg@10\na,good\n", "'good' in row 1"),
        ("model,ndcg@10\na,1e999\n", "'1e999' in row 1"),
        ("model,ndcg@10\n,0.1\n", "model is empty"),
        ("model,ndcg@10\na,0.1\na,0.2\n", "two results.*row 1.*row 2"),
        ("model,ndcg@10,NDCG@10\na,0.1,0.2\n", "two columns"),
        ("model,status,ndcg@10\na,fine,0.1\n", "ok or failed"),
    ],
)
def test_a_bad_table_is_refused(tmp_path, text, message):
    with pytest.raises(RecbenchError, match=message):
        compare(typed(tmp_path, text))


def test_an_unknown_metric_is_refused_with_the_known_ones():
    with pytest.raises(RecbenchError, match=r"'ndcg@5'.*ndcg@10"):
        compare(frame(board([0.1, 0.2])), ["ndcg@5"])


def test_what_reading_left_out_is_a_python_warning(tmp_path):
    records = [run("a", 0.1), run("a", 0.2)]
    folders = write(tmp_path, records)
    for read, source in [(load_runs, folders), (compare, folders), (frame, records)]:
        with pytest.warns(UserWarning, match="Left out 1 run"):
            read(source)


def test_scores_read_as_an_axis_are_the_first_warning(tmp_path):
    text = "model,split,Gain,NDCG@10\na,x,.5,.3\nb,x,.4,.2\na,y,.3,.1\nb,y,.6,.4\n"
    sources = typed(tmp_path, text)
    assert "'Gain'" in Analysis(read_sources(sources)).warnings[0]
    with pytest.warns(UserWarning, match="'Gain'"):
        compare(pd.read_csv(sources[0]))


def test_trailing_separators_make_no_columns(tmp_path):
    results = load_runs(typed(tmp_path, "model,ndcg@10,,\na,0.1,,\n"))
    assert list(results) == ["model", "seed", "status", "ndcg@10"]


@pytest.mark.parametrize("axis", ["gap", "verdict", "rival"])
def test_an_axis_keeps_clear_of_the_columns_of_claims(tmp_path, axis):
    sources = typed(tmp_path, f"model,{axis},ndcg@10\na,x,.3\nb,x,.2\na,y,.3\nb,y,.1\n")
    claims = Analysis(read_sources(sources)).tables()["claims"]
    assert claims.columns.is_unique
    assert claims[[f"{axis}.axis", "rival"]].to_numpy().tolist() == [["x", "b"], ["y", "b"]]
