"""The noise floor and the effect of each axis, against plain loops and known truths."""

import itertools

import numpy as np
import pytest
from scipy.stats import spearmanr

from recbench.consistency.analysis import Analysis
from recbench.consistency.load.from_table import rows_from_table
from recbench.consistency.load.rows import gather
from recbench.consistency.load.table_metrics import ColumnRoles
from tests.consistency.synthetic import analyse, board

SPLITS = ("ro_rs", "to_rs")
SKILL = np.linspace(0.2, 0.3, 10)


def split_effect(scores):
    """`scores` is [splits, seeds, models]."""
    records = [
        record
        for split, replicates in zip(SPLITS, scores, strict=True)
        for seed, values in enumerate(replicates)
        for record in board(values, split=split, seed=seed)
    ]
    return analyse(records).effects.by_axis.iloc[0]


def test_floor_and_across_are_means_over_different_replicates():
    scores = np.random.default_rng(0).random((2, 3, 6))

    def mean_src(a, b):
        pairs = itertools.permutations(range(3), 2)
        return np.mean([spearmanr(scores[a, r], scores[b, s]).statistic for r, s in pairs])

    effect = split_effect(scores)
    assert effect["floor"] == pytest.approx((mean_src(0, 0) + mean_src(1, 1)) / 2)
    assert effect["across"] == pytest.approx(mean_src(0, 1))
    assert effect["src"] == pytest.approx(spearmanr(*scores.mean(axis=1)).statistic)


def test_a_model_that_one_side_lacks_is_left_out_of_both_floors():
    scores = np.random.default_rng(0).random((2, 3, 6))
    found, expected = split_effect([scores[0], scores[1, :, :5]]), split_effect(scores[:, :, :5])
    for measure in ("floor", "across", "src"):
        assert found[measure] == pytest.approx(expected[measure])


def test_one_replicate_of_scores_gives_no_verdict():
    effect = split_effect(np.random.default_rng(0).random((2, 1, 6)))
    assert effect["verdict"] == "not measured"
    assert effect[["floor", "p"]].isna().all()


@pytest.mark.parametrize("noise", [0.005, 0.02])
def test_identical_protocols_sit_at_the_noise_floor(noise):
    generator = np.random.default_rng(1)
    effects = [split_effect(SKILL + generator.normal(0, noise, (2, 3, 10))) for _ in range(40)]
    floor, across = np.mean([[effect["floor"], effect["across"]] for effect in effects], axis=0)
    assert floor < 0.99
    assert across == pytest.approx(floor, abs=noise)
    assert sum(effect["verdict"] == "beyond seed noise" for effect in effects) <= 2


def test_a_swap_that_every_seed_repeats_is_beyond_the_noise_of_seeds():
    generator = np.random.default_rng(2)
    truth = np.array([SKILL, SKILL[[0, 1, 2, 7, 4, 5, 6, 3, 8, 9]]])[:, None]
    effects = [split_effect(truth + generator.normal(0, 0.005, (2, 3, 10))) for _ in range(20)]
    assert sum(effect["verdict"] == "beyond seed noise" for effect in effects) >= 18


def test_small_effects_on_many_models_add_up():
    generator = np.random.default_rng(4)
    effects = [
        split_effect(
            SKILL + generator.normal(0, 0.03, (2, 1, 10)) + generator.normal(0, 0.015, (2, 3, 10))
        )
        for _ in range(20)
    ]
    assert sum(effect["verdict"] == "beyond seed noise" for effect in effects) >= 12


def test_axes_are_ordered_by_how_far_they_move_the_ranking():
    generator = np.random.default_rng(3)
    records = []
    for split, core, seed in itertools.product(SPLITS, ["none", "core5"], range(3)):
        scores = (SKILL if split == "to_rs" else SKILL[::-1]) + generator.normal(0, 0.01, 10)
        records += board(scores, split=split, filter=core, seed=seed)
    effects = analyse(records).effects.by_axis
    assert effects[["axis", "verdict"]].to_numpy().tolist() == [
        ["split", "beyond seed noise"],
        ["filter", "may be noise"],
    ]


def test_each_data_set_counts_once_however_many_protocols_it_has():
    records = [r for split in ("a", "b", "c") for r in board([1, 2, 3], data="large", split=split)]
    records += board([1, 2, 3], data="small", split="a") + board([3, 2, 1], data="small", split="b")
    analysis = analyse(records)
    assert analysis.effects.by_axis.set_index("axis").loc["split", "src"] == 0
    assert analysis.effects.by_data.set_index("data")["src"].to_dict() == {"large": 1, "small": -1}


def replicated(key, scores, fingerprints="AAA", noise=0.0, **labels):
    """Three replicates of seed 0 that differ in the seed of `key`."""
    return [
        record
        for number, fingerprint in enumerate(fingerprints)
        for record in board(
            np.random.default_rng(number).normal(scores, noise),
            extra={f"protocol/{key}/seed": number, "provenance/split_fingerprint": fingerprint},
            **labels,
        )
    ]


@pytest.mark.parametrize("key", ["sampling", "split"])
@pytest.mark.parametrize("as_table", [False, True])
def test_copies_of_one_fit_measure_no_noise(key, as_table):
    analysis = analyse(replicated(key, SKILL) + replicated(key, SKILL[::-1], split="to_ls"))
    if as_table:
        analysis = Analysis(
            gather(*rows_from_table(analysis.runs.frame(), "a table", ColumnRoles()))
        )
    effect = analysis.effects.by_axis.iloc[0]
    assert effect["verdict"] == "not measured"
    assert effect[["floor", "across", "p"]].isna().all()
    assert "they are one fit" in analysis.warnings[0]


@pytest.mark.parametrize(("other", "measured"), [("DEF", True), ("DDD", False)])
def test_split_seeds_count_where_they_change_the_split_on_both_sides(other, measured):
    records = replicated("split", SKILL, "ABC", noise=0.001, split="ro_rs")
    records += replicated("split", SKILL[::-1], other, noise=0.001 * measured)
    verdict = analyse(records).effects.by_axis["verdict"].item()
    assert verdict == ("beyond seed noise" if measured else "not measured")


@pytest.mark.parametrize("key", ["sampling", "split"])
def test_other_draws_of_one_fit_give_a_floor_on_the_sampling_axis_and_no_test(key):
    noise = 0.001 * (key == "sampling")
    records = replicated(key, SKILL) + replicated(key, SKILL[::-1], noise=noise, sampling="uni100")
    effect = analyse(records).effects.by_axis.iloc[0]
    assert effect["verdict"] == ("untested" if key == "sampling" else "not measured")
    assert np.isnan(effect["floor"]) == (key == "split")


def test_copies_beside_true_replicates_change_nothing():
    scores = np.random.default_rng(5).random((2, 3, 6))
    records = []
    for side, seed, draw in itertools.product(range(2), range(3), range(2)):
        extra = {"protocol/sampling/seed": draw}
        records += board(scores[side, seed], split=SPLITS[side], seed=seed, extra=extra)
    measures = ["floor", "across", "p"]
    expected = split_effect(scores)[measures].tolist()
    assert analyse(records).effects.by_axis.iloc[0][measures].tolist() == pytest.approx(expected)
