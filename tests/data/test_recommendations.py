import pyarrow as pa
import pyarrow.parquet
import pytest

from recbench.data.recommendations import read_recommendations
from recbench.errors import RecbenchError
from tests.readers.test_formats import binary

PAIRS = {"user": ["007", "007"], "item": ["9", "3"]}
SCORES = {"score": [0.1, 0.7]}
RECORDS = [{"movieId": 9, "rating": 0.1}, {"movieId": 3, "rating": 0.7}]


def parquet(own, kind=None):
    table = pa.table({"userId": ["007"], "recommendations": pa.array([own], kind)})
    return binary(lambda file: pyarrow.parquet.write_table(table, file))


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
        ("user,item,rating,pred_rating\n007,9,1,0.1\n007,3,0,0.7\n", {}, SCORES),
        ("user,item,r_ui,est\n007,9,1,0.1\n007,3,0,0.7\n", {}, SCORES),
        ("model,user,item,score\nA,007,9,0.1\nA,007,3,0.7\n", {}, SCORES),
        ("user_id,item_id\n007,[9 3]\n", {}, {}),
        ('user,items,scores\n007,"[9, 3]",[0.1 0.7]\n', {}, SCORES),
        ('{"007": {"9": 0.1, "3": 0.7}}', {}, SCORES),
        ('{"007": [[9, 0.1], [3, 0.7]]}', {}, SCORES),
        ('{"007": {"items": [9, 3], "scores": [0.1, 0.7]}}', {}, SCORES),
        ('{"007": [{"id": 9, "score": 0.1}, {"id": 3, "score": 0.7}]}', {}, SCORES),
        ('{"user": "007", "top": {"9": 0.1, "3": 0.7}}\n{"user": "8", "top": {}}\n', {}, SCORES),
        (parquet(RECORDS), {}, SCORES),
        (parquet(RECORDS), {"item": "recommendations"}, SCORES),
        (parquet([(9, 0.1), (3, 0.7)], pa.map_(pa.int32(), pa.float64())), {}, SCORES),
    ],
    ids=lambda value: "parquet" if isinstance(value, bytes) else None,
)
def test_lists_and_scores_in_file_order(file, content, columns, more):
    table, notes = read_recommendations(file(content), columns)
    assert table.to_pydict() == PAIRS | more
    assert any(note.code == "columns" for note in notes)


@pytest.mark.parametrize("column", ["Algorithm", "variant"])
def test_the_lists_of_several_algorithms_are_never_blended(file, column):
    lists = {"A": range(400), "B": range(400, 0, -1)}
    rows = (f"{name},u,{item},{k}\n" for name in lists for k, item in enumerate(lists[name]))
    path = file(f"{column},user,item,rank\n{''.join(rows)}")
    for chosen in (None, "C"):
        with pytest.raises(RecbenchError, match=r"'A' \(400\), 'B' \(400\).*model\.algorithm=A"):
            read_recommendations(path, {}, chosen)
    for name, items in lists.items():
        assert read_recommendations(path, {}, name)[0]["item"].to_pylist() == [*map(str, items)]
    assert len(read_recommendations(path, {"algorithm": "none"})[0]) == 800


def test_a_column_that_deals_the_users_into_folds_names_no_algorithm(file):
    path = file("fold,user,item,rank\n0,u,a,1\n0,u,b,2\n1,v,a,1\n1,v,b,2\n")
    assert len(read_recommendations(path, {})[0]) == 4
    with pytest.raises(RecbenchError, match=r"model\.columns\.algorithm"):
        read_recommendations(path, {}, "A")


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
        ("user,item,rating,sim\nu,a,1,0.1\nu,b,0,0.7\n", r"'rating', 'sim'.*model\.columns\.score"),
        ("user,item,score,pred\nu,a,1,0.1\n", r"'score', 'pred'.*model\.columns\.score"),
        ("user,items,scores\nu,[1 2 3],[0.1 0.2]\n", "line 2: .* not as long"),
        ("user,items,score\nu,[1 2 3],0.1\n", r"model\.columns\.score=none"),
    ],
)
def test_refusals_name_only_the_models_keys(file, content, message):
    with pytest.raises(RecbenchError, match=message) as error:
        read_recommendations(file(content), {})
    assert " data." not in str(error.value)
