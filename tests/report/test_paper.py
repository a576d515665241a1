"""The main table, published scores, sensitivity, cost and groups, on runs with a known truth."""

import re

import numpy as np
import pytest

from recbench.consistency.load.sources import published_rows
from recbench.consistency.load.table_metrics import ColumnRoles
from recbench.consistency.published import beside_published
from recbench.consistency.studies.groups import by_group, group_tests
from recbench.errors import RecbenchError
from recbench.report.document import compose
from recbench.report.methods import methods
from recbench.report.render import latex
from tests.consistency.synthetic import analyse, collect, run, sweep


def section(analysis, name):
    return next((part for part in compose(analysis).sections if part.name == name), None)


def finding(analysis, name):
    return next(found for found in compose(analysis).findings if found.section == name)


def texts(table):
    return [[cell.text + cell.mark for cell in row] for row in table.rows]


def test_the_main_table():
    truth = {"itemknn": (0.2, 0.3), "svdpp": (0.25, 0.1), "my_m&m": (0.3, 0.2)}
    records = sweep(
        lambda model, labels: truth[model][labels["data"] == "ml1m"],
        truth,
        seeds=(0, 1, 2),
        data=["lastfm", "ml1m"],
    )
    scores = np.array([r.result["metrics"]["ndcg@10"] for r in records]).reshape(2, 3, 3)
    means, deviations = scores.mean(axis=2), scores.std(axis=2, ddof=1)
    (table,) = section(analyse(records, focus="my_m&m"), "main-table").tables
    assert (table.spans, table.header) == (
        [("Last.FM", 1), ("ML-1M", 1)],
        ["Model", *["NDCG@10"] * 2],
    )
    assert [row[0] for row in texts(table)] == [
        "SVD++",
        "ItemKNN",
        "my_m&m",
        "Gain",
        "95% interval",
    ]
    gains = means[0, 2] / means[0, 1] - 1, means[1, 2] / means[1, 0] - 1
    assert texts(table)[-2] == ["Gain", f"{gains[0]:+.0%}", f"{gains[1]:+.0%}"]
    best, second = (
        rf"\{style}{{{means[at, 2]:.4f}}}{{\scriptsize$\,\pm\,${deviations[at, 2]:.4f}}}"
        for at, style in enumerate(("textbf", "underline"))
    )
    first, runner_up = r"$^{*}_{\mbox{\tiny\,1}}$", r"$^{}_{\mbox{\tiny\,2}}$"
    assert rf"my\_m\&m & {best}{first} & {second}{runner_up} \\" in latex.tabular(table)
    assert "* significantly better than every other model" in table.caption


@pytest.mark.parametrize(
    ("axes", "metrics"),
    [({"split": ["ro_rs", "to_ls"]}, 2), ({"data": ["lastfm", "ml1m"]}, 4)],
)
def test_the_main_table_has_every_protocol_in_one_float(axes, metrics):
    names = ["ndcg@10", "recall@10", "hit@10", "mrr@10"][:metrics]
    ((axis, labels),) = axes.items()
    records = [
        run(model, dict.fromkeys(names, level + seed / 100), seed=seed, **{axis: label})
        for label in labels
        for model, level in (("lightgcn", 0.3), ("pop", 0.1))
        for seed in range(3)
    ]
    (table,) = section(analyse(records, names), "main-table").tables
    assert [count for _, count in table.spans] == [metrics] * 2
    assert latex.tabular(table).count(r"\begin{table") == 1


def published(path):
    return published_rows(path, collect([]), ColumnRoles())


def test_published_scores_are_shown_and_change_no_table(tmp_path):
    records = [
        run(m, s + seed / 100, seed=seed, data="ml1m")
        for m, s in (("svdpp", 0.2), ("pop", 0.1))
        for seed in (0, 1, 2)
    ]
    path = tmp_path / "theirs.csv"
    path.write_text("Model,Data,NDCG@10,paper\nSVD++,ML-1M,25%,Ann\nBERT4Rec,ML-1M,.3,Ann\n")
    analysis = analyse(records, published=published(path))
    found = section(analysis, "published")
    assert texts(found.tables[0])[0][1:] == [
        *("SVD++", "NDCG@10", "Ann", "0.2500", "0.2100", "0.0100", "3", "-0.0400", "-16%")
    ]
    assert "BERT4Rec by NDCG@10" in finding(analysis, "published").text
    for name, table in analyse(records).tables().items():
        assert table.equals(analysis.tables()[name])
    path.write_text("model,ndcg@10\nsvdpp,25.0\n")
    with pytest.raises(RecbenchError, match="with a % sign"):
        compose(analyse(records, published=published(path)))


def variant(reg, seed, sampling="full", own=5):
    users = np.random.default_rng([reg, seed]).normal({1: 0.1, 5: 0.2, 20: 0.3}[reg], 0.02, 99)
    fit = {"params": {"reg": reg}, "valid": 0.5 - abs(reg - 1) / 100, "seconds": reg, "epochs": 4}
    extra = {"explicit": {"reg": reg}, "replaced": {"reg": own}, "fit": fit}
    return run("ease", seed=seed, users=users, extra=extra, sampling=sampling)


def test_variants_are_judged_against_a_full_model_that_the_test_did_not_choose():
    for own, expected in [
        (5, [("5", "the full model"), ("1", "worse"), ("20", "better")]),
        (7, [("1", "the full model"), ("5", "better"), ("20", "better")]),  # best on validation
    ]:
        records = [variant(reg, seed, own=own) for reg in (20, 1, 5) for seed in range(3)]
        found = section(analyse(records), "sensitivity")
        assert [(row[0], row[-1]) for row in texts(found.tables[0])] == expected
        assert [chart.name for chart in found.charts] == ["sensitivity"]


