"""Each protocol's cases and scores, against the oracle."""

from collections import Counter
from itertools import product

import numpy as np
import pandas as pd
import pytest

import recbench
from recbench.evaluation.sampling import CandidateSampler
from recbench.evaluation.validation import Validator
from recbench.training.fit_data import FitData
from tests.cases import oracle
from tests.data.configs import filter_settings, split_settings
from tests.data.logs import COLUMNS, pairs, split_rows
from tests.evaluation.cases import CPU, blocks_of, scheme

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
ROWS = oracle.shop(0)
DATES = {"valid_from": 40, "test_from": 50}
RULES = [
    (target, new_users, ties, repeats)
    for target, new_users, ties, repeats in product(
        ("all", "first", "last", "successive"), (False, True), ("file", "together"), (False, True)
    )
    if not (new_users and target == "all")
]


def periods(rows):
    return ([row for row in rows if a <= row[2] < b] for a, b in ((0, 40), (40, 50), (50, 60)))


def timeline(rows, repeats=False, filter="none", **keys):
    split = split_settings("gt_rs", **DATES | {"ties": "file"} | keys)
    return split_rows(rows, split, filter, repeats="keep" if repeats else "first")


def listed(split, cases):
    """As the oracle gives them. A history that is not handed to a model has no order."""
    found = []
    for row, user in enumerate(split.user_ids[cases.users]):
        history = split.item_ids[cases.histories()[row]].tolist()
        found.append((user, history, set(split.item_ids[cases.targets[row]])))
    return found


def comparable(cases, in_order):
    return sorted((u, h if in_order else sorted(h), sorted(t)) for u, h, t in cases)


def run(rows, model, repeats=False, split="gt_rs", **keys):
    settings = {f"split.{key}": value for key, value in keys.items() if "." not in key}
    settings |= {key: value for key, value in keys.items() if "." in key}
    settings |= {"data.repeats": "keep" if repeats else "first", "cache": False}
    options = {"filter": "none", "cutoffs": [3], "metrics": ["capped_recall"], "settings": settings}
    return recbench.run(pd.DataFrame(rows, columns=COLUMNS), model, split=split, **options)


@pytest.mark.parametrize(("target", "new_users", "ties", "repeats"), RULES)
def test_the_cases_of_one_timeline(target, new_users, ties, repeats):
    for seed in range(3):
        rows = oracle.shop(seed)
        split = timeline(rows, repeats, target=target, new_users=new_users, ties=ties)
        train, valid, test = periods(oracle.cleaned(rows, repeats))
        rule, in_order = (
            (target, new_users, ties == "together"),
            (target != "all" and ties == "file"),
        )
        for cases, expected in (
            (split.valid_cases(), oracle.cases_in_time(train, train, valid, *rule)),
            (split.test_cases, oracle.cases_in_time(train, train + valid, test, *rule)),
        ):
            assert comparable(listed(split, cases), in_order) == comparable(expected, in_order)
        assert split.counts["test_users"] == len({user for user, _, _ in expected})


def test_a_random_target_is_one_of_the_successive_ones_and_any_of_them():
    every = timeline(ROWS, target="successive")
    every = comparable(listed(every, every.test_cases), True)
    drawn = Counter()
    for seed in range(60):
        split = timeline(ROWS, target="random", seed=seed)
        cases = comparable(listed(split, split.test_cases), True)
        assert [case[0] for case in cases] == sorted({case[0] for case in every})
        drawn.update(map(every.index, cases))
    assert len(drawn) == len(every)


def rules_score(train):
    weights = Counter()
    for own in oracle.by_user(train).values():
        for (a, first), (b, second) in product(enumerate(own), repeat=2):
            if 0 < b - a <= 2:
                weights[first[1], second[1]] += 1 / (b - a)
    return lambda user, history, item: weights[history[-1], item]


def personal_score(train):
    users = Counter(item for _, item in {row[:2] for row in train})
    return lambda user, history, item: 1000 * history.count(item) + users[item]


