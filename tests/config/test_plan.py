"""From arguments to jobs: sweeps, studies, labels and tuned settings."""

import re
from collections import Counter
from pathlib import Path

import pytest

from recbench.config.plan import make_plan
from recbench.errors import RecbenchError
from tests.notes import said

TUNED = """\
model: {{lr: {lr}, dim: 16}}
protocol: {{data: ml100k, filter: core5, split: to_rs}}
search: grid
trials: 4
seed: 0
valid: 0.2
"""


def jobs(line, *config_dirs):
    return make_plan(line.split(), True, config_dirs).jobs


def job(line="", *config_dirs):
    (only,) = make_plan(line.split(), False, config_dirs).jobs
    return only


def test_defaults(monkeypatch):
    monkeypatch.delenv("RECBENCH_CACHE_DIR", raising=False)
    plan = make_plan([])
    (default,) = plan.jobs
    assert list(default.labels.values()) == ["demo", "core5", "to_rs", "full", "none", "early"]
    assert (default.model.name, default.seed, default.cutoffs) == ("lightgcn", 0, (10,))
    assert default.cache_dir == Path.cwd() / "multirun/.cache"
    assert not plan.launch.is_sweep
    assert job("cache=false").cache_dir is None


def test_a_data_set_changes_defaults_and_the_command_line_wins():
    assert job("data=lastfm").split.name == "ro_rs"
    assert job("data=lastfm split=ro_ls").split.name == "ro_ls"
    assert job("data=netflix").filter.name == "core10"
    given = job("data=presplit data.path=x")
    assert (given.filter.name, given.split.name) == ("none", "given")


def test_hydras_sweep_grammar():
    swept = jobs("seed=range(3) filter=glob(core*) model=pop")
    assert [(j.seed, j.split.seed, j.filter.name) for j in swept] == [
        (seed, seed, name) for seed in range(3) for name in ("core10", "core5")
    ]


def test_cells_that_resolve_to_one_job_run_once():
    swept = jobs("sampling=full,uni100 sampling.correction=none,rank model=pop,pop")
    assert [j.labels["sampling"] for j in swept] == ["full", "uni100", "uni100[correction=rank]"]
    folds = jobs("split=kfold,to_rs split.fold=0,1")
    assert [(j.labels["split"], j.split.fold) for j in folds] == [
        ("kfold", 0),
        ("kfold", 1),
        ("to_rs", None),
    ]


@pytest.mark.parametrize(
    ("line", "axis", "label"),
    [
        ("sampling=uni100 sampling.negatives=50", "sampling", "uni100[negatives=50]"),
        ("sampling=uni100 sampling.negatives=100 sampling.seed=3", "sampling", "uni100"),
        ("split.test_ratio=0.2 split.seed=5", "split", "to_rs[test_ratio=0.2]"),
        ("data=ml100k data.min_rating=4.0", "data", "ml100k[min_rating=4]"),
        ("data=file data.path=logs/a.csv data.columns.user=u", "data", "a.csv"),
        ("data=file data.path=a.csv data.name=shop", "data", "shop"),
        ("trainer.max_epochs=3 trainer.accelerator=cpu", "stopping", "early[max_epochs=3]"),
        ("search=sequential search.patience=2", "search", "sequential[patience=2]"),
    ],
)
def test_labels_come_from_resolved_values(line, axis, label):
    assert job(line).labels[axis] == label


def test_a_users_config_that_keeps_a_built_in_name_is_labelled_by_its_changes(user_conf):
    folder = user_conf("filter/loose.yaml", "defaults: [core5, _self_]\nmin_item: 2")
    assert job("filter=loose", folder).labels["filter"] == "core5[min_item=2]"


def test_a_data_sets_own_stopping_rule_is_its_plain_one(user_conf):
    text = "# @package _global_\ndata: {source: demo, name: slow}\ntrainer: {patience: 40}"
    folder = user_conf("data/slow.yaml", text)
    assert job("data=slow model=bprmf", folder).trainer.patience == 40
    assert job("data=slow", folder).labels["stopping"] == "early"
    assert job("data=slow trainer.patience=20", folder).labels["stopping"] == "early[patience=20]"


