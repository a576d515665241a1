"""W&B while a job trains: real fits, W&B's own client, and a server on loopback."""

import json
from pathlib import Path

import pytest

from recbench.commands.run import main
from recbench.models.bprmf import BPRMF
from recbench.runs import client
from tests.execution.lab import wait_for
from tests.runs.offline import offline_runs


class Waits(BPRMF):
    """Does not start its last epoch until the server has seen the first."""

    seen = None

    def training_step(self, batch, batch_idx):
        if self.current_epoch == 2:
            wait_for(self.seen, seconds=120)
        self.log("norm", 2.0)
        return super().training_step(batch, batch_idx)


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("RECBENCH_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setattr(client, "_silent_until", {})


def run(*keys, out="run"):
    assert main([*keys, f"hydra.run.dir={out}"]) == 0
    return json.loads(Path(out, "result.json").read_text())


def epochs(server):
    return [row for run in server.runs.values() for row in run["history"] if "loss" in row]


def test_an_epoch_reaches_the_server_before_the_fit_ends(server, login, monkeypatch):
    monkeypatch.setenv("WANDB__FILE_STREAM_TRANSMIT_INTERVAL", "1")
    monkeypatch.setattr(Waits, "seen", staticmethod(lambda: epochs(server)))
    keys = ["model=bprmf", f"model._target_={__name__}.Waits", "trainer.max_epochs=3"]
    result = run(*keys)
    (sent,) = server.runs.values()
    assert [(row["epoch"], row["norm"]) for row in epochs(server)] == [(1, 2), (2, 2), (3, 2)]
    assert sent["summary"]["ndcg@10"] == result["metrics"]["ndcg@10"]
    assert sent["summary"]["items_head/ndcg@10"] == result["groups"]["items_head"]["ndcg@10"]
    assert "users.parquet" not in sent["files"]


def test_only_the_job_that_trains_goes_online_and_the_command_uploads_the_rest(
    server, login, tmp_path, no_workers
):
    keys = ["model=bprmf", "sampling=full,uni100", "trainer.max_epochs=2", "hydra.sweep.dir=out"]
    assert main(["-m", *keys]) == 0
    kinds = [path.name.split("-")[0] for path in tmp_path.glob("out/bprmf-*/wandb/*run-*")]
    assert sorted(kinds) == ["offline", "run"]
    assert sorted(run["jobType"] for run in server.runs.values()) == ["analysis", "job", "job"]


def test_a_job_with_no_network_logs_offline(server, login, tmp_path, monkeypatch):
    def unreachable(*_, **__):
        raise OSError("Network is unreachable")

    monkeypatch.setattr(client, "urlopen", unreachable)  # of the job. The upload has its own
    run("model=bprmf", "trainer.max_epochs=2")
    assert [path.name[:7] for path in tmp_path.glob("run/wandb/*run-*")] == ["offline"]
    assert [row["epoch"] for row in epochs(server)] == [1, 2]


def test_under_an_agent_each_job_has_a_run_of_its_own(server, tmp_path, monkeypatch):
    monkeypatch.setenv("WANDB_SWEEP_ID", "sweep")
    monkeypatch.setenv("WANDB_RUN_ID", "agents")
    for model in ("pop", "ease"):
        run(f"model={model}", out=model)
    assert len({run.info.run_id for run in offline_runs(tmp_path)} - {"agents"}) == 2


def test_a_tag_that_is_too_long_is_refused_at_the_start(server, tmp_path, capfd):
    assert main([f"logger.tags=[{'x' * 65}]", "hydra.run.dir=out"]) == 1
    assert "1 to 64" in capfd.readouterr().err
    assert not (tmp_path / "out").exists()
