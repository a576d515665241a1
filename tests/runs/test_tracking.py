import os
from pathlib import Path

import pandas as pd
import pytest
import wandb

from recbench.runs import tracking, uploads
from recbench.runs.folder import read_runs
from recbench.runs.settings import LoggerSettings
from recbench.runs.tracking import log_tables
from recbench.runs.uploads import upload_runs
from tests.drafts import write_draft
from tests.runs.offline import offline_runs
from tests.runs.samples import log_run, sample_record


def log(folder, record=None, **settings):
    record = write_draft(folder, record or sample_record())
    logger = LoggerSettings(**{"name": "wandb", **settings})
    warning = log_run(folder, record, logger, "sweep") or upload_runs({folder: logger})
    return warning and str(warning)


def test_without_a_login_each_job_is_one_closed_quiet_offline_run(server, tmp_path, capfd):
    everything = {"upload_users": True, "upload_text": True}
    assert log(tmp_path / "a [1]", **everything) is None
    assert log(tmp_path / "b", sample_record("pop", failed=True), **everything) is None
    good, failed = runs = offline_runs(tmp_path)
    for run, stored in zip(runs, read_runs([tmp_path]), strict=True):
        assert {key: run.config[key] for key in stored.record.plain()} == stored.record.plain()
        assert {key: run.summary[key] for key in stored.record.plain()} == stored.record.plain()
        assert (run.info.project, run.info.run_group) == ("recbench", "sweep")
        assert not run.kinds & {"stats", "environment", "output_raw"}
        assert not run.info.git.commit
    assert (good.exit_code, failed.exit_code) == (0, 1)
    assert good.info.display_name == "ease demo core5 ro_rs full seed=0"
    assert good.summary["ndcg@10"] == good.summary["metrics"]["ndcg@10"]
    curves = [(row["_step"], row["loss"], row["valid"]) for row in good.history]
    assert curves == [(1, 1, 0.1), (2, 1 / 2, 0.2), (3, 1 / 3, 0.3)]
    assert (good.files, failed.files) == ({"users.parquet", "trials.csv"}, set())
    assert server.requests == []
    assert capfd.readouterr() == ("", "")


def test_settings_beat_the_environment_which_beats_the_defaults(server, tmp_path, monkeypatch):
    for name in ("PROJECT", "ENTITY", "RUN_GROUP", "TAGS", "RUN_ID"):
        monkeypatch.setenv(f"WANDB_{name}", "env")
    log(tmp_path / "a")
    log(tmp_path / "b", project="key", entity="key", group="key", tags=["key"])
    infos = [run.info for run in offline_runs(tmp_path)]
    for info, word in zip(infos, ["env", "key"], strict=True):
        assert [info.project, info.entity, info.run_group, *info.tags] == [word] * 4
    assert infos[0].run_id != infos[1].run_id


def test_modes_that_send_nothing(server, login, tmp_path, monkeypatch):
    assert log(tmp_path / "none", name="none") is None
    assert log(tmp_path / "key-disabled", mode="disabled") is None
    assert log(tmp_path / "key-offline", mode="offline") is None
    for mode in ("offline", "disabled"):
        monkeypatch.setenv("WANDB_MODE", mode)
        assert log(tmp_path / mode) is None
    assert {path.parent.name for path in tmp_path.glob("[!.]*/wandb")} == {"key-offline", "offline"}
    assert server.requests == []


def test_online_without_a_login_warns_and_keeps_the_run(server, tmp_path):
    assert "wandb login" in log(tmp_path, mode="online")
    assert [run.exit_code for run in offline_runs(tmp_path)] == [0]


def test_with_a_stored_login_runs_reach_the_server(server, tmp_path, capfd):
    host = server.url.removeprefix("http://")
    Path(os.environ["NETRC"]).write_text(f"machine {host}\nlogin user\npassword {'0' * 40}\n")
    assert log(tmp_path / "a", upload_users=True) is None
    assert log(tmp_path / "b", sample_record(failed=True)) is None
    good, failed = sorted(server.runs.values(), key=lambda run: int(run["exitcode"]))
    assert [row["valid"] for row in good["history"]] == [0.1, 0.2, 0.3]
    assert good["files"]["users.parquet"] == (tmp_path / "a/users.parquet").read_bytes()
    assert (int(failed["exitcode"]), failed["summary"]["error"]["type"]) == (1, "DivergedError")
    assert not Path("wandb").exists()
    assert capfd.readouterr() == ("", "")


