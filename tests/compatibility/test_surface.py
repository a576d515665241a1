"""What the manual shows keeps working: everything in surface.yaml must still be there.

A new name, choice, key or flag passes, and so does a new optional parameter.
"""

import inspect
from importlib import import_module
from pathlib import Path
from pkgutil import resolve_name

import pytest
import torch
import yaml

from recbench import models
from recbench.config.composer import Composer
from recbench.config.overrides import parse
from recbench.config.plan import make_plan
from recbench.config.tree import leaves
from tests.arguments import parse_only
from tests.docs.commands import execute

SURFACE = yaml.safe_load(Path(__file__).with_name("surface.yaml").read_text())


def each(part):
    return pytest.mark.parametrize(("name", "promised"), SURFACE[part].items(), ids=SURFACE[part])


def lost(promised, present):
    return sorted(set(promised.split()) - set(present))


def parameters(function):
    """Without annotations, which no caller depends on."""
    listed = inspect.signature(function).parameters.values()
    return [each.replace(annotation=each.empty) for each in listed]


def config_keys(composer, group, choice):
    config = composer.compose([parse(f"{group}={choice}")], with_hydra=group == "hydra/launcher")
    node = config.raw["hydra"]["launcher"] if group == "hydra/launcher" else config.raw.get(group)
    return list(leaves(node or {}))


def flags(module):
    parser, _ = parse_only(lambda: execute(["python", "-m", module, "anything"]))
    return [flag for action in parser._actions for flag in action.option_strings]


@each("exports")
def test_exported_names(name, promised):
    module = import_module(name)
    assert not lost(promised, [key for key in module.__all__ if hasattr(module, key)])


@each("signatures")
def test_signatures(name, promised):
    old = parameters(eval(f"lambda {promised[1:-1]}: None"))
    new = parameters(resolve_name(f"recbench:{name}"))
    assert [each for each in new if each in old or each.default is each.empty] == old
    by_place = [each for each in old if each.kind is each.POSITIONAL_OR_KEYWORD]
    assert new[: len(by_place)] == by_place


@each("bases")
def test_bases(name, promised):
    assert issubclass(resolve_name(f"recbench:{name}"), resolve_name(promised))


@each("abstract methods")
def test_a_plug_in_need_write_no_more_than_before(name, promised):
    assert getattr(models, name).__abstractmethods__ <= set(promised.split())


@each("attributes")
def test_attributes(name, promised):
    class Solved(models.ClosedFormModel):
        solve = score = None

    train = models.Interactions(torch.tensor([0, 1]), torch.tensor([1, 0]), 2, 2)
    examples = {
        "Run": resolve_name("recbench:Run"),
        "ClosedFormModel": Solved(train),
        "Interactions": train,
        "Histories": train.histories(torch.tensor([0])),
        "UserTable": models.UserTable(train, 2),
        "ItemTable": models.ItemTable(train, 2),
    }
    assert not lost(promised, dir(examples[name]))


@each("groups")
def test_choices_and_their_keys(name, promised):
    composer = Composer()
    for choices, keys in promised.items():
        for choice in choices.split():
            assert not lost(keys, config_keys(composer, name, choice)), f"{name}={choice}"


def test_the_keys_outside_groups_are_accepted():
    assert make_plan(SURFACE["settings"], multirun=True).jobs


@each("flags")
def test_flags(name, promised):
    assert not lost(promised, flags(name))
