"""The test of one common order, against SciPy and known truths."""

import numpy as np
import pytest
from scipy import stats

from tests.consistency.synthetic import analyse, board, run, sweep

SKILL = np.linspace(0.2, 0.3, 6)


def effect(scores, axis="split"):
    """`scores` is [sides, seeds, models]."""
    records = [
        record
        for label, replicates in zip("xy", scores, strict=True)
        for seed, values in enumerate(replicates)
        for record in board(values, seed=seed, **{axis: label})
    ]
    return analyse(records).effects.by_axis.iloc[0]


def test_two_models_get_the_one_sided_test_of_their_weaker_side():
    scores = np.random.default_rng(0).normal([[[0.3, 0.2]], [[0.2, 0.21]]], 0.005, (2, 4, 2))
    expected = stats.ttest_rel(*scores[1].T, alternative="less").pvalue
    assert effect(scores)["p"] == pytest.approx(expected)


def test_without_luck_of_training_it_is_the_test_over_users():
    users = np.random.default_rng(0).normal([[[0.4], [0.2]], [[0.2], [0.23]]], 0.1, (2, 2, 200))
    records = [
        run(model, users=values, split=split, seed=seed)
        for split, side in zip("xy", users, strict=True)
        for model, values in zip("ab", side, strict=True)
        for seed in range(3)
    ]
    found = analyse(records).effects.by_axis.iloc[0]
    assert found["p"] == pytest.approx(stats.ttest_rel(*users[1], alternative="less").pvalue)
    assert (found["verdict"], found["basis"]) == ("beyond noise", "replicates")


def test_it_names_the_models_that_changed_places_and_no_others():
    truth = np.array([SKILL, SKILL[[0, 1, 3, 2, 4, 5]]])[:, None]
    found = effect(np.random.default_rng(0).normal(truth, 0.002, (2, 3, 6)))
    assert (found["verdict"], found["swapped"]) == ("beyond seed noise", "m2 / m3")


def test_a_shift_of_all_models_in_one_replicate_is_no_noise():
    truth = np.array([SKILL, SKILL[[0, 1, 3, 2, 4, 5]]])[:, None]
    scores = np.random.default_rng(0).normal(truth, 0.005, (2, 3, 6))
    shifted = scores + np.array([0, 0.2, -0.1])[:, None]
    assert effect(shifted)["p"] == pytest.approx(effect(scores)["p"])


def test_a_missing_run_does_not_pass_such_a_shift_for_a_change():
    scores = np.random.default_rng(0).normal(SKILL, 0.002, (2, 3, 6))
    scores = (scores + np.array([0, 0, 0.3])[:, None]).astype(object)
    scores[1, 2, 5] = None
    assert effect(scores)["p"] == 1


def test_the_same_fits_are_compared_in_pairs():
    """The best model falls by a little, which the luck of the fits hides unless it is shared."""
    close = np.array([0.2362, 0.2313, 0.2249, 0.2243, 0.2197, 0.2173])
    luck = np.random.default_rng(0).normal(0, 0.0032, (12, 3, 6))
    trials = [np.stack([close + noise, np.r_[0.22, close[1:]] + noise]) for noise in luck]
    paired, apart = ([effect(t, axis)["p"] for t in trials] for axis in ("sampling", "split"))
    gain = np.divide(apart, paired)
    assert gain.max() > 3 and (gain > 1.01).sum() > 2 * (gain < 0.99).sum()


def test_single_fits_of_trained_models_are_never_beyond_noise():
    def truth(model, labels):
        return 0.1 * ((model == "a") == (labels["split"] == "x"))

    found = analyse(sweep(truth, "ab", trained=True, split=["x", "y"])).effects.by_axis.iloc[0]
    assert found["verdict"] == "not measured"


def test_scores_that_every_seed_repeats_cannot_be_tested():
    assert effect(np.repeat([[SKILL], [SKILL[::-1]]], 3, axis=1))["verdict"] == "untested"


def test_an_axis_is_corrected_for_its_comparisons_with_the_usual_label():
    scores = np.random.default_rng(0).normal([[[0.3, 0.2]], [[0.2, 0.22]]], 0.005, (2, 4, 2))
    records = [
        record
        for split, side in zip("xyz", scores[[0, 1, 0]], strict=True)
        for seed, values in enumerate(side)
        for record in board(values, seed=seed, split=split)
    ]
    assert analyse(records).effects.by_axis["p"].item() == pytest.approx(2 * effect(scores)["p"])


def test_among_30_data_sets_each_has_the_test_that_it_has_alone():
    truth = np.array([SKILL, SKILL[[0, 1, 3, 2, 4, 5]]])[:, None]
    scores = np.random.default_rng(0).normal(truth, 0.006, (30, 2, 3, 6))
    records = [
        record
        for data, side, seed in np.ndindex(30, 2, 3)
        for record in board(scores[data, side, seed], seed=seed, data=f"d{data}", split="xy"[side])
    ]
    together = analyse(records).effects.by_data.set_index("data").loc[[f"d{n}" for n in range(30)]]
    alone = [effect(own) for own in scores]
    assert together["p"].tolist() == pytest.approx([one["p"] for one in alone])
    assert together["verdict"].tolist() == [one["verdict"] for one in alone]
    assert together["verdict"].nunique() > 1
