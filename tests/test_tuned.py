import re
from pathlib import Path

import pytest
import yaml

import recbench
from recbench.commands import run as cli
from recbench.commands import tuned
from recbench.config.plan import make_plan
from recbench.runs.folder import read_runs
from tests.execution.lab import synthetic_log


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
        "searched": ["reg"],
        "space": {"reg": [3.0, 90.0, 9000.0]},
        "protocol": {"data": "demo", "filter": "core5", "split": "to_rs", "stopping": "early"},
        "data_fingerprint": search.record.plain()["provenance"]["data_fingerprint"],
        "search": "grid",
        "trials": 3,
        "seed": 0,
        "valid": pytest.approx(search.trials()["valid"].max(), abs=1e-6),
        "note": "a first try",
    }
    later = run("later").record.plain()
    assert (later["fit"]["tuning"], later["fit"]["cached"]) == ("tuned", True)
    assert later["metrics"] == search.record.plain()["metrics"]
    assert any("tuned on demo" in note for note in later["notes"])
    plain = run("plain", "tuned=false").record.plain()["fit"]
    assert (plain["tuning"], plain["params"]) == ("default", plain["auto"])


@pytest.mark.parametrize("other", ["split=ro_ls", "filter=core10", "split.test_ratio=0.2"])
def test_under_another_protocol_a_file_is_only_the_first_trial(other):
    run("search", "search=grid", "model.space.reg=[3.0]")
    assert tuned.main(["search"]) == 0
    single = run("single", other).record.plain()
    assert (single["fit"]["tuning"], single["tuned"]) == ("default", {})
    assert any("is not used here" in note for note in single["notes"])
    assert run("seed", "seed=5").record.plain()["fit"]["params"] == {"reg": 3.0}
    raced = run("raced", other, "search=race", "search.trials=2").trials()
    assert raced["model.reg"].tolist() == [3.0, single["fit"]["params"]["reg"]]


def test_a_file_takes_the_place_of_the_automatic_search_only_where_it_holds(capsys, no_workers):
    run("search", "search=grid", "model.space.reg=[3.0]")
    assert tuned.main(["search"]) == 0
    line = "-m model=ease,pop split=to_rs,ro_rs search.trials=2 logger=none hydra.sweep.dir=out"
    assert cli.main(line.split()) == 0
    results = [
        one.record.plain()
        for one in read_runs([Path("out")])
        if one.record.plain()["model"] == "ease"
    ]
    tuning = {r["protocol"]["split"]["name"]: r["fit"]["tuning"] for r in results}
    assert tuning == {"to_rs": "tuned", "ro_rs": "searched"}


def test_tuned_and_untuned_runs_are_two_variants(capsys, no_workers):
    run("search", "search=grid", "model.space.reg=[3.0]")
    assert tuned.main(["search"]) == 0
    line = "-m model=ease,pop tuned=true,false logger=none hydra.sweep.dir=both"
    assert cli.main(line.split()) == 0
    assert "Left out" not in "".join(capsys.readouterr())
    scores = recbench.load_runs("both").set_index("model")["ndcg@10"]
    assert sorted(scores.index) == ["ease", "ease[tuned=false]", "pop"]
    assert scores["ease"] == read_runs([Path("search")])[0].record.plain()["metrics"]["ndcg@10"]
    assert scores["ease"] != scores["ease[tuned=false]"]


def test_settings_tuned_on_another_file_of_the_same_name_do_not_hold(capsys):
    def fitted(folder, *settings):
        data = ["data=file", f"data.path={folder}/ratings.csv"]
        return run(f"{folder}/run", *data, *settings).record.plain()["fit"]["tuning"]

    for folder, users in (("a", 40), ("moved", 40), ("b", 50)):
        Path(folder).mkdir()
        synthetic_log(users).to_csv(f"{folder}/ratings.csv", index=False)
    fitted("a", "search=grid", "model.space.reg=[3.0]")
    assert tuned.main(["a"]) == 0
    assert fitted("moved") == "tuned"
    assert "other interactions" not in "".join(capsys.readouterr())
    assert fitted("b") == "default"
    assert "with other interactions" in " ".join("".join(capsys.readouterr()).split())
    assert yaml.safe_load(Path("b/run/config.yaml").read_text())["model"]["reg"] == "auto"

    file = Path("tuned/ratings.csv/ease.yaml")
    whole = file.read_text()
    file.write_text(re.sub(r"data_fingerprint: .*\n", "", whole))  # as earlier versions wrote it
    assert fitted("moved") == "tuned"
    assert tuned.main(["a"]) == 0
    assert file.read_text() == whole


