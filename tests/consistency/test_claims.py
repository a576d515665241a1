"""Intervals and verdicts, against SciPy, plain loops and simulations with a known truth."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from recbench.consistency.claims import claims_table, parse_claims
from recbench.consistency.significance import holm
from recbench.consistency.users import MAX_UNITS
from recbench.errors import RecbenchError
from tests.consistency.synthetic import analyse, board, run, sweep


def claim(records, *metrics):
    return analyse(records, metrics, ["a>b"]).tables()["claims"]


def hits(generator, users, gap):
    """Sparse and paired, as a top-k metric is. The first model's mean is higher by `gap`."""
    chance = generator.random(users)
    luck = generator.random((2, users))
    return [(luck[0] < chance * (0.3 + 2 * gap)) * 1.0, (luck[1] < chance * 0.3) * 1.0]


@pytest.mark.parametrize("users", [400, 3 * MAX_UNITS + 7])
def test_the_interval_is_scipys_paired_bootstrap(users):
    generator = np.random.default_rng(0)
    level = generator.gamma(1, 1, users)
    a, b = level + generator.normal(0.01, 0.1, users), level
    expected = stats.bootstrap(
        (a - b,), np.mean, n_resamples=2000, method="percentile", batch=200, random_state=0
    )
    low, high = expected.confidence_interval
    row = claim([run("a", users=a), run("b", users=b)]).iloc[0]
    assert [row["low"], row["high"]] == pytest.approx([low, high], abs=0.1 * (high - low))
    assert row["users"] == users


def test_users_are_paired_by_id_not_by_position():
    values = np.random.default_rng(0).random(50)
    ids = [f"u{index}" for index in range(50)]
    shuffled = run("b", users={"user": ids[::-1], "ndcg@10": values[::-1] - 0.01})
    row = claim([run("a", users=values), shuffled]).iloc[0]
    assert [row["low"], row["high"]] == pytest.approx([0.01, 0.01], abs=1e-6)


def test_gauc_weights_users_by_their_held_out_items():
    generator = np.random.default_rng(0)
    sizes, (a, b) = generator.geometric(0.2, 300), generator.random((2, 300))
    held_out = [["i"] * size for size in sizes]
    records = [
        run(
            model,
            {"gauc": np.average(auc, weights=sizes)},
            users={"auc": auc, "held_out": held_out},
        )
        for model, auc in (("a", a), ("b", b))
    ]
    draws = generator.integers(300, size=(4000, 300))
    error = np.std([np.average((a - b)[draw], weights=sizes[draw]) for draw in draws])
    row = claim(records, "gauc").iloc[0]
    assert row["high"] - row["gap"] == pytest.approx(1.96 * error, rel=0.06)


def test_replicates_of_one_user_are_not_more_users():
    a, b = hits(np.random.default_rng(0), 300, 0.02)
    once = claim([run("a", users=a), run("b", users=b)])
    thrice = claim([run(m, users=v, seed=s) for m, v in (("a", a), ("b", b)) for s in range(3)])
    assert thrice["low"].item() == pytest.approx(once["low"].item())
    assert thrice["replicates"].item() == 3


def test_95_percent_intervals_cover_about_95_percent_of_the_time():
    """2,000 independent trials, laid out as 100 metrics under 20 splits of one or two seeds."""
    generator = np.random.default_rng(0)
    metrics = [f"hit@{k}" for k in range(1, 101)]
    records = []
    for split in range(20):
        for seed in range(1 + split % 2):
            sides = zip(*(hits(generator, 200, 0.04) for _ in metrics), strict=True)
            for model, values in zip("ab", sides, strict=True):
                users = dict(zip(metrics, values, strict=True))
                records.append(run(model, users=users, split=str(split), seed=seed))
    analysis = analyse(records, metrics, ["a>b"])
    table = claims_table(analysis.grid, analysis.claims)
    assert len(table) == 2000
    covered = ((table["low"] < 0.04) & (table["high"] > 0.04)).mean()
    assert covered == pytest.approx(0.95, abs=0.015)  # three standard errors


def test_holm_keeps_equal_models_from_winning_by_chance():
    generator = np.random.default_rng(0)
    records = [
        run(model, users=values, split=f"trial{trial}")
        for trial in range(120)
        for model, values in zip("ab", hits(generator, 200, 0), strict=True)
    ]
    table = claim(records)
    assert ((table["low"] > 0) | (table["high"] < 0)).sum() >= 2
    assert set(table["verdict"]) == {"cannot be told"}


