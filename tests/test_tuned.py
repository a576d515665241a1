from pathlib import Path

import pytest
import yaml

from recbench import cli, tuned
from recbench.config.plan import make_plan
from recbench.runs.folder import read_runs

SHIPPED = sorted((Path(__file__).parents[1] / "conf" / "tuned").glob("*/*.yaml"))


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("RECBENCH_CACHE_DIR", str(tmp_path / "cache"))


def run(folder, *settings):
    assert cli.main(["model=ease", "logger=none", f"hydra.run.dir={folder}", *settings]) == 0
    return read_runs([Path(folder)])[0]


def test_a_search_becomes_a_file_that_later_runs_use():
    search = run("search", "search=grid", "model.space.reg=[3.0,90.0,9000.0]")
    assert search.trials()["model.reg"].tolist() == [3, 90, 9000]
    assert tuned.main(["search", "--note", "a first try"]) == 0
    assert yaml.safe_load(Path("tuned/demo/ease.yaml").read_text()) == {
        "model": {"reg": 90.0},
        "protocol": {"data": "demo", "filter": "core5", "split": "to_rs", "stopping": "early"},
        "search": "grid",
        "trials": 3,
        "seed": 0,
        "valid": pytest.approx(search.trials()["valid"].max(), abs=1e-6),
        "note": "a first try",
    }
    later = run("later").result
    assert (later["fit"]["tuning"], later["fit"]["cached"]) == ("tuned", True)
    assert later["metrics"] == search.result["metrics"]
    assert any("tuned on demo" in note for note in later["notes"])
    assert run("other", "split=ro_ls").result["fit"]["tuning"] == "transferred"
    assert run("plain", "tuned=false").result["fit"]["params"] == {"reg": 250.0}


def test_refusals_lose_nothing(capsys):
    run("plain")
    run("a", "search=grid", "model.space.reg=[3.0]")
    run("b", "search=grid", "model.space.reg=[9.0]")
    assert tuned.main(["a"]) == 0
    before = Path("tuned/demo/ease.yaml").read_text()
    for arguments, message in [
        (["plain"], "No finished search"),
        (["a", "b"], "different searches"),
        (["b"], "--force"),
    ]:
        assert tuned.main(arguments) == 1
        assert message in capsys.readouterr().err
    assert Path("tuned/demo/ease.yaml").read_text() == before
    assert tuned.main(["b", "--force"]) == 0
    assert "reg: 9.0" in Path("tuned/demo/ease.yaml").read_text()


@pytest.mark.parametrize("path", SHIPPED, ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_each_shipped_file_is_picked_up(path):
    (job,) = make_plan([f"data={path.parent.name}", f"model={path.stem}"]).jobs
    assert job.model.params == yaml.safe_load(path.read_text())["model"]
