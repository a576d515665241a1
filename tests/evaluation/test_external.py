import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from recbench.errors import RecbenchError
from recbench.evaluation.external import ranked_outside
from recbench.evaluation.results import measure
from tests.evaluation import cases, oracle
from tests.evaluation.cases import FULL, TEST, TRAIN, VALID, noise, random_grid, run, scheme
from tests.notes import said

COLUMNS = dict.fromkeys(["user", "item", "score", "rank"])
GRID = [[TRAIN, VALID, TEST, 0, 0], [TRAIN, 0, 0, TEST, 0], [TRAIN, 0, 0, 0, 0]]


@pytest.fixture(scope="module")
def judge(tmp_path_factory):
    path = tmp_path_factory.mktemp("lists") / "recs.csv"

    def judge(lines, grid=GRID, cutoffs=(1,), sampling=FULL, times=None, **columns):
        path.write_text("\n".join(lines.split() if isinstance(lines, str) else lines) + "\n")
        params = {"path": str(path), "columns": COLUMNS | columns}
        tested = ranked_outside(params, cases.split_of(grid, times), sampling, max(cutoffs))
        return measure(tested, cutoffs)

    return judge


def all_scores(scores):
    rows = [f"u{user},i{item},{float(value)!r}" for (user, item), value in np.ndenumerate(scores)]
    return ["user,item,score", *rows]


def notes_with(result, text):
    return [note for note in said(result) if text in note]


@given(cases.worlds(), cases.cutoff_lists, st.randoms(use_true_random=True))
def test_lists_agree_with_plain_loops(judge, world, cutoffs, random):
    grid, times, _ = world
    users, items = range(grid.shape[0]), range(grid.shape[1])
    rows = [(random.choice(users), random.choice(items)) for _ in range(random.randrange(40))]
    rows.append((oracle.evaluated(grid)[0], 0))
    lines = ["user,item", *(f"u{user},i{item}" for user, item in rows)]
    lists = {user: [] for user in oracle.evaluated(grid)}
    for user, item in rows:
        if user in lists and grid[user, item] in (0, TEST) and item not in lists[user]:
            lists[user].append(item)

    result = judge(lines, grid, cutoffs, times=times)
    assert result.metrics == pytest.approx(oracle.judge_lists(grid, times, lists, cutoffs)[1])
    assert result.counts["users_without_list"] == sum(not listed for listed in lists.values())
    dropped = sum(count for name, count in result.counts.items() if name.startswith("list_rows_"))
    assert dropped + sum(map(len, lists.values())) == result.counts["list_rows"] == len(rows)
    for (user, listed), row in zip(lists.items(), result.users.to_pylist(), strict=True):
        assert row["top"] == [f"i{item}" for item in listed[: max(cutoffs)]]
        assert dict(zip(row["held_out"], row["ranks"], strict=True)) == {
            f"i{item}": listed.index(item) + 1 if item in listed else None
            for item in oracle.having(grid[user], TEST)
        }


def test_a_user_with_no_list_scores_zero_and_is_counted(judge):
    result = judge("user,item u0,i2")
    assert result.metrics["hit@1"] == 0.5
    assert result.counts["users_without_list"] == 1
    assert notes_with(result, "Warning: there is no list for 1 of the 2 evaluated users")
    assert "auc" not in result.metrics
    assert notes_with(result, "auc and gauc are left out")


@pytest.mark.parametrize(
    "lines",
    [
        "user,item u0,i4 u1,i1 u0,i2",
        "user,item,rank u0,i2,1 u1,i1,0 u0,i4,0",
        "user,item,score u0,i2,-2.5 u1,i1,0 u0,i4,-1.5",
        "user,item,score,rank u0,i2,0.5,2 u1,i1,0.5,1 u0,i4,0.5,1",
    ],
)
def test_order_comes_from_the_rank_the_score_or_the_file(judge, lines):
    result = judge(lines, cutoffs=[3])
    assert result.users["top"].to_pylist() == [["i4", "i2"], ["i1"]]
    assert result.metrics["precision@3"] == pytest.approx(1 / 6)
    assert notes_with(result, "never padded")


def test_columns_can_be_named(judge):
    result = judge("a,b,c i4,1.5,u0 i2,2.5,u0", user="c", item="a", score="b")
    assert result.users["ranks"].to_pylist() == [[1], [None]]


def test_equal_scores_go_by_item_index_in_any_row_order(judge):
    for lines in "user,item,score u0,i2,1 u0,i3,1", "user,item,score u0,i3,1 u0,i2,1":
        assert judge(lines).users["top"][0].as_py() == ["i2"]


def test_every_row_left_out_is_counted_and_told(judge):
    result = judge(
        "user,item,score u0,i0,9 u0,i1,8 u0,x,7 u0,i2,1 u0,i3,5 u0,i2,6 who,i1,1 u2,i1,1 u1,i3,1"
    )
    assert result.metrics["hit@1"] == 1
    reasons = {"unknown_user": 1, "untested_user": 1, "unknown_item": 1, "seen": 2, "repeated": 1}
    assert {name: result.counts[f"list_rows_{name}"] for name in reasons} == reasons
    assert len(notes_with(result, "of the lists' 9 rows")) == 5
    assert notes_with(result, "user 'who'")[0].startswith("Warning:")
    assert notes_with(result, "item 'x'")[0].startswith("Warning:")


@pytest.mark.parametrize("sampling", [FULL, scheme(3), scheme(5, per="user", correction="mle")])
def test_all_scores_are_judged_like_a_built_in_model(judge, sampling):
    grid, scores = random_grid(9, 40), noise((9, 40)).round(1)
    outside, inside = (
        judge(all_scores(scores), grid, [5], sampling),
        run(grid, scores, [5], sampling),
    )
    assert "auc" in outside.metrics
    assert (outside.metrics, outside.users) == (inside.metrics, inside.users)


def test_scores_keep_their_full_precision(judge):
    scores = 1e9 + np.array([[0, 0, 2, 1, 3], [0, 1, 2, 4, 3], [0] * 5]) * 1e-3
    assert judge(all_scores(scores)).users["ranks"].to_pylist() == [[2], [1]]


def test_ranks_win_over_scores_that_contradict_them(judge):
    result = judge("user,item,score,rank u0,i1,0.1,1 u0,i2,0.7,2", [[TRAIN, TEST, 0]])
    assert result.metrics["hit@1"] == 1
    assert notes_with(result, "contradict")


def test_sampling_is_refused_with_one_score_missing(judge):
    lines = [line for line in all_scores(np.zeros((3, 5))) if not line.startswith("u1,i4")]
    with pytest.raises(RecbenchError, match=r"scores 6 of the 7 candidates\. Use sampling=full"):
        judge(lines, sampling=scheme(2))


def test_a_seen_item_may_be_masked(judge):
    result = judge("user,item,score u0,i0,-inf u0,i1,0.7 u0,i2,0.1", [[TRAIN, TEST, 0]])
    assert (result.metrics["hit@1"], result.counts["list_rows_seen"]) == (1, 1)


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        ("user,item 0,i2 1,i3", r"No user in model\.path.*'0'.*'u0'.*model\.columns\.user"),
        ("user,item u0,2 u1,3", r"No item in model\.path.*model\.columns\.item"),
        ("user,item u2,i2", "None of the users"),
        ("user,item,score u0,i2,1 u0,i3,nan", "(?i)nan"),
        ("user,item,score u0,i2,1 u0,i3,-inf", "inf"),
    ],
)
def test_lists_that_cannot_be_judged_are_refused(judge, lines, message):
    with pytest.raises(RecbenchError, match=message):
        judge(lines)
