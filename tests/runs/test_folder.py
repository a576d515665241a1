import dataclasses
import errno
import json
from datetime import UTC, datetime

import numpy as np
import pandas as pd
import pytest

from recbench.errors import RecbenchError
from recbench.runs.folder import read_runs
from tests.drafts import write_draft
from tests.runs.samples import sample_record


def test_a_run_comes_back_as_written(tmp_path):
    before = datetime.now(UTC)
    record = write_draft(tmp_path, sample_record())
    [run] = read_runs([tmp_path])
    assert run.record.plain() == record.result
    assert before <= datetime.fromisoformat(run.record.plain()["finished"]) <= datetime.now(UTC)
    assert run.users().equals(record.users)
    assert run.users(["user", "gauc"]).column_names == ["user"]
    pd.testing.assert_frame_equal(run.trials(), pd.DataFrame(record.trials), check_exact=True)
    assert pd.read_csv(tmp_path / "history.csv").to_dict("records") == record.history


def test_json_is_strict(tmp_path):
    record = sample_record()
    metrics = {"auc": float("nan"), "gauc": np.float32("inf"), "hit@1": np.float32(0.5)}
    write_draft(tmp_path, dataclasses.replace(record, result=record.result | {"metrics": metrics}))
    result = json.loads((tmp_path / "result.json").read_text(), parse_constant=pytest.fail)
    assert result["metrics"] == {"auc": None, "gauc": None, "hit@1": 0.5}


def test_a_failure_leaves_nothing_of_the_run_before(tmp_path):
    write_draft(tmp_path, sample_record())
    write_draft(tmp_path, sample_record(failed=True))
    [run] = read_runs([tmp_path])
    assert [path.name for path in tmp_path.iterdir()] == ["result.json"]
    assert (run.record.plain()["status"], run.users(), run.trials()) == ("failed", None, None)


def test_a_write_that_is_cut_short_leaves_no_run(tmp_path, monkeypatch):
    def full_disk(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    write_draft(tmp_path, sample_record())
    monkeypatch.setattr("recbench.runs.run.csv_text", full_disk)
    with pytest.raises(OSError, match="No space"):
        write_draft(tmp_path, sample_record("pop"))
    assert read_runs([tmp_path]) == []


def test_finds_each_run_once_and_skips_other_folders(tmp_path):
    for seed, name in enumerate(["b/deep", "a", ".cache/x", "a/wandb/x"]):
        write_draft(tmp_path / name, sample_record(seed=seed))
    (tmp_path / "b/loop").symlink_to(tmp_path)
    runs = read_runs([tmp_path, tmp_path / "a", tmp_path / "a/result.json"])
    assert [run.source for run in runs] == [str(tmp_path / "a"), str(tmp_path / "b/deep")]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (b'{"format": 1, "sta', "not JSON"),
        (b"\xff\x00\xfe", "not JSON"),
        (b"[]", "no format number"),
        (b'{"format": 2}', "format 2.*Upgrade recbench"),
        ({"metrics": None}, "'metrics'"),
        ({"metrics": {"auc": "high"}}, "'metrics.auc' is missing or of the wrong type"),
        ({"protocol": {"split": "ro_rs"}}, "protocol"),
        ({"status": "running"}, "'running'"),
    ],
)
def test_a_bad_result_is_refused_by_name(tmp_path, change, message):
    if isinstance(change, dict):
        change = json.dumps(sample_record().result | change).encode()
    (tmp_path / "result.json").write_bytes(change)
    with pytest.raises(RecbenchError, match=rf"result\.json .*{message}"):
        read_runs([tmp_path])


def test_a_missing_folder_is_refused(tmp_path):
    with pytest.raises(RecbenchError, match="typo: No such file"):
        read_runs([tmp_path / "typo"])


def test_damaged_users_are_refused_only_when_read(tmp_path):
    write_draft(tmp_path, sample_record())
    (tmp_path / "users.parquet").write_bytes(b"PAR1")
    [run] = read_runs([tmp_path])
    with pytest.raises(RecbenchError, match=r"users\.parquet .* is damaged"):
        run.users()
