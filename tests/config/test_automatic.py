"""What `auto` comes to: the search, the refit, a model's numbers and its own budget."""

from dataclasses import replace
from pathlib import Path

import pytest
import yaml

from recbench.built_in import BUILT_IN
from recbench.config.plan import make_plan
from recbench.data.part import Part
from recbench.data.prepare import prepare
from recbench.errors import RecbenchError
from recbench.execution.execute import execute
from recbench.experiment import run_experiment
from recbench.models.formulas import Sizes
from recbench.training.settings import TrainerSettings
from tests.notes import said

EXAMPLES = Path(__file__).parents[2] / "examples/plugin"


def plan(line, *folders):
    return make_plan(line.split(), multirun=True, config_dirs=folders)


@pytest.fixture
def mine(tmp_path):
    def write(name, text):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
        return tmp_path

    return write


@pytest.mark.parametrize(
    ("line", "search"),
    [
        ("model=ease,pop", "race"),
        ("model=ease,ials model.reg=5 seed=0,1", "race"),
        ("study=quick", "race"),
        ("model=ease split=ro_rs,to_ls", "none"),
        ("model=ease,ials model.reg=5,50", "none"),
        ("model=ease,pop split.valid_ratio=0", "none"),
        ("model=ease,pop search=none", "none"),
    ],
)
def test_a_sweep_that_compares_models_tunes_them(line, search):
    found = plan(line)
    assert {job.blank_result().plain()["protocol"]["search"]["label"] for job in found.jobs} == {
        search
    }
    assert any("search=none turns that off" in note for note in said(found)) == (search == "race")


def test_the_automatic_search_takes_a_budget_or_says_that_there_is_none():
    assert plan("model=ease,pop search.trials=3").jobs[0].labels["search"] == "race[trials=3]"
    with pytest.raises(RecbenchError, match="Add search=race"):
        plan("model=ease search.trials=3")


@pytest.mark.parametrize(
    ("line", "refit"),
    [
        ("model=ease,sasrec", True),
        ("model=ease,next_item", True),
        ("model=gru4rec,next_item", False),
        ("model=ease,cml", False),
        ("model=ease,sasrec refit=false", False),
        ("model=ease,sasrec split.valid_ratio=0", False),
    ],
)
def test_all_models_see_the_same_rows(line, refit):
    found = plan(line, EXAMPLES)
    assert {job.refit for job in found.jobs} == {refit}
    assert any("refit=false turns that off" in note for note in said(found)) == refit


def test_an_outside_model_is_never_called_refitted(mine):
    with pytest.raises(RecbenchError, match="cannot fit it again"):
        plan("model=external model.path=recs.tsv refit=true")
    folder = mine("model/theirs.yaml", "defaults: [external, _self_]\npath: recs.tsv")
    found = plan("model=ease,sasrec,theirs", folder)
    assert [job.refit for job in found.jobs] == [True, True, False]
    assert any(note.startswith("Warning: external comes from") for note in said(found))


@pytest.mark.parametrize(
    ("line", "patience", "label"),
    [
        ("", 77, "early"),
        ("data=lastfm", 77, "early"),
        ("study=short", 4, "early[patience=4]"),
        ("trainer.patience=20", 20, "early"),
        ("study=short trainer.patience=9", 9, "early[patience=9]"),
        ("model.trainer.patience=8", 8, "early"),
    ],
)
def test_a_models_budget_is_its_own_and_gives_way_to_the_user(mine, line, patience, label):
    mine("study/short.yaml", "# @package _global_\ntrainer: {patience: 4}")
    folder = mine("model/slow.yaml", "defaults: [bprmf, _self_]\ntrainer: {patience: 77}")
    (job,) = plan(f"model=slow {line}", folder).jobs
    assert (job.trainer.patience, job.labels["stopping"]) == (patience, label)
    assert job.blank_result().plain()["budget"] == (
        {"patience": patience} if patience in (77, 8) else {}
    )
    assert "trainer" not in job.model.params


def test_the_trainers_class_and_its_file_have_the_same_defaults():
    written = yaml.safe_load((BUILT_IN / "config.yaml").read_text())["trainer"]
    assert TrainerSettings(**written) == TrainerSettings()


OWN = """
_target_: mine.Model
solver: auto
width: auto
pull: auto
auto:
  width: round(rows / users)
  pull: 2 * (rows / users / items) ** 0.5
space:
  width: [auto / 2, auto, 100]
first_trials:
  - {pull: auto * 3}
"""