def test_a_users_data_set_starts_from_a_built_in_config(user_conf):
    defaults = "defaults:\n- file\n- _self_\n- override /split@_global_.split: to_ls\n"
    shop = job(
        "data=shop", user_conf("data/shop.yaml", defaults + "name: shop\npath: a\nmin_rating: 4")
    )
    assert (shop.labels["data"], shop.split.name, shop.data.min_rating) == ("shop", "to_ls", 4)


def test_a_search_space_is_set_without_a_plus():
    space = job("model=bprmf model.space.batch_size=[32,64] ~model.space.lr").model.space
    assert space["batch_size"] == [32, 64]
    assert "lr" not in space


@pytest.mark.parametrize(
    ("study", "count"),
    [
        ("metrics", 9),
        ("sampling", 9 * (1 + 4 * 2 * 3 + 4 * 2 * 2)),
        ("filtering", 3 * 9),
        ("splitting", 5 * 9),
        ("objective", 6 * 2 + 1 + 3),
        ("refit", 3 * 2 * 8),
        ("drift", 3 * 8),
        ("published", 3 * 7),
        ("modern", 2 * 18),
        ("targets", 4 * 7),
        ("ties", 2 * 6),
        ("users", 2 * 8),
        ("cold", 2 * 4),
        ("search", 5 * 3),
        ("quick", 2 * 3 * 2),
    ],
)
def test_a_study_is_a_sweep(study, count):
    plan = make_plan([f"study={study}"])
    assert plan.launch.is_sweep
    assert Counter(job.seed for job in plan.jobs) == dict.fromkeys(range(3), count)


def test_the_command_line_replaces_a_studys_axis():
    swept = jobs("+study=grid model=pop,ease sampling=full filter=none seed=0")
    assert {(j.model.name, j.split.name) for j in swept} == {
        (name, split) for name in ("pop", "ease") for split in ("ro_rs", "ro_ls", "to_rs", "to_ls")
    }
    assert len(swept) == 8
    assert len(jobs("study=filtering,splitting model=pop seed=0")) == 3 + 5 - 1


def test_a_study_keeps_a_given_split():
    swept = jobs("study=grid data=presplit data.path=x model=pop seed=0")
    assert [(j.filter.name, j.split.name) for j in swept] == [("none", "given")] * 9


def test_tuned_values_stand_between_the_yaml_and_the_command_line(user_conf):
    folder = user_conf("tuned/ml100k/bprmf.yaml", TUNED.format(lr="5e-2"))
    tuned = job("data=ml100k model=bprmf model.dim=8", folder).model
    assert (tuned.params["lr"], tuned.params["dim"], tuned.explicit) == (0.05, 8, ("dim",))
    assert tuned.tuned.trials == 4
    plain = job("data=ml100k model=bprmf tuned=false", folder).model
    assert (plain.tuned, plain.params) == (None, job("model=bprmf tuned=false").model.params)


