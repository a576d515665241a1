"""Carry out a Python command in this process. `_RULES` lists those that can only be checked."""

import re
import runpy
import sys
import tomllib
import warnings
from pathlib import Path

import pytest

from tests.arguments import parse_only
from tests.docs.pages import ROOT


def carry_out(words):
    line = " ".join(words)
    check = next((check for pattern, check in _RULES if re.match(pattern, line)), execute)
    check(words)


def execute(words):
    _, first, *rest = words
    with pytest.MonkeyPatch.context() as patch, warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".* found in sys.modules", RuntimeWarning)
        patch.setattr(sys, "argv", rest if first == "-m" else [first, *rest])
        try:
            if first == "-m":
                runpy.run_module(rest[0], run_name="__main__")
            else:
                patch.syspath_prepend(Path(first).parent.absolute())
                runpy.run_path(first, run_name="__main__")
        except SystemExit as stop:
            assert not stop.code, f"the exit status was {stop.code}"


def accepts_arguments(words):
    return parse_only(lambda: execute(words))[1]


def _names_real_extras(words):
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    assert words[3] == "install"
    for extras in re.findall(r"\.\[(.*?)\]", " ".join(words)):
        for extra in extras.split(","):
            assert extra in project["optional-dependencies"], f"there is no extra {extra}"


def _names_real_paths(words):
    for word in words[3:]:
        assert "/" not in word or (ROOT / word.partition("::")[0]).exists(), f"there is no {word}"


def _makes_the_stand_ins_folder(words):
    assert words[3:] == [".venv"]


def _logs_in_or_syncs_runs(words):
    assert words[3] in ("login", "sync")
    assert all(Path(word).exists() for word in words[4:] if not word.startswith("-"))


_RULES = [
    # These need a network, or an account.
    (r"python -m venv ", _makes_the_stand_ins_folder),
    (r"python -m pip ", _names_real_extras),
    (r"python -m wandb ", _logs_in_or_syncs_runs),
    (r"python -m recbench\.consistency .*wandb://", accepts_arguments),
    # These take minutes by design.
    (r"python -m (pytest|ruff|mypy)\b", _names_real_paths),
    (r"python benchmarks/", accepts_arguments),
]