def test_formulas_give_the_defaults_and_the_ranges(mine):
    folder = mine("model/own.yaml", OWN)
    sizes = Sizes(users=100, items=3000, rows=3000)
    model = plan("model=own", folder).jobs[0].model.with_numbers(sizes)
    assert model.params == {"solver": "auto", "width": 30, "pull": 0.2}
    assert (model.space, model.first_trials) == ({"width": [15, 30, 100]}, [{"pull": 0.6}])
    typed = plan("model=own model.pull=0.123", folder).jobs[0].model.with_numbers(sizes)
    assert typed.params["pull"] == 0.123


@pytest.mark.parametrize(
    "formula", ["rows / 0", "9 ** 9 ** 9 ** 9", "open('x')", "rows.real", "user", "(" * 999, "1 +"]
)
def test_a_formula_that_gives_no_number_is_refused_before_any_work(mine, formula):
    folder = mine("model/own.yaml", OWN.replace("round(rows / users)", f'"{formula}"'))
    with pytest.raises(RecbenchError, match="gives no number"):
        plan("model=own", folder)


def test_auto_is_refused_where_no_formula_gives_it():
    with pytest.raises(RecbenchError, match=r"model\.dim=auto is not allowed"):
        plan("model=bprmf model.dim=auto")


@pytest.mark.parametrize(
    "sizes",
    [Sizes(1, 1, 1), Sizes(3, 900, 1000), Sizes(10**4, 3, 2 * 10**4), Sizes(10**7, 10**6, 10**9)],
)
def test_every_built_in_formula_stays_in_its_range_on_any_data(sizes):
    for job in plan("model=glob(*)").jobs:
        numbers = job.model.with_numbers(sizes)
        type(numbers).model_validate(numbers.model_dump())
        assert "auto" not in repr([numbers.params, numbers.space, numbers.first_trials])


@pytest.mark.parametrize("model", ["ease", "ials", "enmf"])
def test_another_test_part_changes_no_default_trial_or_winner(model):
    keys = "search=race search.trials=4 trainer.max_epochs=4 cache=false"
    (job,) = plan(f"model={model} {keys}").jobs
    split = prepare(job.data, job.filter, job.split, None)
    half = Part(*(column[::2] for column in vars(split.test).values() if column is not None))
    records = [run_experiment(job, one) for one in (split, replace(split, test=half))]
    fits = [{k: r.result["fit"][k] for k in ("params", "auto", "search", "valid")} for r in records]
    trials = [[row | {"seconds": 0} for row in record.trial_rows] for record in records]
    assert (fits[0], trials[0]) == (fits[1], trials[1])
    assert records[0].result["metrics"] != records[1].result["metrics"]


@pytest.mark.parametrize(
    ("more", "typed", "searched"),
    [
        ("", "", {"lr", "reg"}),
        ("space: {layers: [1, 2]}", "", {"lr", "reg", "layers"}),
        ("", "model.space.layers=[1,2]", {"lr", "reg", "layers"}),
    ],
)
def test_a_race_holds_what_an_ablation_has_set(mine, more, typed, searched):
    folder = mine("model/shallow.yaml", f"defaults: [lightgcn, _self_]\nlayers: 1\n{more}")
    full, shallow = plan(f"model=lightgcn,shallow {typed}", folder).jobs
    assert set(full.model.open_space) == {"lr", "reg", "layers"}
    assert (set(shallow.model.open_space), shallow.model.params["layers"]) == (searched, 1)


def test_a_reference_to_an_auto_key_gets_its_number(mine):
    text = "defaults: [bprmf, _self_]\n_target_: a.B\nchunk: ${model.batch_size}"
    (job,) = plan("model=own", mine("model/own.yaml", text)).jobs
    assert job.model.with_numbers(Sizes(100, 100, 32_000)).params["chunk"] == 2000


def test_a_validation_part_of_new_users_alone_turns_the_automatic_search_off():
    job = plan("model=ease,pop cache=false").jobs[0]
    split = prepare(job.data, job.filter, job.split, None)
    known = split.train.users > 0
    train = Part(split.train.users[known], split.train.items[known], None)
    valid = Part(split.train.users[~known], split.train.items[~known], None)
    result = execute(job, replace(split, train=train, valid=valid)).run.result
    assert (result["protocol"]["search"]["label"], result["fit"]["tuning"]) == ("none", "default")
