import csv

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from recbench.consistency.load.sources import read_sources
from recbench.errors import RecbenchError
from recbench.runs.csv_text import read_csv, write_csv

TEXT = st.text("'\"=+-@\t\r\n ,;a1é.", max_size=5)


@given(header=st.lists(TEXT, min_size=2, max_size=2, unique=True), cells=st.lists(TEXT, max_size=6))
def test_any_text_comes_back_as_written(tmp_path_factory, header, cells):
    path = tmp_path_factory.getbasetemp() / "text.csv"
    write_csv(pd.DataFrame({header[0]: cells, header[1]: cells[::-1]}), path)
    frame = read_csv(path)
    assert list(frame) == header
    assert frame.to_numpy().tolist() == [list(row) for row in zip(cells, cells[::-1], strict=True)]


def test_formulas_are_guarded_and_numbers_are_not(tmp_path):
    names = ["=1+1", "@sum(a1)", "-a", "+cmd", "-1", "007", "NA", "'tis"]
    write_csv(pd.DataFrame({"=model": names, "gain": -0.1 - 0.2}), tmp_path / "t.csv")
    with (tmp_path / "t.csv").open(newline="") as file:
        first, second = zip(*csv.reader(file), strict=True)
    assert first == ("'=model", "'=1+1", "'@sum(a1)", "'-a", "'+cmd", "-1", "007", "NA", "'tis")
    assert float(second[1]) == -0.1 - 0.2
    assert read_csv(tmp_path / "t.csv")["=model"].tolist() == names


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("separator", ",;\t")
def test_reads_what_spreadsheets_save(tmp_path, encoding, separator):
    text = "model|ndcg@10\r\né|0.5\r\n\r\npop|\r\n".replace("|", separator)
    (tmp_path / "t.csv").write_bytes(text.encode(encoding))
    rows = read_sources([tmp_path / "t.csv"]).rows[::-1]
    assert [(row.model, row.metrics) for row in rows] == [("é", {"ndcg@10": 0.5}), ("pop", {})]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (None, "does not exist"),
        (b"", "is empty"),
        (b"model,auc\na,.2\nb,.2,.3\n", "line 3"),
        (b'model,auc\na,".2\n', "line 2"),
        (b"model,auc,auc\na,.1,.2\n", "two columns"),
        (b"model,auc\n\xcf\xf0\xe8\x81,.2\n", "UTF-8"),
    ],
)
def test_refusals(tmp_path, content, message):
    if content is not None:
        (tmp_path / "t.csv").write_bytes(content)
    with pytest.raises(RecbenchError, match=message):
        read_sources([tmp_path / "t.csv"])


def test_a_total_is_no_model_and_names_that_look_alike_are_one_or_are_pointed_out(tmp_path):
    wide = "".join(chr(ord(letter) + 0xFEE0) for letter in "ease")
    text = f"model,split,auc\nease,random,.5\n{wide},Random,.6\nTotal,,1.1\n"
    (tmp_path / "t.csv").write_text(text, encoding="utf-8")
    runs = read_sources([tmp_path / "t.csv"])
    rows, (alike, total) = runs.rows, runs.notes
    assert [row.model for row in rows] == ["ease", "ease"]
    assert "'Total' is taken for a summary" in total
    assert "'Random' and 'random'" in alike