def test_a_config_folders_tuned_file_comes_before_the_working_directorys(
    user_conf, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    Path("tuned/ml100k").mkdir(parents=True)
    Path("tuned/ml100k/bprmf.yaml").write_text(TUNED.format(lr=0.75))
    assert job("data=ml100k model=bprmf").model.params["lr"] == 0.75
    folder = user_conf("tuned/ml100k/bprmf.yaml", TUNED.format(lr=0.5))
    assert job("data=ml100k model=bprmf", folder).model.params["lr"] == 0.5


def test_a_shadowed_config_is_refused_if_used_and_else_reported(user_conf):
    folder = user_conf("model/ease.yaml", "_target_: mine.Ease")
    message = f"{folder / 'model/ease.yaml'} is shadowed by the built-in"
    with pytest.raises(RecbenchError, match=re.escape(message)):
        jobs("model=pop,ease", folder)
    (note,) = said(make_plan(["model=pop"], False, [folder]))
    assert message in note


def test_sampling_keys_under_full_ranking_are_reported():
    (note,) = said(make_plan(["sampling.negatives=50"]))
    assert "sampling.negatives has no effect" in note


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("model.lrr=1", "Unknown key model.lrr. Did you mean model.lr? model=lightgcn has: dim"),
        ("+model.lrr=1", "Did you mean model.lr?"),
        ("++trainer.epochs=1", "Did you mean trainer.max_epochs?"),
        ("+model.space_lr=1", "Unknown key model.space_lr"),
        ("lr=0.1", "Did you mean model.lr?"),
        ("+modle=pop", "Did you mean model?"),
        ("model=pop model.lr=1", "model=pop has: no keys"),
        ("model=LightGCN", "Did you mean model=lightgcn?"),
        ("model=[pop,ease]", "-m model=pop,ease"),
        ("data=clicks.csv", "data=file data.path=FILE"),
        ("model=pop,ease", "add -m"),
        ("cutoffs=5,10", "cutoffs=[5,10]"),
        ("cutoffs=5", "a list, as in [5]"),
        ("cutoffs=[0]", "cutoffs=[0] is not allowed"),
        ("seed=-1", "seed=-1 is not allowed"),
        ("seed=range(3", "Cannot read seed=range(3"),
        ("trainer=5", "such as trainer.max_epochs"),
        ("trainer.patience=0", "trainer.patience=0 is not allowed: it should be greater"),
        ("model.lr=-1", "model.lr=-1 is not allowed"),
        ("model.space.dimm=[1]", "model.space.dimm is no parameter"),
        ("model.space.dim=8", "model.space.dim=8 is not allowed: it should be a list"),
        ("split.fold=1", "Unknown key split.fold"),
        ("cache=maybe", "cache=maybe is not allowed"),
        ("model=external", "model.path is not set"),
        ("seed=${nothing}", "Cannot resolve"),
        ("~filter.min_user", "filter.min_user is not set"),
        ("~model", "model is not set"),
        ("study=quick seed=interval(0,1)", "no end of values"),
        ("study=quick seed=range(1000000000)", "more than 10,000 values"),
        ("study=grid seed=range(80)", "103,680 jobs. The limit is 100,000"),
        ("study=quick model=pop,eas", "Did you mean model=ease?"),
    ],
)
def test_refusals_name_the_key_and_the_fix(line, message):
    with pytest.raises(RecbenchError, match=re.escape(message)):
        make_plan(line.split())


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("model/mine.yaml", "dim: [1", "mine.yaml"),
        ("model/mine.yaml", "dim: 1", "model/mine.yaml needs `_target_`"),
        ("model/mine.yaml", "- 1", "not a list"),
        ("filter/mine.yaml", "defaults: [core5, _self_]\nmin_users: 1", "filter.min_user?"),
        ("study/mine.yaml", "# @package _global_\nseeds: 1", "Did you mean seed?"),
        ("study/mine.yaml", "hydra: {sweeper: {params: {seed: '0,1'}}}", "@package _global_"),
    ],
)
def test_a_faulty_config_file_is_refused(user_conf, name, text, message):
    with pytest.raises(RecbenchError, match=re.escape(message)):
        jobs(f"{name.partition('/')[0]}=mine", user_conf(name, text))


def test_last_fm_has_a_split_and_a_patience_of_its_own():
    own = job("data=lastfm model=bprmf")
    assert (own.split.name, own.trainer.patience, own.labels["stopping"]) == ("ro_rs", 50, "early")
    assert job("data=lastfm split=ro_ls trainer.patience=7").trainer.patience == 7


def test_a_plug_in_that_extends_a_built_in_file_gets_no_key_that_came_later(tmp_path):
    (tmp_path / "model").mkdir()
    (tmp_path / "model/old.yaml").write_text("defaults: [ngcf, _self_]\n_target_: a.B")
    (tmp_path / "model/own.yaml").write_text("_target_: a.B\ninit: null\nnegatives: 4")
    (tmp_path / "model/light.yaml").write_text("defaults: [lightgcn, _self_]\n_target_: a.B")
    old, own, light = make_plan(["model=old,own,light", "refit=false"], True, [tmp_path]).jobs
    assert set(light.model.params) == {"dim", "layers", "loss", "lr", "reg", "batch_size"}
    assert set(old.model.params) == {"dim", "layers", "dropout", "loss", "lr", "reg", "batch_size"}
    assert own.model.params == {"init": None, "negatives": 4}
