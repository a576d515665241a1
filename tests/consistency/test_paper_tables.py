"""Tables with the headers and the habits of papers give what recbench's own layout gives."""

import pytest

from recbench.consistency.load.sources import published_rows, read_sources
from recbench.consistency.load.table_metrics import ColumnRoles
from recbench.errors import RecbenchError

SCORES = {("A", "x"): 0.25, ("B", "x"): 0.5, ("A", "y"): 0.75, ("B", "y"): 0.125}
ROWS = "".join(f"{model},{data},{score}\n" for (model, data), score in SCORES.items())


def scores(runs, metric, axis="data"):
    assert (runs.axes, runs.metrics) == ([axis], [metric])
    return {(row.model, row.labels[axis]): row.metrics[metric] for row in runs.rows}


@pytest.mark.parametrize(
    ("header", "metric"),
    [
        ("Method,Dataset,HR@10", "hit@10"),
        ("Algorithm,Data set,HitRate@20", "hit@20"),
        ("Model_name,data,Hit Ratio @ 5", "hit@5"),
        ("model,data,R@20", "recall@20"),
        ("model,data,N@10 ↑", "ndcg@10"),
        ("model,data,ndcg_cut_10", "ndcg@10"),
        ("model,data,precision_at_5", "precision@5"),
        ("model,data,F1@5", "f1@5"),
        ("Method,Dataset,Value", "ndcg@10"),
    ],
)
def test_other_names_for_the_columns(file, header, metric):
    path = file(f"{header}\n{ROWS}", "metrics_ndcg_10.csv")
    assert scores(read_sources([path]), metric) == SCORES


def test_scores_of_no_known_metric_need_a_direction(file):
    path = file(f"Method,Dataset,Value\n{ROWS}", "scores.csv")
    with pytest.raises(RecbenchError, match="--higher-is-better"):
        read_sources([path])
    assert scores(read_sources([path], ColumnRoles(higher_is_better=["value"])), "Value") == SCORES


def test_a_header_may_say_that_its_scores_are_percentages(file):
    path = file("model,data,NDCG@10 (%)\nA,x,25\nB,x,50*\nA,y,75%\nB,y,12.5 ± 1\n")
    assert scores(read_sources([path]), "ndcg@10") == SCORES


def test_a_row_for_each_score(file):
    runs = read_sources([file("Method,Metric,Value\nA,HR@5,.5\nA,N@5,.25\nB,hr@5,.75\n")])
    assert [row.metrics for row in runs.rows] == [{"hit@5": 0.5, "ndcg@5": 0.25}, {"hit@5": 0.75}]
    with pytest.raises(RecbenchError, match=r"Row 2 .* repeats the hit@5"):
        read_sources([file("Method,Metric,Value\nA,HR@5,.5\nA,Hit@5,.25\n")])


def test_two_columns_that_may_be_the_model_are_asked_about(file):
    path = file("Method,Baseline,HR@5\nA,B,.5\n")
    with pytest.raises(RecbenchError, match="--ignore"):
        read_sources([path])
    assert read_sources([path], ColumnRoles(ignore=["Baseline"])).rows[0].model == "A"


def test_a_published_table_keeps_the_metrics_that_it_names_otherwise(file):
    runs = read_sources([file("model,hit@10,ndcg@10\nA,.5,.25\n")])
    (row,) = published_rows(file("Model,HR@10,NDCG@10\nA,.4,.2\n", "b.csv"), runs, ColumnRoles())
    assert row.metrics == {"hit@10": 0.4, "ndcg@10": 0.2}


def test_columns_that_describe_a_model_or_a_result_are_no_axes(file):
    lines = [f"{2000 + (m == 'A')},{m},{d},{s},logs/{m}{d}\n" for (m, d), s in SCORES.items()]
    runs = read_sources([file("Year,Model,Dataset,NDCG@10,Log\n" + "".join(lines))])
    assert scores(runs, "ndcg@10") == SCORES
    assert "'Year' and 'Log'" in runs.notes[0]
    remarked = ROWS.replace("\n", ",checked\n", 2)
    assert scores(read_sources([file(f"model,data,N@5,Remarks\n{remarked}")]), "ndcg@5") == SCORES


@pytest.mark.parametrize(
    ("text", "axis"),
    [
        ("model,dim,ndcg@10\nA,8,.1\nA,16,.2\nB,32,.3\n", "dim"),
        ("model,Protocol,ndcg@10\nA,full,.1\nB,sampled,.2\n", "Protocol"),
        ("model,split,ndcg@10\nA,random,.1\nB,temporal,.2\n", "split"),
    ],
)
def test_an_axis_stays_one_where_no_two_models_meet_on_it(file, text, axis):
    assert read_sources([file(text)]).axes == [axis]


def test_labels_that_differ_in_case_are_one_unless_each_has_its_result(file):
    text = "model,split,ndcg@10\nA,random,.1\nB,RANDOM,.2\nC,random,.3\nD,time,.4\n"
    assert [row.labels["split"] for row in read_sources([file(text)]).rows].count("random") == 3
    runs = read_sources([file("model,ndcg@10\nease,.1\nEASE,.2\n")])
    assert {row.model for row in runs.rows} == {"ease", "EASE"} and "look alike" in runs.notes[0]
