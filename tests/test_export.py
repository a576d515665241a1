import json
import shlex
from pathlib import Path

import pandas as pd
import pytest

from recbench.commands import export
from recbench.commands import run as cli
from tests.execution.lab import synthetic_log


@pytest.fixture(autouse=True)
def _working_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    synthetic_log().to_csv("log.csv", index=False)


def test_the_line_that_an_export_prints_judges_lists_on_the_same_split(capfd):
    source = ["data=file", "data.path=log.csv", "split=ro_ls", "seed=3"]
    assert export.main([*source, "out=my split (é)"]) == 0
    _, *arguments = shlex.split(capfd.readouterr().out.splitlines()[-1])
    held_out = pd.read_csv("my split (é)/test.tsv", sep="\t")
    held_out[["user", "item"]].assign(rank=1).to_csv("recs.tsv", sep="\t", index=False)

    assert cli.main([*arguments, "logger=none", "hydra.run.dir=theirs"]) == 0
    assert cli.main([*source, "model=pop", "logger=none", "hydra.run.dir=ours"]) == 0
    theirs, ours = (json.loads(Path(run, "result.json").read_text()) for run in ("theirs", "ours"))
    assert theirs["metrics"]["ndcg@10"] == 1
    assert theirs["provenance"]["split_fingerprint"] == ours["provenance"]["split_fingerprint"]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("split=ro_rs", "add out=FOLDER"),
        ("out=x model=pop", "model has no effect on an export"),
        ("out=x split=ro_rs,to_ls", "one split at a time"),
        ("out=x split=to_sl", "Did you mean split=to_"),
        ("out=log.csv/x", "Cannot write the split"),
    ],
)
def test_refusals(capfd, line, message):
    assert export.main(line.split()) == 1
    assert message in capfd.readouterr().err
    assert not Path("x").exists()
