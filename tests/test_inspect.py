"""python -m recbench.inspect, against plain loops over the rows and the exported splits."""

import json
import random
import re
import shlex
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pandas as pd
import pytest

from recbench.commands import export, inspect
from recbench.commands import run as cli
from recbench.config.plan import make_plan

KEYS = ["data=file", "data.path=shop.csv", "data.incomplete=drop", "filter=none"]


def synthetic_shop():
    """Baskets with repeats, returns, late items, and rows with no customer."""
    draw = random.Random(0)
    rows = [
        (user, f"S{item}", draw.choice([1, 2, 3, 3, 3, -1]), 1_700_000_000 + 3600 * hour)
        for user in ["", *map(str, range(100, 130))]
        for hour in draw.sample(range(200), 6)
        for item in draw.sample(range(10 + hour // 8), 3)
    ]
    return pd.DataFrame(rows, columns=["CustomerID", "StockCode", "Quantity", "InvoiceDate"])


@pytest.fixture(autouse=True)
def _working_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    synthetic_shop().to_csv("shop.csv", index=False)


def shown(capfd, *keys):
    assert inspect.main(keys) == 0
    return capfd.readouterr().out


def test_the_figures_are_those_of_plain_loops(capfd):
    keys = [*KEYS, "data.columns.rating=none"]
    text = " ".join(shown(capfd, *keys).split())
    rows, first = [row for row in synthetic_shop().itertuples(index=False) if row[0]], {}
    for user, item, _, time in rows:
        first[user, item] = min(time, first.get((user, item), time))
    items, at_once = {item for _, item in first}, Counter((u, t) for (u, _), t in first.items())
    assert f"30 users, {len(items)} items and {len(first)} pairs" in text
    assert f"density of {100 * len(first) / 30 / len(items):.3g}%" in text
    assert f"Repeats: {1 - len(first) / len(rows):.1%}" in text
    assert f"Equal times: {sum(n for n in at_once.values() if n > 1) / len(first):.1%}" in text
    assert f"{rows[0][0]} {rows[0][1]} {pd.Timestamp(rows[0][3], unit='s')} UTC" in text
    for split in ("ro_rs", "to_ls", "gt_rs"):
        assert export.main([*keys, f"split={split}", f"out={split}"]) == 0
        train, test = (pd.read_csv(f"{split}/{part}.tsv", sep="\t") for part in ("train", "test"))
        test = test[test["user"].isin(train["user"])]
        cold = (~test["item"].isin(train["item"])).mean()
        future = test["timestamp"].map(lambda time, t=train: (t["timestamp"] > time).mean()).mean()
        assert f"{split} {test['user'].nunique()} {cold:.1%} {future:.1%}" in text


def test_it_leads_from_a_raw_file_to_a_study_without_returns_or_cut_baskets(capfd, no_workers):
    assert inspect.main(KEYS[:2]) == 1
    before, refusal = capfd.readouterr()
    assert "CustomerID  StockCode" in before
    key = re.search(r"set (\S+)", refusal)[1]
    _, *study = shlex.split(shown(capfd, *KEYS[:2], key, "out=mine").splitlines()[-1])
    jobs = make_plan(study[3:], True, ["mine"]).jobs
    assert {job.split.name for job in jobs} == {"gt_rs", "to_rs"}
    assert {job.split.params["ties"] for job in jobs} == {"together"}
    assert "personalpop" in {job.model.name for job in jobs}

    one = ["split=to_rs", "model=personalpop", "logger=none", "hydra.run.dir=run"]
    assert cli.main([*study[:2], study[3], *one]) == 0
    counts, shop = json.loads(Path("run/result.json").read_text())["counts"], synthetic_shop()
    bought = shop[(shop["CustomerID"] != "") & (shop["Quantity"] > 0)]
    assert counts["interactions"] + counts["dropped_filter"] == len(bought)


@pytest.mark.parametrize(
    ("change", "keys", "splits"),
    [
        (lambda shop: shop.drop(columns="InvoiceDate"), [], "split=ro_rs model"),
        (lambda shop: shop.assign(InvoiceDate=shop.index), [], "split=to_rs model"),
        (lambda shop: shop.assign(InvoiceDate=7), [], "split=to_rs model"),
        (
            lambda shop: shop.drop_duplicates(["CustomerID", "StockCode"]).assign(
                part=lambda own: (own.index % 5 == 0).astype(int)
            ),
            ["data.columns.part=part", "data.parts=[0,1]"],
            "split=given model",
        ),
    ],
    ids=["no times", "users one after another", "one time", "a given split"],
)
def test_the_advice_follows_the_data(capfd, change, keys, splits):
    change(synthetic_shop()).to_csv("shop.csv", index=False)
    assert splits in shown(capfd, *KEYS, *keys).splitlines()[-1]
    assert not Path("mine").exists()


def test_the_saved_file_holds_what_was_typed_and_is_never_overwritten(capfd):
    keys = ["data=demo", "data.min_rating=null", "data.max_timestamp=2031-01-01", "out=mine"]
    shown(capfd, *keys)
    (job,) = make_plan(["data=my_demo"], config_dirs=["mine"]).jobs
    assert (job.data.min_rating, job.data.max_timestamp) == (None, "2031-01-01")
    assert inspect.main([*keys, "data.min_rating=4"]) == 1
    assert "exists" in capfd.readouterr().err


@pytest.mark.parametrize(
    ("line", "message"),
    [("shop.csv", "data=file data.path=shop.csv"), ("model=pop", "no effect on an inspection")],
)
def test_refusals(capfd, line, message):
    assert inspect.main([line]) == 1
    assert message in capfd.readouterr().err


def test_it_needs_no_torch_and_no_unicode_terminal():
    Path("shop.csv").write_text("user,item\nZoë,1\nZoë,2\n", encoding="utf-8")
    program = (
        "import runpy, sys; sys.modules['torch'] = None; sys.stdout.reconfigure(encoding='ascii');"
        "runpy.run_module('recbench.inspect', run_name='__main__')"
    )
    assert b"Zo\\xeb" in subprocess.check_output([sys.executable, "-c", program, *KEYS])
