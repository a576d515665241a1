"""Intervals and verdicts, against SciPy, plain loops and simulations with a known truth."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from recbench.consistency.stats.claims import claims_table, parse_claims
from recbench.consistency.stats.significance import holm
from recbench.consistency.stats.users import MAX_UNITS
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
    """2,000 independent trials, laid out as 100 metrics under 20 splits of one or five seeds."""
    generator = np.random.default_rng(0)
    metrics = [f"hit@{k}" for k in range(1, 101)]
    records = []
    for split in range(20):
        for seed in range(1 + 4 * (split % 2)):
            sides = zip(*(hits(generator, 200, 0.04) for _ in metrics), strict=True)
            for model, values in zip("ab", sides, strict=True):
                users = dict(zip(metrics, values, strict=True))
                records.append(run(model, users=users, split=str(split), seed=seed))
    analysis = analyse(records, metrics, ["a>b"])
    table = claims_table(analysis.grid, analysis.claims)
    assert len(table) == 2000
    covered = ((table["low"] < 0.04) & (table["high"] > 0.04)).mean()
    assert covered == pytest.approx(0.95, abs=0.015)  # three standard errors


def fitted(values, seeds=None, **keywords):
    """Runs of a and b from [2, replicates, users] values."""
    seeds = seeds or [range(len(values[0]))] * 2
    return [
        run(model, users=users, seed=seed, **keywords)
        for model, fits, numbers in zip("ab", values, seeds, strict=True)
        for users, seed in zip(fits, numbers, strict=True)
    ]


def luck(replicates, users=300, fit=0.01, lasting=0.05, noise=0.05):
    generator = np.random.default_rng(0)
    values = generator.normal(0.3, lasting, (2, 1, users))
    values = values + generator.normal(0, fit, (2, replicates, 1))
    return values + generator.normal(0, noise, (2, replicates, users))


def test_the_error_is_that_of_obuchowski_rockette_and_hillis():
    values = luck(4)
    gaps = values[0] - values[1]  # [replicates, users]
    m = gaps.mean(axis=1).var(ddof=1) / 4
    c = (np.cov(gaps) / 300)[~np.eye(4, dtype=bool)].mean()
    error, freedom = np.sqrt(m + c), 3 * (1 + c / (m * 3 / stats.chi2.ppf(0.25, 3))) ** 2
    row = claim(fitted(values)).iloc[0]
    assert [row["low"], row["high"]] == pytest.approx(
        stats.t.interval(0.95, freedom, gaps.mean(), error)
    )
    assert row["holm_p"] == pytest.approx(2 * stats.t.sf(abs(gaps.mean()) / error, freedom))
    assert row["basis"] == "replicates"


def test_single_fits_get_scipys_paired_test_over_users():
    values = luck(1)
    row = claim(fitted(values)).iloc[0]
    assert row["holm_p"] == pytest.approx(stats.ttest_rel(*values[:, 0]).pvalue)
    assert row["basis"] == "single fits"
    assert np.isnan(row["seeds_needed"])


def test_scores_alone_get_scipys_paired_test_over_replicates():
    scores = luck(4).mean(axis=2)
    records = [
        r
        for seed in range(4)
        for r in board(dict(zip("ab", scores[:, seed], strict=True)), seed=seed)
    ]
    row = claim(records).iloc[0]
    assert row["holm_p"] == pytest.approx(stats.ttest_rel(*scores).pvalue)
    assert row["basis"] == "scores alone"


def test_equal_scores_in_every_replicate_are_no_evidence():
    row = claim([r for seed in range(3) for r in board({"a": 0.3, "b": 0.2}, seed=seed)]).iloc[0]
    assert row["verdict"] == "ahead"
    assert np.isnan(row["holm_p"])


def test_a_single_fit_of_a_trained_model_gets_no_verdict():
    values = luck(3) + np.array([0.2, 0])[:, None, None]
    trained = [run("a", users=values[0, 0], trained=True)]
    analysis = analyse([*trained, run("b", users=values[1, 0])], claims=["a>b", "b>a"])
    tables = analysis.tables()
    assert sorted(tables["claims"]["verdict"]) == ["ahead", "behind"]
    assert not tables["leaderboard"]["beats_all"].any()
    assert tables["leaderboard"]["may_be_best"].all()
    assert claim(fitted(values, trained=True))["verdict"].item() == "holds"


def test_fits_with_other_seeds_on_one_split_are_two_samples():
    values = luck(3, lasting=0, noise=0)
    shared = {"protocol/split/seed": 0}
    analysis = analyse(fitted(values, [range(3), range(3, 6)], extra=shared), claims=["a>b"])
    expected = np.sqrt((values.mean(axis=2).var(axis=1, ddof=1) / 3).sum())
    assert analysis.claims[0].gaps.error.item() == pytest.approx(expected)


def test_other_draws_of_negatives_are_no_other_fits():
    records = [
        run(model, users=users, extra={"protocol/sampling/seed": draw})
        for model, draws in zip("ab", luck(3, fit=0), strict=True)
        for draw, users in enumerate(draws)
    ]
    assert claim(records)["basis"].item() == "single fits"


def test_equivalence_takes_the_90_percent_interval_within_the_margin():
    values = luck(1, fit=0)
    low, high = stats.ttest_rel(*values[:, 0]).confidence_interval(0.9)
    least = max(-low, high) / values[1].mean()
    for factor, verdict in ((1.01, "equivalent"), (0.99, "cannot be told")):
        analysis = analyse(fitted(values), claims=["a>b"], margin=factor * least)
        assert analysis.claims[0].verdicts.item() == verdict


def test_the_seeds_needed_find_a_gap_of_the_margin_four_times_in_five():
    gaps = np.array([0.01, -0.005, -0.004])
    records = [
        r for seed, gap in enumerate(gaps) for r in board({"a": 0.3 + gap, "b": 0.3}, seed=seed)
    ]
    needed = int(claim(records)["seeds_needed"].item())
    drawn = np.random.default_rng(0).normal(0.02 * 0.3, gaps.std(ddof=1), (4000, needed))
    assert (stats.ttest_1samp(drawn, 0, axis=1).pvalue < 0.05).mean() == pytest.approx(
        0.8, abs=0.04
    )


def test_no_number_of_seeds_makes_up_for_too_few_users():
    row = claim(fitted(luck(3, users=30, fit=0.001, lasting=0.2))).iloc[0]
    assert (row["verdict"], row["seeds_needed"]) == ("cannot be told", np.inf)


def test_holm_keeps_equal_models_from_winning_by_chance():
    generator = np.random.default_rng(0)
    records = [
        run(model, users=values, split=f"trial{trial}")
        for trial in range(120)
        for model, values in zip("ab", hits(generator, 200, 0), strict=True)
    ]
    table = claim(records)
    assert table["verdict"].isin(["holds", "reversed"]).sum() >= 2
    assert set(table["holm_verdict"]) == {"cannot be told"}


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
    assert [outcome.count(v) for v in ("holds", "reversed", "cannot be told")] == [8, 4, 0]
    (flip,) = outcome.flips
    ahead, behind = analysis.grid.labels_at("split")[[flip.ahead, flip.behind]]
    assert (flip.axis, ahead != "to_ls", behind) == ("split", True, "to_ls")
    assert (flip.count, flip.pairs) == (8, 12)
    assert analysis.effects.by_axis["axis"].iloc[0] == "split"


def test_an_interval_excludes_zero_just_where_the_verdict_is_decided():
    def truth(model, labels):
        return (model == "a") * int(labels["split"]) / 1000

    table = claim(sweep(truth, "ab", split=[str(gap) for gap in range(-30, 30, 2)]))
    assert set(table["verdict"]) == {"holds", "reversed", "cannot be told"}
    assert (table["verdict"] != table["holm_verdict"]).any()
    for kind in ("", "holm_"):
        assert ((table[f"{kind}low"] > 0) == (table[f"{kind}verdict"] == "holds")).all()
        assert ((table[f"{kind}high"] < 0) == (table[f"{kind}verdict"] == "reversed")).all()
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
    assert (row["verdict"], row["holm_p"]) == ("equivalent", 1)


def test_only_replicates_that_both_models_finished_count():
    records = board({"a": 0.3, "b": 0.2}) + board({"a": 0.1, "b": 0.4}, seed=1)
    row = claim(records + board({"a": 9.0, "b": None}, seed=2)).iloc[0]
    found = row[["gap", "least_gap", "most_gap", "replicates"]].tolist()
    assert found == pytest.approx([-0.1, -0.3, 0.1, 2])


@pytest.mark.parametrize("users", [None, np.ones(3)])
def test_nothing_is_claimed_without_enough_users(users):
    others = None if users is None else 0 * users
    row = claim([run("a", 1.0, users=users), run("b", 0.0, users=others)]).iloc[0]
    assert row["verdict"] == "ahead"
    assert np.isnan(row["holm_p"])


def test_focus_takes_a_model_by_the_name_that_the_report_prints():
    assert analyse(board({"svdpp": 0.2, "pop": 0.1}), focus="SVD++").focus == "svdpp"


def test_claims_as_people_type_them():
    models = ["ease", "lightgcn", "x>y"]
    texts = [" LightGCN > ease", "ease<lightgcn", "x>y>ease"]
    assert parse_claims(texts, None, models, {}) == [("lightgcn", "ease"), ("x>y", "ease")]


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
        parse_claims([text], None, ["ease", "mf[k=1]", "mf[k=2]"], {})
