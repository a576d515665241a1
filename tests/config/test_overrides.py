"""Paths and names as people type them."""

import shlex
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from recbench.config.overrides import literal, parse, read_overrides
from recbench.config.plan import make_plan
from recbench.config.tree import resolve
from recbench.errors import RecbenchError

NAMES = [
    "my clicks.csv",
    "clicks (1).csv",
    "[old] clicks.csv",
    "données été.csv",
    "日志.csv",
    "day=2024-01-01.csv",
    "a,b.csv",
    "it's.csv",
    'say "hi".csv',
    "${cost}.csv",
    "back\\slash\\",
    "2024",
    "007",
    "true",
    "~odd.csv",
]


@pytest.mark.parametrize("name", NAMES)
def test_a_path_arrives_as_typed(tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    Path(name).touch()
    (job,) = make_plan(["data=file", f"data.path={name}", "model=pop"]).jobs
    assert job.data.path == Path(name)
    assert job.labels["data"] == name


def test_a_tilde_is_the_home_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    plan = make_plan(
        [
            "data=file",
            "data.path=~/a b.csv",
            "model=external",
            "model.path=~/recs.tsv",
            "hydra.run.dir=~/runs (a,b)",
        ]
    )
    assert plan.jobs[0].data.path == tmp_path / "a b.csv"
    assert plan.jobs[0].model.params["path"] == str(tmp_path / "recs.tsv")
    assert plan.launch.folder == tmp_path / "runs (a,b)"


def test_paths_can_be_swept_or_quoted_as_in_hydra():
    def paths(value):
        return [str(job.data.path) for job in make_plan(["data=file", value], True).jobs]

    assert paths("data.path=a (1).csv,é.csv") == ["a (1).csv", "é.csv"]
    assert paths("data.path='a,b.csv'") == ["a,b.csv"]


def test_columns_separators_and_names_are_text():
    arguments = ["data.columns.user=User ID (hash)", "data.columns.item=2", "data.separator=,"]
    (job,) = make_plan(["data=file", "data.path=x", "model.name=2024", *arguments]).jobs
    assert (job.data.columns.user, job.data.columns.item) == ("User ID (hash)", 2)
    assert (job.data.separator, job.model.name) == (",", "2024")


@pytest.mark.parametrize(
    ("arguments", "path"),
    [(["data.path=my", "old", "log.csv"], "my old log.csv"), (["data.path=a,b.csv"], "a,b.csv")],
)
def test_the_line_that_a_refusal_suggests_works(arguments, path):
    with pytest.raises(RecbenchError, match="type: ") as refusal:
        make_plan([*arguments, "data=file"])
    suggested = shlex.split(str(refusal.value).partition("type: ")[2])
    assert make_plan([*suggested, "data=file"]).jobs[0].data.path == Path(path)


@given(st.text(st.sampled_from("a \\'\"${}[],=é?~"), max_size=8).filter(lambda t: t != "???"))
def test_any_text_survives_as_a_literal(text):
    assert resolve({"key": parse(f"key={literal(text)}").value()}) == {"key": text}


@given(st.sampled_from(["data.path", "seed", "model", ""]), st.text(max_size=8))
def test_any_argument_is_read_or_refused(key, value):
    try:
        (override,) = read_overrides([f"{key}={value}"])
    except RecbenchError as error:
        assert "Cannot read" in str(error)
    else:
        assert override.key_or_group == key
