import pandas as pd
import pytest

from recbench import compare
from recbench.commands.consistency import main
from recbench.consistency.grid import build_grid
from recbench.errors import RecbenchError
from tests.consistency.synthetic import collect, run


def table(**sizes):
    index = pd.MultiIndex.from_product(map(range, sizes.values()), names=list(sizes))
    frame = index.to_frame(index=False)
    return frame.assign(**{"ndcg@10": frame.index % 97 / 100})


@pytest.mark.parametrize(
    ("sizes", "message"),
    [
        ({"model": 2, "dim": 300}, "300 values .* 'dim'.* limit of 120"),
        ({"model": 2000, "split": 2}, "2,000 names .* 'model'.* limit of 500"),
        ({"model": 2, "seed": 501}, "501 replicates .* 'seed'.* limit of 500"),
        ({"model": 60, "seed": 100}, "6,000 runs .*'seed'.* limit of 5,000"),
        ({"model": 500, "dim": 17}, "limit of 16 protocols.* 'dim'"),
        ({"model": 2} | {f"c{n}": 1 for n in range(51)}, "51 columns .* limit of 50"),
    ],
)
def test_a_table_past_a_limit_is_refused_by_its_column(sizes, message):
    with pytest.raises(RecbenchError, match=message):
        compare(table(**sizes))


def test_the_limit_counts_what_where_keeps(tmp_path, capsys):
    table(model=2, dim=121).to_csv(path := tmp_path / "scores.csv", index=False)
    assert main([str(path)]) == 1
    assert "--where dim=A,B" in capsys.readouterr().err
    assert main([str(path), "--where", "dim=0"]) == 0


def test_runs_may_have_more_cutoffs_than_a_table_may_have_metrics():
    scores = {f"ndcg@{k}": 0.1 for k in range(1, 122)}
    assert len(build_grid(collect([run("a", scores), run("b", scores)])).metrics) == 121
    with pytest.raises(RecbenchError, match="121 columns hold metrics"):
        compare(pd.DataFrame([{"model": name} | scores for name in "ab"]))