@given(st.lists(st.sampled_from([0.001, 0.01, 0.012, 0.02, 0.04, 0.6, np.nan]), max_size=8))
def test_holm_is_the_plain_step_down(values):
    p = np.array(values)
    tested = sorted(p[~np.isnan(p)])
    steps = [min(1, value * (len(tested) - place)) for place, value in enumerate(tested)]
    expected = [np.nan if np.isnan(v) else max(steps[: tested.index(v) + 1]) for v in p]
    adjusted, levels = holm(p)
    assert adjusted == pytest.approx(expected, nan_ok=True)
    assert ((p < levels) == (adjusted < 0.05)).all()


def test_a_planted_reversal_is_found_and_blamed_on_the_right_axis():
    def truth(model, labels):
        return 0.3 + (model == "a") * (-0.03 if labels["split"] == "to_ls" else 0.03)

    axes = {"split": ["ro_rs", "to_rs", "to_ls"], "filter": ["none", "core5"]}
    analysis = analyse(sweep(truth, "ab", sampling=["full", "uni100"], **axes), claims=["a>b"])
    (outcome,) = analysis.claims
    assert [outcome.count(side) for side in (1, -1, 0)] == [8, 4, 0]
    (flip,) = outcome.flips
    assert (flip.axis, flip.before, flip.after) == ("split", ["ro_rs", "to_rs"], ["to_ls"])
    assert (flip.count, flip.pairs) == (8, 12)
    assert analysis.effects["axis"].iloc[0] == "split"


def test_an_interval_excludes_zero_just_where_the_verdict_is_decided():
    def truth(model, labels):
        return (model == "a") * int(labels["split"]) / 1000

    table = claim(sweep(truth, "ab", split=[str(gap) for gap in range(-30, 30, 2)]))
    assert set(table["verdict"]) == {"holds", "reversed", "cannot be told"}
    assert ((table["holm_low"] > 0) == (table["verdict"] == "holds")).all()
    assert ((table["holm_high"] < 0) == (table["verdict"] == "reversed")).all()
    assert (table["holm_low"] < table["low"]).all()


def test_fewer_invalid_items_is_better():
    values = np.random.default_rng(0).random((2, 100))
    records = [
        run("a", users={"invalid@10": values[0]}),
        run("b", users={"invalid@10": values[1] + 1}),
    ]
    assert claim(records, "invalid@10")["verdict"].item() == "holds"


def test_a_model_is_level_with_its_copy():
    values = np.random.default_rng(0).random(100)
    row = claim([run("a", users=values), run("b", users=values)]).iloc[0]
    assert (row["verdict"], row["holm_p"]) == ("cannot be told", 1)


def test_only_replicates_that_both_models_finished_count():
    records = board({"a": 0.3, "b": 0.2}) + board({"a": 0.1, "b": 0.4}, seed=1)
    row = claim(records + board({"a": 9.0, "b": None}, seed=2)).iloc[0]
    found = row[["gap", "least_gap", "most_gap", "replicates"]].tolist()
    assert found == pytest.approx([-0.1, -0.3, 0.1, 2])


@pytest.mark.parametrize("users", [None, np.ones(3)])
def test_nothing_is_claimed_without_enough_users(users):
    others = None if users is None else 0 * users
    row = claim([run("a", 1.0, users=users), run("b", 0.0, users=others)]).iloc[0]
    assert row["verdict"] == "cannot be told"
    assert np.isnan(row["holm_p"])


def test_focus_corrects_over_all_of_its_claims():
    records = sweep(lambda model, _: 0.005 * (model == "a"), "abcd", split=["to_rs"])
    alone, focused = analyse(records, claims=["a>b"]), analyse(records, focus="a")
    assert [outcome.rival for outcome in focused.claims] == ["b", "c", "d"]
    assert focused.claims[0].margin > alone.claims[0].margin
    assert focused.duels["b", "a"].margin == focused.claims[0].margin


def test_claims_as_people_type_them():
    models = ["ease", "lightgcn", "x>y"]
    texts = [" LightGCN > ease", "ease<lightgcn", "x>y>ease"]
    assert parse_claims(texts, None, models) == [("lightgcn", "ease"), ("x>y", "ease")]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("ease", "with the quotes"),
        ("ease>eas", "Did you mean ease?"),
        ("ease>mf", r"Did you mean mf\[k=1\] or mf\[k=2\]"),
        ("ease>ease", "twice"),
    ],
)
def test_a_bad_claim_is_refused(text, message):
    with pytest.raises(RecbenchError, match=message):
        parse_claims([text], None, ["ease", "mf[k=1]", "mf[k=2]"])
