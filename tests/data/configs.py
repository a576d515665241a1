"""Settings as the shipped YAML files give them."""

from pathlib import Path

import yaml

from recbench.config.split import splitter_of
from recbench.data.prepare import prepare
from recbench.data.settings import DataSettings, FilterSettings

CONF = Path(__file__).parents[2] / "conf"


def _node(group, name):
    node = yaml.safe_load((CONF / group / f"{name}.yaml").read_text())
    node.pop("defaults", None)
    return node.get(group, node)  # a file may be laid out from the top, to set other keys too


def data_settings(source="file", **values):
    node = _node("data", source)
    assert set(values) <= set(node), "the YAML file must offer every key"
    return DataSettings(**node | values)


def filter_settings(name="none", **values):
    return FilterSettings(**_node("filter", name) | values)


def split_settings(name="to_rs", **values):
    return splitter_of(_node("split", name) | {"seed": 0} | values, name, 0)


def make_split(source="file", filter="none", split="to_rs", cache_dir=None, **data):
    """`filter` and `split` are names or settings; the other keywords are data's keys."""
    filter = filter_settings(filter) if isinstance(filter, str) else filter
    split = split_settings(split) if isinstance(split, str) else split
    return prepare(data_settings(source, **data), filter, split, cache_dir)
