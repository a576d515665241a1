import copy
import json
import os
import subprocess
import sys

import pandas as pd
import pytest

from recbench.errors import RecbenchError
from recbench.runs import remote
from recbench.runs.folder import read_runs
from recbench.runs.remote import read_wandb
from recbench.runs.settings import LoggerSettings
from recbench.runs.tracking import log_tables
from recbench.runs.uploads import upload_runs
from tests.drafts import write_draft
from tests.runs.samples import SKILL, log_run, sample_record

URL = "wandb://lab/recbench"
LOGGER = LoggerSettings(name="wandb", upload_users=True)


@pytest.fixture(scope="module")
def uploaded():
    return {}


@pytest.fixture
def sweeps(server, login, uploaded, tmp_path_factory):
    """Folders of two sweeps, with the server holding what the client uploaded for them."""
    if not uploaded:
        root = tmp_path_factory.mktemp("sweeps")
        jobs = [("main", "pop", "ro_rs", True)]  # fails, and is run again below
        jobs += [("main", model, split, False) for model in SKILL for split in ("ro_rs", "to_ls")]
        jobs += [("other/one", "pop", "gt_rs", True)]
        for group, model, split, failed in jobs:
            folder = root / group / f"{model}-{split}"
            record = write_draft(folder, sample_record(model, split, failed=failed))
            assert log_run(folder, record, LOGGER, group) is None
            if failed:  # before a second attempt takes its place
                assert upload_runs({folder: LOGGER}) is None
        assert upload_runs({folder.parent: LOGGER for folder in root.rglob("wandb")}) is None
        tables = {"pairs": pd.DataFrame({"src": [0.5]})}
        assert log_tables(root / "main/consistency", tables, LOGGER, "main") is None
        assert len(server.runs) == len(jobs) + 1
        foreign = {"name": "foreign", "project": "recbench", "config": '{"format": {"value": 1}}'}
        uploaded.update(root=root, runs={"foreign": foreign, **server.runs})
    server.runs = copy.deepcopy(uploaded["runs"])
    server.requests.clear()
    return uploaded["root"]


def as_text(result):
    error = {"type": result["error"]["type"]} if "error" in result else None
    return json.dumps(result | {"error": error}, sort_keys=True)


def in_order(runs):
    return sorted(runs, key=lambda run: run.record.plain()["finished"])


def test_pages_of_runs_equal_the_folders(server, sweeps, capfd):
    runs = in_order(read_wandb(URL))
    assert server.requests.count("Runs") == 5
    assert len(server.requests) < 8  # no request per run
    for run, local in zip(runs, in_order(read_runs([sweeps])), strict=True):
        assert as_text(run.record.plain()) == as_text(local.record.plain())  # 1.0 against 1, too
        assert run.users(["user", "ndcg@10"]) == local.users(["user", "ndcg@10"])
        assert run.users() == local.users()
        assert str(run.trials()) == str(local.trials())
    assert server.requests.count("RunFiles") == 12  # each file once
    assert capfd.readouterr() == ("", "")


def test_one_group_even_in_offline_mode(sweeps, monkeypatch):
    monkeypatch.setenv("WANDB_MODE", "offline")
    assert [run.record.plain()["status"] for run in read_wandb(f"{URL}/main/")] == ["ok"] * 6
    assert [run.record.plain()["status"] for run in read_wandb(f"{URL}/other/one")] == ["failed"]


def test_the_command_writes_the_same_tables_as_for_the_folders(sweeps, tmp_path):
    def tables(source, out):
        command = [sys.executable, "-m", "recbench.consistency", source, "--out", out]
        environment = {key: value for key, value in os.environ.items() if key != "WANDB_SERVICE"}
        subprocess.run(command, check=True, cwd=tmp_path, env=environment)
        files = [*out.glob("*.csv"), *out.glob("tables/*")]
        return {path.name: path.read_text() for path in files}

    local = tables(sweeps, tmp_path / "local")
    assert local["results.csv"].count("\n") == 8
    assert local["pairs.csv"].count("\n") > 1
    assert tables(URL, tmp_path / "remote") == local


