"""Which points a race visits, on surfaces whose best point is known, and when it gives up."""

import math

import numpy as np
import pytest

from recbench.models.settings import ModelSettings
from recbench.training.laggards import give_up_at
from recbench.training.race import open_edges, race

ALLOWS = ModelSettings(name="mine", target="mine.Model", params={}).traits.lets_search_try


def visited(space, score, first, trials=8):
    points = []
    race(space, lambda point: points.append(point) or score(**point), trials, first, ALLOWS)
    return points, max(points, key=lambda point: score(**point))


def peak(value, best):
    return 1 / (1 + 0.1 * math.log(value / best) ** 2)


@pytest.mark.parametrize("best", [0.2, 7, 25, 180, 9000])
def test_it_comes_near_the_peak_also_past_an_edge(best):
    space = {"reg": [10.0, 30.0, 100.0, 300.0]}
    points, found = visited(space, lambda reg: peak(reg, best), [{"reg": 30.0}])
    assert len(points) == len({point["reg"] for point in points}) == 8
    assert peak(found["reg"], best) > 0.97


def test_it_beats_as_many_random_points_in_two_dimensions():
    space = {"a": [1.0, 3.0, 10.0, 30.0, 100.0], "b": [1.0, 3.0, 10.0, 30.0, 100.0]}
    rng, raced, drawn = np.random.default_rng(0), [], []
    for a_best, b_best in np.exp(rng.uniform(0, math.log(100), (40, 2))):

        def score(a, b, a_best=a_best, b_best=b_best):
            return peak(a, a_best) * peak(b, b_best)

        raced.append(score(**visited(space, score, [{"a": 10.0, "b": 10.0}])[1]))
        points = [(10, 10), *np.exp(rng.uniform(0, math.log(100), (7, 2)))]
        drawn.append(max(score(*point) for point in points))
    assert np.mean(raced) > max(0.97, np.mean(drawn))


def test_it_never_passes_a_bound():
    space = {"dropout": [0.3, 0.5, 0.7], "layers": [1, 2], "shrink": [0, 10]}
    first = [{"dropout": 0.5, "layers": 2, "shrink": 10}]
    points, best = visited(
        space, lambda **p: 20 + p["dropout"] - p["layers"] - p["shrink"], first, 20
    )
    assert best == {"dropout": 0.9, "layers": 1, "shrink": 0}
    assert all(p["dropout"] < 1 and p["layers"] >= 1 and p["shrink"] >= 0 for p in points)
    assert all(type(p["layers"]) is type(p["shrink"]) is int for p in points)
    assert open_edges(space, points, best, ALLOWS) == []


def test_it_does_not_double_a_size_for_ever():
    _, best = visited({"dim": [64, 128]}, lambda dim: dim, [{"dim": 64}])
    assert 512 < best["dim"] <= 1024


def test_a_winner_that_is_still_the_outermost_is_an_open_edge():
    space = {"reg": [1.0, 10.0]}
    points, best = visited(space, lambda reg: math.log(1 + reg), [{"reg": 1.0}], 4)
    assert (best, open_edges(space, points, best, ALLOWS)) == ({"reg": 1000.0}, ["reg"])


def test_a_small_space_of_choices_is_tried_whole_and_once():
    space = {"mlp": [[8], [8, 4]], "loss": ["bpr", "bce"], "dim": [4]}
    first = [{"mlp": [8], "loss": "bpr", "dim": 4}] * 2
    points, best = visited(space, lambda mlp, loss, dim: len(mlp) + (loss == "bce"), first)
    assert (len(points), best) == (4, {"mlp": [8, 4], "loss": "bce", "dim": 4})


def test_it_goes_on_after_trials_that_diverged():
    def score(lr):
        return -math.inf if lr > 0.02 else peak(lr, 0.003)

    assert visited({"lr": [0.001, 0.01, 0.1]}, score, [{"lr": 0.1}])[1]["lr"] < 0.01


def learning(top, speed=1.0, plateau=0, epochs=200):
    """A curve that stands at half of its top for `plateau` epochs, and then rises."""
    ages = np.maximum(0, np.arange(1, epochs + 1) - plateau) * speed
    return list(top * (1 - np.exp(-ages / 10) / 2))


LEADER = learning(0.2, epochs=60)


def test_a_trial_that_levels_off_below_the_leader_ends_early():
    assert 0 < give_up_at(learning(0.185), LEADER, pace=1) <= 30


@pytest.mark.parametrize(
    ("curve", "pace"),
    [
        (learning(0.21, speed=0.3), 0.3),
        (learning(0.21, speed=0.3), 1),
        (learning(0.21, plateau=45), 1),
        (learning(0.21, speed=0.3, plateau=150, epochs=400), 0.3),
    ],
    ids=["a lower rate", "slow at the same rate", "a plateau", "a long plateau at a lower rate"],
)
def test_a_slow_starter_that_would_win_is_kept(curve, pace):
    assert give_up_at(curve, LEADER, pace) == 0


def test_the_decision_rests_only_on_the_epochs_so_far():
    curve = [value if epoch % 3 == 2 else -math.inf for epoch, value in enumerate(learning(0.18))]
    end = give_up_at(curve, LEADER, 1)
    assert end % 3 == 0 < end
    assert [give_up_at(curve[:n], LEADER, 1) for n in range(1, end + 2)] == [0] * (end - 1) + [
        end
    ] * 2