@pytest.mark.parametrize(("target", "new_users", "ties", "repeats"), RULES)
def test_scores_and_groups_with_each_user_counted_once(target, new_users, ties, repeats):
    keys = DATES | {"target": target, "new_users": new_users, "ties": ties}
    train, valid, test = periods(oracle.cleaned(ROWS, repeats))
    model, score = (
        ("sr", rules_score(train)) if ties == "file" else ("personalpop", personal_score(train))
    )
    keys |= {"model.steps": 2} if model == "sr" else {}
    with blocks_of(7):
        found = run(ROWS, model, repeats, **keys)
    catalogue, rule = timeline(ROWS, repeats).item_ids, (target, new_users, ties == "together")

    cases = oracle.cases_in_time(train, train + valid, test, *rule)
    expected, users = (
        oracle.judged(cases, catalogue, score, 3, repeats),
        found.users.set_index("user"),
    )
    assert sorted(users.index) == sorted(expected)
    for name in next(iter(expected.values())):
        assert users[name].to_dict() == pytest.approx({u: own[name] for u, own in expected.items()})
        assert found.metrics[name] == pytest.approx(oracle.mean(expected, name))
    assert users["held_out"].map(len).sum() == sum(len(targets) for _, _, targets in cases)

    groups = found.result["groups"]
    assert ("items_repeat" in groups) == ("items_new" in groups) == repeats
    for group, inside in (("items_repeat", True), ("items_new", False)) if repeats else ():
        own = oracle.judged(cases, catalogue, score, 3, True, lambda h, i: (i in h) == inside)  # noqa: B023
        assert groups[group]["ndcg@3"] == pytest.approx(oracle.mean(own, "ndcg@3"))

    cases = oracle.cases_in_time(train, train, valid, *rule)
    expected = oracle.mean(oracle.judged(cases, catalogue, score, 10, repeats), "ndcg@10")
    assert found.result["fit"]["valid"] == pytest.approx(expected)


@pytest.mark.parametrize("repeats", [False, True])
def test_negatives_are_drawn_from_a_cases_own_candidates(repeats):
    split = timeline(ROWS, repeats, target="successive")
    drawn = CandidateSampler(split, split.test_cases, scheme(100, per="user"))
    masks = drawn.draw(slice(0, len(split.test_cases)))
    for mask, (_, history, targets) in zip(masks, listed(split, split.test_cases), strict=True):
        left_out = targets if repeats else targets | set(history)
        assert set(split.item_ids[mask]) == set(split.item_ids) - left_out


def test_a_sample_of_validation_cases_goes_round_the_users():
    split = FitData.of(timeline(ROWS, True, target="successive")).validation
    whole = np.bincount(split.test_cases.users)
    size = int(whole.clip(max=2).sum())
    assert size < len(split.test_cases)
    sampled = np.bincount(Validator(split, CPU, size, 0).cases.users)
    assert sampled.tolist() == whole.clip(max=2).tolist()


@pytest.mark.parametrize("repeats", [False, True])
def test_the_train_rows_alone_can_decide_the_filter(repeats):
    rows = oracle.shop(1, users=60, items=40, rows=600)
    by_train = filter_settings("core5", rows="train")
    train, *held_out = periods(oracle.cleaned(rows, repeats))
    train = oracle.core(train, 5)
    parts = train, *([row for row in part if oracle.by_user(train)[row[0]]] for part in held_out)
    split = timeline(rows, repeats, by_train)
    assert list(pairs(split).values()) == [{row[:2] for row in part} for part in parts]
    assert split.counts["items_without_train"] > 0
    dropped = sum(count for key, count in split.counts.items() if key.startswith("dropped"))
    assert split.counts["interactions"] + dropped == len(rows)
    past = [row for row in rows if row[2] < 50] + [(user, "late", 55) for user, _, _ in train]
    assert pairs(timeline(past, repeats, by_train))["train"] == pairs(split)["train"]