def test_a_job_that_does_not_train_never_asks_the_server(server, login, tmp_path):
    record = write_draft(tmp_path, sample_record())
    assert log_run(tmp_path, record, LoggerSettings(name="wandb"), "sweep") is None
    assert [run.exit_code for run in offline_runs(tmp_path)] == [0]
    assert server.requests == []


def test_a_failing_server_is_given_up_with_the_command_to_retry(
    server, login, tmp_path, monkeypatch
):
    monkeypatch.setattr(uploads, "PATIENCE_SECONDS", 1)
    server.fault = lambda *_: 503
    warning = log(tmp_path / "my run")
    assert "does not answer" in warning
    assert f"find '{tmp_path}/my run' " in warning


def test_a_refused_run_is_reported_and_does_not_block_the_others(server, login, tmp_path):
    server.fault = lambda _, variables: 403 if variables.get("project") == "closed" else None
    log(tmp_path / "a", project="closed", mode="offline")
    log(tmp_path / "b", mode="offline")
    warning = upload_runs({tmp_path / name: LoggerSettings(name="wandb") for name in "ab"}).text
    assert "1 W&B run(s) could not be uploaded (planted fault)" in warning
    assert [run["project"] for run in server.runs.values()] == ["recbench"]


def test_a_fault_in_the_client_is_a_warning_and_closes_the_run(server, tmp_path, monkeypatch):
    monkeypatch.setattr(wandb.Run, "save", lambda *_, **__: 1 / 0)
    assert "division by zero" in log(tmp_path)
    assert [run.exit_code for run in offline_runs(tmp_path)] == [1]
    assert read_runs([tmp_path])[0].record.plain()["status"] == "ok"


@pytest.mark.parametrize(
    ("cached", "epochs"), [(False, [1, 2, 3, 4, 5, 6]), (True, [1, 2, 4, 6])], ids=["new", "cached"]
)
def test_only_a_cached_curve_is_thinned(server, tmp_path, monkeypatch, cached, epochs):
    monkeypatch.setattr(tracking, "CACHED_CURVE_POINTS", 2)
    record = sample_record(epochs=6)
    record.result["fit"]["cached"] = cached
    log(tmp_path, record)
    assert [row["epoch"] for row in offline_runs(tmp_path)[0].history] == epochs


def test_a_thinned_curve_keeps_validated_epochs(server, tmp_path, monkeypatch):
    monkeypatch.setattr(tracking, "CACHED_CURVE_POINTS", 3)
    record = sample_record(epochs=6)
    record.result["fit"]["cached"] = True
    for row in record.history[::2]:
        row["valid"] = None
    log(tmp_path, record)
    assert [row["valid"] for row in offline_runs(tmp_path)[0].history] == [0.2, 0.4, 0.6]


def test_tables_are_one_run_and_long_ones_are_whole_as_files(server, tmp_path, monkeypatch, capfd):
    monkeypatch.setattr(tracking, "TABLE_CELLS", 4)
    pairs = pd.DataFrame({"a": ["=x", None, "z"], "src": [float("nan"), 0.5, 1]})
    tables = {"pairs": pairs, "empty": pd.DataFrame()}
    assert log_tables(tmp_path, tables, LoggerSettings(name="wandb"), "sweep") is None
    [run] = offline_runs(tmp_path)
    assert (run.info.job_type, run.exit_code, run.history[0]["pairs.nrows"]) == ("analysis", 0, 2)
    [whole] = tmp_path.rglob("pairs.csv")
    assert whole.read_text() == "a,src\n'=x,\n,0.5\nz,1.0\n"
    assert "pairs.csv" in run.files
    assert capfd.readouterr() == ("", "")


def test_a_cached_fit_with_no_validation_is_logged_in_few_files(server, tmp_path):
    record = sample_record(epochs=3)
    record.result["fit"]["cached"] = True
    for row in record.history:
        row["valid"] = None
    assert log(tmp_path / "run", record) is None
    assert [row["epoch"] for row in offline_runs(tmp_path)[0].history] == [1, 2, 3]
    assert len(list(tmp_path.glob("run/wandb/**/*"))) == 5
