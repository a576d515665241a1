"""What the report says where the models did not compete on equal terms."""

import io
from pathlib import Path

import pytest
from rich.console import Console

from recbench.report.document import compose
from recbench.report.methods import methods
from recbench.report.render.terminal import print_summary
from recbench.report.verdicts import answer, explain
from tests.consistency.synthetic import analyse
from tests.consistency.test_meeting import fitted, outside

VALID = {"counts/valid": 100}
SEQUENTIAL = {"sequential": True}


def terminal(analysis):
    console = Console(file=io.StringIO(), width=100)
    print_summary(compose(analysis), Path("out"), console)
    return " ".join(console.file.getvalue().split())


def cells(analysis, name):
    tables = (table for section in compose(analysis).sections for table in section.tables)
    (table,) = (table for table in tables if table.name == name)
    return [[cell.text for cell in row] for row in table.rows]


def mixed(lead=0.1, extra=VALID, **labels):
    sasrec = fitted("sasrec", 0.2 + lead, 9, SEQUENTIAL, extra, **labels)
    return sasrec + fitted("ease", 0.2, extra=extra, **labels)


@pytest.mark.parametrize("lead", [0.1, 0, -0.1])
def test_unequal_histories_get_no_verdict_and_no_star(lead):
    records = mixed(lead) + fitted("pop", 0.01, extra=VALID) + outside(0.05, extra=VALID)
    analysis = analyse(records, claims=["sasrec>ease", "ease>pop", "sasrec>als"], margin=0.5)
    claims = analysis.tables()["claims"].set_index("rival")
    assert claims["verdict"].to_dict() == {
        "ease": "unequal histories",
        "pop": "holds",
        "als": "holds",
    }
    assert claims.loc["ease", ["holm_p", "low", "high"]].isna().all()
    assert not analysis.tables()["leaderboard"]["beats_all"].any()
    said = terminal(analysis)
    assert "SASRec read each user's validation items before the test and EASE did not" in said
    assert "refit=true" in said
    assert "\N{SECTION SIGN} read the validation items" in said


@pytest.mark.parametrize("records", [mixed(refit="true"), mixed(extra={"counts/valid": 0})])
def test_equal_histories_get_their_verdict(records):
    analysis = analyse(records, claims=["sasrec>ease"])
    assert answer(analysis.claims[0]) == "Yes."
    assert analysis.tables()["leaderboard"]["beats_all"].any()
    assert "\N{SECTION SIGN}" not in terminal(analysis)


def test_unequal_histories_settle_no_claim_and_ask_for_no_more_seeds():
    plan = {"settle": {"claim": "sasrec>ease", "margin": 0.02, "looks": [3, 5], "added": False}}
    analysis = analyse(mixed(extra=VALID | plan))
    assert not analysis.settled["sasrec", "ease"].open.any()
    assert "It cannot be settled." in terminal(analysis)


def test_unequal_histories_show_no_change_of_order_or_of_winner():
    analysis = analyse(mixed(0.1) + mixed(-0.1, split="to_ls"), claims=["sasrec>ease"])
    assert analysis.effects.by_axis["p"].isna().all()
    assert not analysis.winners(analysis.conditions).all_beaten
    assert analysis.claims[0].flips == []
    fair = analyse(mixed(0.1, refit="true") + mixed(-0.1, split="to_ls", refit="true"))
    assert fair.winners(fair.conditions).depends()


def test_the_main_table_takes_the_protocol_with_equal_histories():
    analysis = analyse(mixed() + mixed(refit="true"), claims=["sasrec>ease"])
    assert analysis.grid.labels_at("refit")[analysis.references].tolist() == ["true"]
    assert analysis.claims[0].verdicts.tolist() == ["unequal histories", "holds"]


def test_a_refitted_model_and_one_that_was_not_are_told_why_they_never_met():
    analysis = analyse(fitted("a", 0.3, refit="true") + fitted("b", 0.2), claims=["b>a"])
    assert explain(analysis, analysis.claims[0]).startswith("a was refitted")


def raced(model, level, tuning="searched", seeds=range(3), **fit):
    search = {"trials": 8, "space": {"reg": [1, 2]}, "edges": []} if tuning == "searched" else None
    fit = {"tuning": tuning, "search": search, "params": {"reg": 2}} | fit
    extra = {"protocol/search/trials": 8, "defaults": {}}
    return fitted(model, level, fit=fit, extra=extra, seeds=seeds, search="race")


def from_file(model, level, trials=8):
    return raced(model, level, "tuned", tuned_by={"search": "race", "trials": trials, "space": {}})


def test_a_verdict_with_a_tuned_file_is_for_these_settings():
    records = from_file("ease", 0.3) + raced("ials", 0.2) + raced("itemknn", 0.1)
    analysis = analyse(records, claims=["ease>ials", "ials>ease", "ials>itemknn"])
    assert {(o.model, o.rival): answer(o) for o in analysis.claims} == {
        ("ease", "ials"): "Yes, for these settings.",
        ("ials", "ease"): "No, for these settings.",
        ("ials", "itemknn"): "Yes.",
    }
    assert analysis.tables()["claims"]["for_these_settings"].sum() == 2
    assert "has the best NDCG@10, for these settings." in terminal(analysis)
    assert "for these settings" not in terminal(analyse(records[3:]))


@pytest.mark.parametrize(("trials", "warnings"), [(8, 0), (50, 1)])
def test_a_tuned_file_has_an_unequal_budget_only_with_other_trials(trials, warnings):
    analysis = analyse(from_file("ease", 0.3, trials) + raced("ials", 0.2))
    assert len([text for text in analysis.warnings if "budgets are unequal" in text]) == warnings


def test_a_model_with_no_space_is_named_untuned_beside_its_score():
    plain = raced("mine", 0.2, "default") + raced("pop", 0.1, "default", params={})
    analysis = analyse(raced("ease", 0.3) + plain + outside(0.05, search="race"))
    assert [row[0] for row in cells(analysis, "leaderboard-1")] == [
        "EASE",
        "mine (untuned)",
        "Pop",
        "als",
    ]
    assert "mine (untuned)" in [row[0] for row in cells(analysis, "main")]
    assert "mine (untuned) 0." in terminal(analysis)
    assert "untuned" not in terminal(analyse(plain))


def test_a_race_is_spelled_out_with_ranges_that_follow_the_data():
    records = [
        raced(
            "ease", 0.3, seeds=[seed], search={"trials": 8, "space": {"reg": space}, "edges": edges}
        )[0]
        for seed, space, edges in [(0, [2, 20.5], ["reg"]), (1, [1.5, 15], [])]
    ]
    analysis = analyse(records)
    assert "by a race of 8 trials for each model within each split and seed" in methods(analysis)
    assert [row[2:] for row in cells(analysis, "search-spaces")] == [
        ["race", "8", "reg", "1.5 to 20.5, by replicate", "2 (outermost in 1 of 2)"]
    ]