@pytest.mark.parametrize("repeats", [False, True])
@pytest.mark.parametrize("name", ["to_ls", "to_rs"])
def test_no_cut_falls_within_a_basket(name, repeats):
    rows = oracle.shop(2, users=80, rows=700, days=9)
    ratios = {"valid_ratio": 0.2, "test_ratio": 0.3} if name == "to_rs" else {}
    splitter = split_settings(name, ties="together", **ratios)
    split = split_rows(rows, splitter, repeats="keep" if repeats else "first")
    expected = {"train": [], "valid": [], "test": []}
    for own in oracle.by_user(oracle.cleaned(rows, repeats)).values():
        left, n = oracle.baskets(own), len(own)
        shares = (max(1, 3 * n // 10), max(1, n // 5)) if ratios else (1, 1)
        taken = 0
        for part, wanted in (("test", shares[0]), ("valid", sum(shares))):
            enough = max(wanted, taken + 1)
            while len(left) > 1 and taken < enough:
                taken += len(left[-1])
                expected[part] += left.pop()
        expected["train"] += [row for basket in left for row in basket]
    for name, part in split.parts.items():
        found = zip(
            split.user_ids[part.users], split.item_ids[part.items], part.timestamps, strict=True
        )
        assert sorted(found) == sorted(expected[name])
    assert split.counts["tied_cut_share"] == 0


def test_held_out_users_bring_a_history_and_are_scored_from_it_alone():
    rows = [*oracle.shop(3, users=100, rows=900), *((f"one{n}", "i1", 0) for n in range(20))]
    split = split_rows(rows, split_settings("heldout_users", test_ratio=0.25))
    owned = {u: {row[1] for row in own} for u, own in oracle.by_user(rows).items()}
    users = [set(split.user_ids[part.users]) for part in split.parts.values()]
    assert list(map(len, users)) == [78, 12, 30] and set.union(*users) == set(owned)
    cases = listed(split, split.test_cases)
    assert {user for user, _, _ in cases} == {u for u in users[2] if len(owned[u]) > 1} < users[2]
    for user, history, targets in cases:
        assert sorted([*history, *targets]) == sorted(owned[user])
        assert len(targets) == max(1, len(owned[user]) // 5)
    assert (
        split_rows(rows[::-1], split_settings("heldout_users", test_ratio=0.25)).fingerprint
        == split.fingerprint
    )
    assert (
        pairs(split_rows(rows, split_settings("heldout_users", seed=1)))["train"]
        != pairs(split)["train"]
    )

    for refit, learned in ((False, users[0]), (True, users[0] | users[1])):
        x = np.array([[item in owned[user] for item in split.item_ids] for user in learned], float)
        inverse = np.linalg.inv(x.T @ x + 7 * np.eye(split.n_items))
        weights = pd.DataFrame(-inverse / inverse.diagonal(), split.item_ids, split.item_ids)

        def score(user, history, item, weights=weights):
            return weights.loc[history, item].sum()

        expected = oracle.judged(cases, split.item_ids, score, 3, False)
        settings = {"split.test_ratio": 0.25, "model.reg": 7, "refit": refit, "cache": False}
        log = pd.DataFrame(rows, columns=COLUMNS)
        found = recbench.run(
            log, "ease", filter="none", split="heldout_users", cutoffs=[3], settings=settings
        )
        assert found.metrics["ndcg@3"] == pytest.approx(oracle.mean(expected, "ndcg@3"))


@pytest.mark.parametrize("model", ["sasrec", "bert4rec", "ials"])
@pytest.mark.parametrize("target", ["first", "last", "successive"])
def test_the_last_target_reaches_no_list_no_fit_and_no_choice(model, target):
    rows = oracle.cleaned(ROWS, repeats=True)
    past = [row for row in rows if row[2] < 50]
    ends = {row[0]: row for row in rows[len(past) :]}.values()
    before = [] if target == "first" else [row for row in rows[len(past) :] if row not in ends]
    keys = DATES | {"target": target, "trainer.max_epochs": 1, "model.dim": 8}
    one, other = (
        run([*past, *before, *((u, item or i, 60) for u, i, _ in ends)], model, True, **keys)
        for item in (None, "i0")
    )
    assert one.result["fit"]["valid"] == other.result["fit"]["valid"]
    assert one.users["top"].map(list).tolist() == other.users["top"].map(list).tolist()
    assert one.metrics["auc"] != other.metrics["auc"]


def test_a_fit_is_shared_across_targets_only_where_it_does_not_validate():
    def digests(**keys):
        splits = (timeline(ROWS, target=target, **keys) for target in ("all", "first", "last"))
        return {FitData.of(split, "valid_ratio" not in keys).digest for split in splits}

    assert (len(digests()), len(digests(valid_ratio=0, valid_from=None))) == (3, 1)


def test_the_order_of_equal_times_is_in_the_fingerprint_where_it_decides_the_cases():
    for target, count in (("all", 1), ("last", 3)):
        splits = [timeline(ROWS, target=target, ties="hash", seed=seed) for seed in range(3)]
        assert len({split.fingerprint for split in splits}) == count


def test_a_metrics_series_may_name_a_user_once_for_each_case():
    def own(lists):
        return pd.Series(lists.hits.any(1), lists.user_ids)

    metrics = {"own": {"_target_": own, "higher_is_better": True}}
    settings = {"split.target": "successive", "cache": False}
    log = pd.DataFrame(ROWS, columns=COLUMNS)
    found = recbench.run(log, "sr", split="gt_rs", metrics=metrics, settings=settings).metrics
    assert found["own@10"] == found["hit@10"]
