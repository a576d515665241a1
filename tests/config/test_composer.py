"""The shared compositions against Hydra's public one."""

import hydra
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from omegaconf import OmegaConf

from recbench.built_in import BUILT_IN
from recbench.config.composer import Composer
from recbench.config.overrides import parse, read_overrides
from recbench.config.tree import merge

GROUPS = ("data", "filter", "split", "sampling", "search", "model", "logger", "study")
COMPOSER = Composer()


def by_hydra(lines, config_dir=None):
    search = [f"hydra.searchpath=['file://{config_dir}']"] if config_dir else []
    with hydra.initialize_config_dir(str(BUILT_IN), version_base="1.3"):
        return OmegaConf.to_container(hydra.compose("config", [*lines, *search]), resolve=True)


def by_us(lines, composer=COMPOSER):
    return composer.compose([parse(line) for line in lines]).values


def test_every_built_in_config_composes_as_in_hydra():
    options = {group: COMPOSER.options(group) for group in GROUPS}
    for index in range(max(map(len, options.values()))):
        lines = [f"{group}={names[index % len(names)]}" for group, names in options.items()]
        assert by_us(lines) == by_hydra(lines)


@settings(max_examples=8)
@given(
    st.fixed_dictionaries(
        {}, optional={group: st.sampled_from(COMPOSER.options(group)) for group in GROUPS}
    ),
    st.lists(
        st.sampled_from(
            ["seed=3", "split.seed=7", "cutoffs=[1,5]", "trainer={patience:2}", "data.min_rating=4"]
        ),
        unique=True,
    ),
)
def test_any_choices_and_values_compose_as_in_hydra(choices, values):
    lines = [*values, *(f"{group}={name}" for group, name in choices.items())]
    assert by_us(lines) == by_hydra(lines)


@pytest.mark.parametrize(
    "lines",
    [
        ["model=wide"],
        ["model=wide", "model.dim=8", "~model.space.lr"],
        ["model=pop", "model=ease"],
        ["+experiment=mine", "split=ro_ls"],
        ["filter=by_model", "model=ease"],
        ["filter=by_model", "model=pop"],
        ["+experiment=narrow", "model=ials", "sampling=uni100"],
        ["filter=by_two", "model=ease", "split=ro_ls"],
        ["data=presplit", "filter=core10", "split=given"],
    ],
)
def test_users_configs_compose_as_in_hydra(user_conf, lines):
    user_conf("model/wide.yaml", "defaults: [bprmf, _self_]\nbatch_size: ${model.dim}\nlr: 1e-4")
    user_conf(
        "experiment/mine.yaml",
        """\
        # @package _global_
        defaults:
          - override /split: kfold
          - override /filter: none
          - override /hydra/launcher: parallel
        seed: 4
        """,
    )
    user_conf("experiment/narrow.yaml", "# @package _global_\nmodel: {dim: 64, reg: 9}")
    user_conf("filter/by_two.yaml", "defaults:\n- core5\n- optional /x: ${model}_${split}")
    user_conf("x/ease_ro_ls.yaml", "# @package _global_\nseed: 8")
    user_conf("filter/by_model.yaml", "defaults:\n- core5\n- optional /x: ${model}")
    folder = user_conf("x/ease.yaml", "# @package _global_\nseed: 9")
    assert by_us(lines, Composer([folder])) == by_hydra(lines, folder)


@pytest.mark.parametrize(
    "line",
    [
        "+study=quick +seed=2 model=ease model.name=mine model.space.reg=[1,2] tuned=false",
        "data=file ~data.sheet ++model.lr=0.5 ~model.space.lr tuned=0 +hydra.job.env_set.A=b",
    ],
)
def test_hydra_composes_the_same_from_the_overrides_that_it_is_handed(line):
    config = COMPOSER.compose(read_overrides(line.split()))
    assert by_hydra(config.overrides) == config.values | {"tuned": False}


def test_a_hydra_that_the_caller_runs_is_left_alone(tmp_path):
    (tmp_path / "theirs.yaml").write_text("a: 1")
    with hydra.initialize_config_dir(str(tmp_path), version_base="1.3"):
        assert Composer().compose([]).values["seed"] == 0
        assert hydra.compose("theirs") == {"a": 1}


trees = st.recursive(
    st.sampled_from([1, "a", None, "???"]),
    lambda inner: st.dictionaries(st.sampled_from("abc"), inner),
    max_leaves=6,
)


@given(*[st.dictionaries(st.sampled_from("abc"), trees)] * 2)
def test_plain_dicts_merge_as_in_omegaconf(base, update):
    assert merge(base, update) == OmegaConf.to_container(OmegaConf.merge(base, update))
