"""The searches, on made-up objectives whose optimum is known."""

import itertools
import math

import pytest

from recbench.training import search_methods

SPACE = {"lr": [0.001, 0.003, 0.01, 0.03, 0.1], "k": [1, 2, 4, 8], "loss": ["bpr", "bce"]}
OPTIMUM = {"lr": 0.01, "k": 4, "loss": "bce"}
START = {"lr": 0.002, "k": 1, "loss": "bpr"}


def bowl(point):
    off = abs(math.log10(point["lr"] / 0.01)) + abs(math.log2(point["k"] / 4)) / 2
    return -off - (point["loss"] != "bce") / 2


def visits(strategy, *arguments, objective=bowl, space=SPACE):
    points = []

    def attempt(point, prune_at=None):
        points.append(point)
        return objective(point)

    strategy(space, attempt, *arguments)
    return points


def test_grid_visits_every_combination_once():
    points = visits(search_methods.grid, 0, None)
    assert [tuple(point.values()) for point in points] == list(itertools.product(*SPACE.values()))
    assert max(points, key=bowl) == OPTIMUM


def test_a_budget_takes_a_seeded_sample_of_the_grid():
    first, again, other = (visits(search_methods.grid, seed, 7) for seed in (0, 0, 1))
    assert len({str(point) for point in first}) == 7
    assert first == again != other


@pytest.mark.parametrize("seed", range(5))
def test_sequential_finds_the_optimum_in_one_pass(seed):
    points = visits(search_methods.sequential, seed, None, None)
    assert len(points) == 1 + 4 + 3 + 1
    assert max(points, key=bowl) == OPTIMUM


@pytest.mark.parametrize(
    ("trials", "patience", "expected"),
    [
        (None, None, "43 13 23 33 53 63 61 62 64"),
        (None, 2, "43 13 23 33 53 21 22"),  # 3 and 5 bring no gain on 2, so 6 is never tried
        (3, None, "43 13 23"),
    ],
)
def test_sequential_visits_the_points_of_a_worked_example(trials, patience, expected):
    space = {"a": [1, 2, 3, 4, 5, 6], "b": [1, 2, 3, 4]}
    by_a, by_b = {1: 0, 2: 5, 3: 4, 4: 1, 5: 3, 6: 9}, {1: 0, 2: 0, 3: 1, 4: 2}
    points = visits(
        search_methods.sequential,
        9,  # this seed starts at a=4, b=3
        trials,
        patience,
        objective=lambda point: by_a[point["a"]] + by_b[point["b"]],
        space=space,
    )
    assert [f"{point['a']}{point['b']}" for point in points] == expected.split()


def test_sequential_starts_where_its_seed_says():
    starts = {str(visits(search_methods.sequential, seed, 1, None)) for seed in range(10)}
    assert len(starts) > 5


def test_tpe_starts_from_the_defaults_and_closes_in_on_the_optimum():
    points = visits(search_methods.tpe, 0, 40, START, 5)
    assert points[0] == START
    assert len({str(point) for point in points}) == len(points) == 40
    assert max(points, key=bowl) == OPTIMUM | {"lr": pytest.approx(0.01, rel=0.2)}
    assert points == visits(search_methods.tpe, 0, 40, START, 5)


def test_tpe_tries_defaults_outside_the_space_and_ends_when_the_space_runs_out():
    points = visits(
        search_methods.tpe, 0, 9, {"k": 3}, 5, objective=lambda p: p["k"], space={"k": [1, 2]}
    )
    assert points[0] == {"k": 3}
    assert sorted(point["k"] for point in points) == [1, 2, 3]


def test_tpe_prunes_prune_at_trials_and_no_others():
    verdicts = []

    def attempt(point, prune_at):
        level = 0.1 if len(verdicts) == 7 else 0.5 + len(verdicts) / 100
        verdicts.append(prune_at([level] * 20))
        return -math.inf if verdicts[-1] else level

    search_methods.tpe(SPACE, attempt, 0, 10, START, 5)
    assert verdicts == [0] * 7 + [5] + [0] * 2
