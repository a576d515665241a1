"""What W&B receives of a private log: every byte of it, online and offline."""

import json
import os
import shutil
import socket
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
import wandb

import recbench
from recbench.commands import consistency as analyse
from recbench.commands.run import main
from recbench.models.bprmf import BPRMF
from recbench.runs import client
from recbench.runs.settings import LoggerSettings
from recbench.runs.tracking import log_tables
from recbench.runs.uploads import upload_runs
from tests.drafts import write_draft
from tests.execution.lab import synthetic_log
from tests.runs.offline import everything
from tests.runs.samples import log_run, sample_record

SECRET = "s3cret"
NOTICE = "W&B receives settings, curves and scores"


class Private(BPRMF):
    """A plug-in whose settings name files and items, and whose error quotes them."""

    def __init__(self, data, vectors, boost, pick, **params):
        super().__init__(data, **params)
        if "missing" in vectors:
            raise ValueError(f"no {vectors}")


@pytest.fixture
def private(server, tmp_path, monkeypatch, no_workers):
    """The keys for a log with SECRET in its path, columns and cells, on a host of that name."""
    monkeypatch.setattr(socket, "gethostname", lambda: f"{SECRET}-host")
    monkeypatch.setattr(sys, "argv", [f"{SECRET}.py", SECRET])
    monkeypatch.setattr(sys, "path", [*sys.path])
    monkeypatch.setattr(client, "_silent_until", {})
    for name in ("USER", "LOGNAME"):
        monkeypatch.setenv(name, SECRET)
    monkeypatch.delenv("RECBENCH_CACHE_DIR", raising=False)
    log = synthetic_log()
    log = log.assign(user=SECRET + log["user"], item=SECRET + log["item"], event=f"{SECRET}_buy")
    log.rename(columns={"user": f"{SECRET}_who"}).to_csv(f"{SECRET}.csv", index=False)
    log.to_csv(f"{SECRET}_lists.csv", columns=["user", "item"], index=False)
    for name in "ab":
        Path(f"{SECRET}_{name}").write_text(name)
    Path("conf/model").mkdir(parents=True)
    Path("conf/model/mine.yaml").write_text(
        f"_target_: {__name__}.Private\nvectors: {SECRET}_a\nboost: {{{SECRET}i1: 2}}\n"
        f"pick: {SECRET}i1\ndim: 4\nloss: bpr\nlr: 0.01\nreg: 0.0\nbatch_size: 512\n"
        f"space: {{pick: [{SECRET}i1, {SECRET}i2]}}\n"
    )
    return (
        f"--config-dir conf data=file data.path={tmp_path}/{SECRET}.csv trainer.max_epochs=2 "
        f"data.columns.user={SECRET}_who data.columns.event=event data.events=[{SECRET}_buy]"
    ).split()


def leaks(contents, tmp_path):
    planted = [SECRET, str(tmp_path), sys.prefix, os.uname().nodename]
    return [
        content[max(0, at - 60) : at + 60]
        for content in contents
        for text in planted
        if len(text) > 5 and (at := content.find(text.encode())) >= 0
    ]


def test_nothing_private_reaches_the_server(server, login, private, tmp_path, capfd):
    saver = f"_target_:pytorch_lightning.callbacks.ModelCheckpoint,dirpath:{SECRET}_saved"
    sweep = ["-m", "model=mine", "search=grid", f"trainer.callbacks=[{{{saver}}}]"]
    sweep += [f"model.vectors={SECRET}_a,{SECRET}_b,{SECRET}_missing", "sampling=full,uni100"]
    assert main([*private, *sweep, f"hydra.sweep.dir={SECRET}_out"]) == 1
    assert "".join(capfd.readouterr()).count(NOTICE) == 1
    outside = ["model=external", f"model.path={SECRET}_lists.csv", f"hydra.run.dir={SECRET}_one"]
    assert main([*private, *outside]) == 0
    assert "".join(capfd.readouterr()).count(NOTICE) == 1
    assert analyse.main([f"{SECRET}_out", "--wandb"]) == 0
    assert "W&B receives the report's tables" in capfd.readouterr().out

    kinds = [path.name.split("-")[0] for path in tmp_path.glob("*/*/wandb/*run-*")]
    assert {"run", "offline"} <= set(kinds)
    files = {name for run in server.runs.values() for name in run["files"]}
    assert {"trials.csv", "fits.csv"} <= files and "users.parquet" not in files
    assert len(server.runs) == 6 + 1 + 2
    assert leaks([*server.received, *everything(tmp_path)], tmp_path) == []

    # The runs still differ as their folders do, and have the names that the tables give them.
    local = pd.read_csv(f"{SECRET}_out/consistency/results.csv")
    report = recbench.make_report(f"wandb://lab/recbench/{SECRET}_out")
    remote = report.tables["results"]
    assert remote["model"].nunique() == local["model"].nunique() == 3
    assert sorted(remote["ndcg@10"].dropna()) == pytest.approx(sorted(local["ndcg@10"].dropna()))
    table = pd.read_csv(next(tmp_path.glob("*/consistency/wandb/*/files/results.csv")))
    for column in ("model", "data", "stopping", "sampling"):
        assert set(table[column]) == set(remote[column])
    assert "no per-user results for 4 runs" in report._repr_html_()