def test_a_gain_is_over_the_variant_that_validation_chose():
    records = [variant(reg, seed) for reg in (1, 5, 20) for seed in range(3)]
    records += [run("mine", seed=seed, users=np.full(99, 0.25 + seed / 1e3)) for seed in range(3)]
    chosen = np.mean([record.result["metrics"]["ndcg@10"] for record in records[:3]])
    (table,) = section(analyse(records, focus="mine"), "main-table").tables
    assert texts(table)[-2] == ["Gain", f"{0.251 / chosen - 1:+.0%}"]
    headline = finding(analyse(records, focus="mine"), "head-to-head").headline
    assert headline == "Does mine beat EASE[reg=1], as chosen on validation? Yes."


def test_a_fit_has_one_row_however_it_was_judged():
    records = [variant(reg, 0, sampling) for reg in (1, 5) for sampling in ("full", "uni100")]
    fits = analyse(records).tables()["fits"]
    assert fits[["model.reg", "valid", "epochs", "seconds"]].to_numpy().tolist() == [
        [1, 0.5, 4, 1],
        [5, 0.46, 4, 5],
    ]


def grouped(model, seed, lift, generator):
    """Synthetic: the model gains `lift` on the least active users, and loses it on the most."""
    names = np.repeat(["users_low", "users_mid", "users_high"], 100)
    values = 0.2 + np.repeat([lift, 0, -lift], 100) + generator.normal(0, 0.1, 300)
    values += generator.normal(0, 0.003)
    means = {str(name): {"ndcg@10": values[names == name].mean()} for name in set(names)}
    return run(model, seed=seed, users={"ndcg@10": values, "group": names}, extra={"groups": means})


def test_a_winner_differs_by_group_only_where_it_truly_does():
    generator = np.random.default_rng(0)

    def records(lift):
        pairs = [("a", lift), ("b", 0), ("c", 0)]
        return [grouped(m, seed, x, generator) for m, x in pairs for seed in range(3)]

    alike = (analyse(records(0)) for _ in range(60))
    assert sum(group_tests(one, by_group(one))[0].winners.depends() for one in alike) <= 4
    real = analyse(records(0.08))
    (found,) = section(real, "groups").findings
    assert found.headline == "The best model differs by user group."
    focused = finding(analyse(records(0.08), focus="a"), "groups")
    assert focused.headline == "For some users or items, a rival beats a."
    (point,) = focused.points
    assert focused.text.startswith("a is ahead for the least active users")
    assert re.fullmatch(r"a loses to [bc] for the most active users\.", point)
    table = real.tables()["groups"]
    assert set(table) == {*real.tables()["results"], "group"}
    assert table.query("model == 'a' and group == 'users_low'")["ndcg@10"].mean() > 0.26


def test_runs_from_before_refit_meet_refitted_ones():
    records = [run(m, s) for m, s in (("a", 0.2), ("b", 0.1))]
    records += [run(m, s, refit="true") for m, s in (("a", 0.2), ("b", 0.3))]
    analysis = analyse(records)
    assert analysis.tables()["pairs"][["axis", "a", "b", "src"]].to_numpy().tolist() == [
        ["refit", "false", "true", -1]
    ]
    assert "fitted afresh on training and validation" in methods(analysis)


def settled_runs(gap, claim="a>b"):
    """Synthetic: five seeds whose gaps are significant at 5%, and not at an early look's 0.5%."""
    model, rival = claim.split(">")
    plan = {"settle": {"claim": claim, "margin": 0.02, "looks": [3, 5, 8, 13, 20]}}
    gaps = gap + np.array([-2, -1, 0, 1, 2]) / 100
    runs = [run(model, 0.3 + own, seed=seed, extra=plan) for seed, own in enumerate(gaps)]
    return runs + [run(rival, 0.3, seed=seed, extra=plan) for seed in range(5)]


def test_no_part_of_a_report_forgets_the_looks_of_a_settled_claim():
    analysis = analyse(settled_runs(0.025))
    assert analysis.claims[0].verdicts.tolist() == ["cannot be told"]
    assert not analysis.tables()["leaderboard"]["beats_all"].any()
    assert texts(section(analysis, "settled").tables[0])[0][1] == "stopped early"
    unplanned = settled_runs(0.025)
    for record in unplanned:
        del record.result["settle"]
    assert analyse(unplanned).tables()["leaderboard"]["beats_all"].any()

    both = analyse(settled_runs(0.041) + settled_runs(0.025, "c>d"), focus="a")
    assert [one.verdicts.item() for one in both.settled.values()] == ["holds", "cannot be told"]
    assert both.duels["a", "b"].verdicts.item() == "holds"  # also beside the claims of --focus


def test_a_published_score_of_another_data_set_matches_nothing(tmp_path):
    (tmp_path / "t.csv").write_text("model,Dataset,NDCG@10\na,Gowalla,.1\nb,ML-1M,.1\n")
    records, rows = (
        [run(m, 0.2, data="ml1m") for m in "ab"],
        published(tmp_path / "t.csv"),
    )
    assert beside_published(analyse(records).grid, rows, False)["replicates"].tolist() == [0, 1]
    assert finding(analyse(records, published=rows[1:]), "published").text == ""