def test_empty_replies(server, sweeps):
    with pytest.raises(RecbenchError, match="has no recbench runs"):
        read_wandb(f"{URL}/typo")
    with pytest.raises(RecbenchError, match="Could not find project typo"):
        read_wandb("wandb://lab/typo")
    page = {"project": {"runCount": 10, "runs": {"edges": [], "pageInfo": {"hasNextPage": True}}}}
    server.fault = lambda _, variables: page if variables.get("cursor") == "4" else None
    with pytest.raises(RecbenchError, match="only 4 of 10 runs"):
        read_wandb(URL)


@pytest.mark.parametrize(("status", "message"), [(401, "planted fault"), (503, "")])
def test_a_failing_page_is_an_error_not_a_short_list(server, sweeps, monkeypatch, status, message):
    if status == 503:  # which the client retries until it times out
        monkeypatch.setattr(remote, "TIMEOUT_SECONDS", 2)
    server.fault = lambda _, variables: status if variables.get("cursor") == "4" else None
    with pytest.raises(RecbenchError, match=f"Cannot read {URL}: .*{message}"):
        read_wandb(URL)


def test_a_rate_limit_is_waited_out(server, sweeps):
    def refuse_once(name, _):
        kind = name.split("/")[:2]
        return 429 if [one.split("/")[:2] for one in server.requests].count(kind) == 1 else None

    server.fault = refuse_once
    assert [len(run.users()) for run in read_wandb(f"{URL}/main")] == [30] * 6
    assert server.requests.count("RunFiles") == 7


def test_a_lost_file_is_an_error_for_its_own_run_only(server, sweeps):
    first, second, *_ = read_wandb(f"{URL}/main")
    del server.runs[second.source.rpartition("/")[2]]["files"]["users.parquet"]
    assert len(first.users()) == 30
    with pytest.raises(RecbenchError, match=f"users.parquet of {second.source}"):
        second.users()


def test_no_login_is_an_error_not_a_prompt(server):
    with pytest.raises(RecbenchError, match="wandb login"):
        read_wandb(URL)
    assert server.requests == []


@pytest.mark.parametrize("url", ["wandb://", "wandb://lab", "wandb://lab//group", "lab/project"])
def test_a_bad_address(server, url):
    with pytest.raises(RecbenchError, match="wandb://ENTITY/PROJECT"):
        read_wandb(url)


def test_a_run_stays_while_no_later_one_has_its_metrics(server, login, tmp_path):
    for number, metrics in enumerate([{"hit@10": 0.1}, {"hit@20": 0.2}, {"hit@20": 0.3}]):
        record = sample_record()
        record.result["metrics"] = metrics
        folder = tmp_path / str(number)
        assert log_run(folder, write_draft(folder, record), LOGGER, "main") is None
    assert upload_runs(dict.fromkeys(tmp_path.glob("[0-9]"), LOGGER)) is None
    assert [run.record.plain()["metrics"] for run in read_wandb(URL)] == [
        {"hit@10": 0.1},
        {"hit@20": 0.3},
    ]


def test_runs_of_one_group_with_other_settings_are_other_jobs(server, login, tmp_path):
    origins = [{"defaults": {"reg": 1}}, {"defaults": {"reg": 2}}]
    origins += [{"defaults": {}, "tuned": {"reg": reg}} for reg in (3, 4)]
    for number, origin in enumerate(origins):
        record, folder = sample_record(), tmp_path / str(number)
        record.result.update(origin)
        assert log_run(folder, write_draft(folder, record), LOGGER, "main") is None
    assert upload_runs(dict.fromkeys(tmp_path.glob("[0-9]"), LOGGER)) is None
    assert len(read_wandb(URL)) == len(origins)