def test_renamed_data_does_not_lose_its_tuning_in_silence():
    run("search", "search=grid", "model.space.reg=[3.0]")
    assert tuned.main(["search"]) == 0
    Path("tuned/broken").mkdir()
    Path("tuned/broken/ease.yaml").write_text("model: [")
    renamed = run("renamed", "data.name=Shop").record.plain()
    assert renamed["fit"]["tuning"] == "default"
    assert any(
        "does not use its tuned file" in note and "tuned/demo" in note for note in renamed["notes"]
    )

    synthetic_log(40).to_csv("other.csv", index=False)
    assert "tuned file" not in str(
        run("other", "data=file", "data.path=other.csv").record.plain()["notes"]
    )
    Path("tuned/demo").rename("tuned/Shop")
    assert run("mended", "data.name=Shop").record.plain()["fit"]["params"] == {"reg": 3.0}


def test_a_model_keeps_its_tuning_when_its_file_gives_it_a_name():
    Path("mine/model").mkdir(parents=True)
    file, own = Path("mine/model/own.yaml"), ["--config-dir", "mine", "model=own"]
    file.write_text("defaults: [ease, _self_]\n")
    assert cli.main([*own, "search=grid", "model.space.reg=[3.0]", "hydra.run.dir=search"]) == 0
    assert tuned.main(["search"]) == 0
    file.write_text("defaults: [ease, _self_]\nname: MyEASE\n")
    (job,) = make_plan(["model=own"], config_dirs=["mine"]).jobs
    assert (job.model.name, job.model.params) == ("MyEASE", {"reg": 3.0})


def test_the_paper_states_the_budget_and_the_range_of_an_earlier_search(no_workers):
    run("search", "search=tpe", "search.trials=2", "model.space.reg=[3,30,300]")
    assert tuned.main(["search"]) == 0
    line = "-m model=ease,pop seed=0,1 split.seed=0 logger=none hydra.sweep.dir=paper"
    assert cli.main(line.split()) == 0
    tables = {path.stem: path.read_text() for path in Path("paper/consistency/tables").iterdir()}
    assert "The earlier tuning took 2 trials of TPE search for EASE." in tables["methods"]
    assert "& 3 to 300 &" in tables["search-spaces"]
    assert "A deviation of zero means" in tables["main"]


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


def test_a_tuned_file_never_changes_the_loss():
    quick = ["model=bprmf", "trainer.max_epochs=1"]
    run("search", *quick, "model.loss=bce", "model.lr=0.1", "search=grid", "search.trials=1")
    assert tuned.main(["search"]) == 0
    fit = run("later", *quick).record.plain()["fit"]
    assert (fit["params"]["loss"], fit["params"]["lr"], fit["tuning"]) == ("bpr", 0.005, "default")


def test_a_search_starts_at_the_defaults_and_says_what_else_a_tuned_file_gives():
    quick = ["model=bprmf", "trainer.max_epochs=1"]
    narrow = ["model.dim=4", "model.batch_size=4096", "model.space.lr=[0.07]", "model.reg=0.5"]
    run("first", *quick, *narrow, "search=grid")
    assert tuned.main(["first"]) == 0
    again = run("again", *quick, "search=tpe", "search.trials=1").record.plain()
    params = again["fit"]["params"]
    assert (params["lr"], params["reg"], params["dim"]) == (0.005, 0.01, 4)
    assert "bprmf uses its settings tuned on demo (dim=4 batch_size=4096)." in again["notes"]
    held = run("held", *quick, "model.lr=0.02").record.plain()
    assert any("(dim=4 reg=0.5 batch_size=4096)" in note for note in held["notes"])


def test_a_threshold_is_no_part_of_the_folder_name():
    run("search", "data.min_rating=4", "search=grid", "search.trials=1")
    assert tuned.main(["search"]) == 0
    same, other = make_plan(["model=ease", "data.min_rating=4,3"], multirun=True).jobs
    assert (bool(same.model.tuned), other.model.tuned) == (True, None)
    assert other.model.hint_from.startswith("data=demo[min_rating=4")


def test_of_several_seeds_the_lowest_is_kept_but_splits_are_not_mixed(capsys):
    for seed in (2, 1):
        run(f"seeds/{seed}", "search=grid", f"model.space.reg=[{seed}.0]", f"seed={seed}")
    assert tuned.main(["seeds"]) == 0
    assert yaml.safe_load(Path("tuned/demo/ease.yaml").read_text())["model"] == {"reg": 1.0}
    run("seeds/other", "search=grid", "search.trials=1", "split=ro_rs", "seed=3")
    assert tuned.main(["seeds", "--force"]) == 1
    assert "its own split" in " ".join(capsys.readouterr().err.split())