def test_keys_ask_for_more(server, login, private, tmp_path, capfd):
    assert main([*private, "model=pop", "logger.upload_users=true", "hydra.run.dir=a"]) == 0
    assert "each user's id" in capfd.readouterr().out
    (run,) = server.runs.values()
    assert run["files"]["users.parquet"] == Path("a/users.parquet").read_bytes()
    assert SECRET not in run["config"]
    assert "no per-user" not in recbench.make_report("wandb://lab/recbench")._repr_html_()
    assert main([*private, "model=pop", "logger.upload_text=true", "hydra.run.dir=b"]) == 0
    _, run = server.runs.values()
    assert f"{tmp_path}/{SECRET}.csv" in run["config"] and "users.parquet" not in run["files"]


def test_no_notice_where_nothing_goes_up(server, private, tmp_path, capfd):
    assert main([*private, "model=pop"]) == 0
    assert "W&B" not in "".join(capfd.readouterr())
    assert everything(tmp_path) and leaks(everything(tmp_path), tmp_path) == []


def test_an_unknown_key_stays_here(server, tmp_path):
    record = sample_record()
    record.result["fit"]["later"] = record.result["later"] = SECRET
    record.result["protocol"]["split"] |= {"later": SECRET, "label": f"ro_rs[later={SECRET}]"}
    record.result["protocol"]["split"] |= {"params": {}, "description": SECRET}
    assert (
        log_run(tmp_path, write_draft(tmp_path, record), LoggerSettings(name="wandb"), "") is None
    )
    assert everything(tmp_path) and leaks(everything(tmp_path), tmp_path) == []


def test_an_earlier_run_with_ids_does_not_go_up_with_a_later_command(server, login, tmp_path):
    logger = LoggerSettings(name="wandb", mode="offline", upload_users=True)
    log_run(tmp_path, write_draft(tmp_path, sample_record()), logger, "sweep")
    assert upload_runs({tmp_path: LoggerSettings(name="wandb")}) is None
    assert server.requests == []


def test_a_login_under_the_earlier_address_is_found(server):
    """Only a file is read. W&B's default server is no longer api.wandb.ai."""
    assert not client.logged_in(wandb.Settings())
    Path(os.environ["NETRC"]).write_text(f"machine api.wandb.ai\nlogin user\npassword {'0' * 40}\n")
    assert client.logged_in(wandb.Settings())
    assert not client.logged_in(wandb.Settings(base_url=server.url))


def test_tables_synced_from_another_machine_are_whole(server, login, tmp_path):
    logger = LoggerSettings(name="wandb", mode="offline")
    assert (
        log_tables(tmp_path / "here", {"pairs": pd.DataFrame({"src": [0.5]})}, logger, "") is None
    )
    Path("here").rename("there")
    for name in ("WANDB_DATA_DIR", "WANDB_CACHE_DIR"):
        shutil.rmtree(os.environ[name], ignore_errors=True)
    environment = {key: value for key, value in os.environ.items() if key != "WANDB_SERVICE"}
    command = [sys.executable, "-P", "-m", "wandb", "sync", *Path().glob("there/wandb/offline-*")]
    subprocess.run(command, check=True, env=environment, timeout=120)
    (run,) = server.runs.values()
    table = run["summary"]["pairs"]
    assert table["_type"] == "table-file" and "artifact_path" not in table
    assert json.loads(run["files"][table["path"]]) == {"columns": ["src"], "data": [[0.5]]}
    assert run["files"]["pairs.csv"] == b"src\n0.5\n"
