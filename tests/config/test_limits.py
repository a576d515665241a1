"""Configs that would take a library past its stack, or for ever."""

import pytest

from recbench.config.composer import Composer
from recbench.config.plan import make_plan, plan_with
from recbench.errors import RecbenchError

DEEP = "[" * 2000 + "]" * 2000


def doubling(first, refer, levels=9):
    lines = [f"a{n}: &a{n} [{', '.join([refer(n - 1)] * 9)}]" for n in range(1, levels + 1)]
    return "\n".join([f"a0: &a0 {first}", *lines])


FAULTS = {
    "brackets": (f"a: {DEEP}", "20 levels"),
    "indents": ("".join(f"{' ' * n}a:\n" for n in range(1000)), "20 levels"),
    "aliases": (doubling("x", lambda n: f"*a{n}"), "10,000 keys and values"),
    "chain": (
        "a0: &a0 []\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}]\n" for n in range(99)),
        "20 levels",
    ),
    "cycle": ("a: &a [*a]", "inside itself"),
    "interpolation": ("a: " + "${" * 2000 + "seed" + "}" * 2000, "20 levels"),
    "size": ("#" * 1_000_001, "1,000,000 bytes"),
}


@pytest.mark.parametrize(("text", "limit"), FAULTS.values(), ids=FAULTS)
def test_a_file_past_a_limit_is_refused_by_name(user_conf, text, limit):
    with pytest.raises(RecbenchError, match=rf"bad\.yaml .*{limit}"):
        make_plan(["model=bad"], config_dirs=[user_conf("model/bad.yaml", text)])


@pytest.mark.parametrize("primary", ["bad", "pulls", "searches"])
def test_every_way_to_a_file_is_checked(user_conf, tmp_path, primary):
    (tmp_path / "other").mkdir()
    (tmp_path / "other/far.yaml").write_text(f"a: {DEEP}")
    search = f"hydra: {{searchpath: ['file://{tmp_path}/other']}}\ndefaults: [config, far, _self_]"
    folder = user_conf("searches.yaml", search)
    if primary != "searches":
        user_conf("bad.yaml", f"a: {DEEP}")
        user_conf("pulls.yaml", "defaults: [config, bad, _self_]")
    with pytest.raises(RecbenchError, match=r"(bad|far)\.yaml is nested"):
        plan_with(Composer([folder], primary), [], False)


def test_a_few_aliases_work_and_an_unused_file_is_not_read(user_conf):
    user_conf("model/bad.yaml", f"a: {DEEP}")
    text = "defaults: [ease, _self_]\na: &a [1, 2]\nb: [*a, *a]\nc: ['${model.b}', '${..a[1]}']"
    (job,) = make_plan(["model=mine"], config_dirs=[user_conf("model/mine.yaml", text)]).jobs
    assert job.model.params["c"] == [[[1, 2], [1, 2]], 2]


@pytest.mark.parametrize("refer", ["'${{model.a{}}}'", "'${{..a{}}}'"])
def test_references_that_multiply_are_refused(user_conf, refer):
    folder = user_conf("model/bad.yaml", "defaults: [ease, _self_]\n" + doubling(1, refer.format))
    with pytest.raises(RecbenchError, match=r"Cannot resolve model: .*20,000 values"):
        make_plan(["model=bad"], config_dirs=[folder])


@pytest.mark.parametrize(
    "line",
    [
        f"cutoffs={DEEP}",
        "model.space=" + "{a:" * 2000 + "1" + "}" * 2000,
        "seed=" + "int(" * 2000 + "1" + ")" * 2000,
        "model.space." + "a." * 2000 + "b=1",
        "model.name='" + "${" * 2000 + "seed" + "}" * 2000 + "'",
    ],
    ids=["list", "dict", "call", "key", "interpolation"],
)
def test_a_deep_override_is_refused_in_a_short_message(line):
    with pytest.raises(RecbenchError, match="20 levels") as refusal:
        make_plan([line])
    assert len(str(refusal.value)) < 200


def test_brackets_in_a_name_are_text():
    assert make_plan([f"model.name={'(' * 30}"]).jobs[0].model.name == "(" * 30
