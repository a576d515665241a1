import pytest

from recbench.data.recommendations import read_recommendations
from recbench.errors import RecbenchError

PAIRS = {"user": ["007", "007"], "item": ["9", "3"]}


@pytest.mark.parametrize(
    ("content", "columns", "more"),
    [
        ("user\titem\n007\t9\n007\t3\n", {}, {}),
        ("Item;UserID;Score\n9;007;-0,5\n3;007;1e-3\n", {}, {"score": [-0.5, 0.001]}),
        ("user,item,rank\n007,9,2.0\n007,3,1\n", {}, {"rank": [2, 1]}),
        ("user,item,score,rank\n007,9,0.5,2\n007,3,0.7,1\n", {"rank": "rank"}, {"rank": [2, 1]}),
        ("007 9 0.5\n007 3 0.25\n", {}, {"score": [0.5, 0.25]}),
        ("007,9,2\n007,3,1\n", {"rank": 2}, {"rank": [2, 1]}),
        ("user,item,pred_score\n007,9,0.1\n007,3,-inf\n", {}, {"score": [0.1, float("-inf")]}),
        ("query_id,item_id,rating\n007,9,0.1\n007,3,0.7\n", {}, {"score": [0.1, 0.7]}),
        ("customer_id,prediction\n007,9 3\n", {}, {}),
        (",user,item,sim\n0,007,9,0.7\n1,007,3,0.1\n", {}, {}),
        ("user,item,sim\n007,9,0.1\n007,3,0.7\n", {"score": "none"}, {}),
        ('{"007": [9, 3]}', {}, {}),
    ],
)
def test_lists_and_scores_in_file_order(file, content, columns, more):
    table, notes = read_recommendations(file(content), columns)
    assert table.to_pydict() == PAIRS | more
    assert any(note.code == "columns" for note in notes)


def test_a_top_list_per_line(file):
    table, _ = read_recommendations(file("1 9 8 7 6 5\n2 5 6 7 8 9\n"), {})
    assert table.to_pydict() == {"user": list("1111122222"), "item": list("9876556789")}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("1,9,2\n1,3,1\n", r"model\.columns\.score=2 or model\.columns\.rank=2"),
        ("user,item,score\nu,a,1\nu,b,nan\n", "line 3: the score"),
        ("user,item,score\nu,a,\n", "line 2: the score"),
        ("user,item,rank\nu,a,1.5\n", "not a rank"),
        ("user,item,sim\nu,a,0.1\nv,a,0.9\nu,b,0.7\n", r"'sim'.*model\.columns\.score=2"),
        ("user,item,score\nu,a,inf\n", "line 2: the score"),
        ("who,what,score\nu,a,1\n", r"model\.columns\.user"),
        ('user,item\nu,"a\n', r"line 2.*plain UTF-8 CSV"),
        ("user,item\n", "empty"),
    ],
)
def test_refusals_name_only_the_models_keys(file, content, message):
    with pytest.raises(RecbenchError, match=message) as error:
        read_recommendations(file(content), {})
    assert " data." not in str(error.value)
