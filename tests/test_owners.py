"""Each concept has one owner."""

import ast
from collections import Counter
from pathlib import Path

import pytest

import recbench
from recbench.built_in import built_in_configs
from recbench.config.plan import make_plan
from recbench.models.traits import built_in_traits
from recbench.training.loading import reads_order

PACKAGE = Path(recbench.__file__).parent
NODES = {
    path.relative_to(PACKAGE).as_posix(): list(ast.walk(ast.parse(path.read_bytes())))
    for path in PACKAGE.rglob("*.py")
}


def test_no_two_classes_share_a_name():
    classes = (n for nodes in NODES.values() for n in nodes if isinstance(n, ast.ClassDef))
    names = Counter(node.name for node in classes if not node.name.startswith("_"))
    assert [name for name, count in names.items() if count > 1] == []


def test_no_code_knows_a_split_by_its_name():
    names = built_in_configs("split").keys() - {"given", "windows"}  # an order and a key too
    found = [
        (file, node.value)
        for file, nodes in NODES.items()
        for node in nodes
        if isinstance(node, ast.Constant) and node.value in names
    ]
    assert found == []


@pytest.mark.parametrize("name", built_in_traits())
def test_a_models_traits_are_true_of_its_class(name):
    (job,) = make_plan([f"model={name}"]).jobs
    assert job.model.traits.sequential == reads_order(job.model)
    assert job.model.traits.ranges.keys() >= job.model.params.keys()
