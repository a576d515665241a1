"""Results by group, against plain loops."""

import math
from statistics import fmean

import numpy as np
import pytest
from hypothesis import given

from tests.evaluation import cases, oracle
from tests.evaluation.cases import TEST, TRAIN


def by_loops(grid, times, scores, k):
    users, items = oracle.evaluated(grid), range(len(grid[0]))
    lists = {u: oracle.ordered(scores[u], oracle.having(grid[u], 0, TEST)) for u in users}
    rows = dict(zip(users, oracle.judge_lists(grid, times, lists, [k])[0], strict=True))

    def measured(members, relevant, whole):
        values = {}
        for user in members:
            if held_out := [item for item in oracle.having(grid[user], TEST) if item in relevant]:
                ranks = [lists[user].index(item) + 1 for item in held_out]
                row = rows[user] if whole else oracle.accuracy(ranks, len(held_out), k)
                area = oracle.auc(scores[user], held_out, oracle.having(grid[user], 0))
                values[user] = row, area, len(held_out)
        names = next(iter(values.values()))[0] if values else ()
        means = {name: fmean(row[name] for row, _, _ in values.values()) for name in names}
        if areas := [(area, m) for _, area, m in values.values() if area is not None]:
            means |= {"auc": fmean(a for a, _ in areas), "gauc": fmean(*zip(*areas, strict=True))}
        if whole and values:
            means[f"coverage@{k}"] = len({i for u in members for i in lists[u][:k]}) / len(items)
        return means

    by_activity = sorted(users, key=lambda user: (len(oracle.having(grid[user], TRAIN)), user))
    by_count = sorted(items, key=lambda item: (-sum(row[item] == TRAIN for row in grid), item))
    head = math.ceil(len(items) / 5)
    groups = {
        f"users_{name}": measured(
            [u for at, u in enumerate(by_activity) if 3 * at // len(users) == third], items, True
        )
        for third, name in enumerate(("low", "mid", "high"))
    }
    groups["items_head"] = measured(users, by_count[:head], False)
    groups["items_tail"] = measured(users, by_count[head:], False)
    cold = [item for item in items if not any(row[item] == TRAIN for row in grid)]
    groups["items_cold"] = measured(users, cold, False)
    return {name: means for name, means in groups.items() if means}


@given(cases.worlds())
def test_every_group_agrees_with_the_loops(world):
    grid, times, scores = world
    found = cases.run(grid, scores, cutoffs=[5], times=times).groups
    expected = by_loops(grid, times, scores, 5)
    assert found.keys() == expected.keys()
    for group, means in expected.items():
        assert found[group] == pytest.approx(means)


def test_the_table_of_users_gives_each_groups_mean():
    grid = cases.random_grid(60, 40)
    tested = cases.run(grid, cases.noise(grid.shape))
    users = tested.users.to_pandas()
    means = dict(users.groupby("group")["ndcg@10"].mean())
    means |= {name: users[f"{name}.ndcg@10"].mean() for name in ("items_head", "items_tail")}
    assert means == pytest.approx({name: one["ndcg@10"] for name, one in tested.groups.items()})


@pytest.mark.parametrize("correction", ["none", "rank", "mle"])
def test_with_every_negative_drawn_the_groups_are_those_of_full_ranking(correction):
    grid, scores = cases.random_grid(30, 40), cases.noise((30, 40))
    full = cases.run(grid, scores).groups
    sampled = cases.run(grid, scores, sampling=cases.scheme(99, per="user", correction=correction))
    for group, means in sampled.groups.items():
        assert np.allclose(list(means.values()), [full[group][name] for name in means])
