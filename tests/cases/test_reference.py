"""Values that separate SciPy versions gave on real data."""

import pytest

import recbench


@pytest.mark.parametrize(
    ("file", "hit", "ndcg"), [("Beauty", 0.0724, 0.0474), ("Toys_and_Games", 0.0805, 0.0551)]
)
def test_sequential_rules(data_dir, file, hit, ndcg):
    settings = {"data.path": data_dir / f"s3rec/{file}.txt.gz", "cache": False}
    settings |= {"data.columns.timestamp": "row_order", "trainer.valid_users": 10}
    found = recbench.run("file", "sr", split="to_ls", settings=settings).metrics
    assert (found["hit@10"], found["ndcg@10"]) == pytest.approx((hit, ndcg), abs=0.002)


def test_personal_popularity_on_baskets(data_dir):
    settings = {"data.path": data_dir / "tafeng/tafeng_merged.json.gz", "data.repeats": "keep"}
    settings |= {"split.ties": "together", "refit": True, "cache": False}
    run = recbench.run("file", "personalpop", filter="none", split="to_ls", settings=settings)
    assert run.result["counts"]["interactions"] == 571_933
    found = run.metrics["recall@10"], run.metrics["ndcg@10"]
    assert found == pytest.approx((0.134, 0.123), abs=0.002)
