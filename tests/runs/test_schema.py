"""A result.json with a value of the wrong type."""

import copy
import json
from functools import reduce
from operator import getitem
from pathlib import Path

import pytest

from recbench.errors import RecbenchError
from recbench.runs.stored import parse_result

SAMPLES = Path(__file__).parents[1] / "compatibility/format1_additions"
FILES = [SAMPLES / "search", SAMPLES / "window", *sorted(SAMPLES.glob("sweep/ease-*"))[:1]]
# A model's settings may have any type, and the analysis reads none of how a file was parsed.
ANY_TYPE = {"explicit", "defaults", "replaced", "tuned", "params"}
UNREAD = {"format", "separator", "header", "skip_rows", "quoting", "encoding", "decimal"}
UNREAD |= {"date_format", "columns"}


def paths(value, path=()):
    for key in value if isinstance(value, dict) else range(len(value)):
        if path[-1:] == ("data",) and key in UNREAD:
            continue
        yield (*path, key)
        is_free = key in ANY_TYPE or path[-1:] == ("space",)
        if isinstance(value[key], dict | list) and not is_free:
            yield from paths(value[key], (*path, key))


@pytest.mark.parametrize("folder", FILES, ids=lambda folder: folder.name)
def test_each_value_of_another_type_is_refused(folder):
    whole = json.loads((folder / "result.json").read_text())
    passed = []
    for *outer, key in paths(whole):
        old = reduce(getitem, outer, whole)[key]
        for wrong in ([[1]], {"a": [1]} if not isinstance(old, dict) else 1, "text", 10**400):
            if type(wrong) is type(old) is str or (old is None and wrong == "text"):
                continue
            if wrong == [[1]] and outer[-1:] == ["space"]:
                continue
            result = copy.deepcopy(whole)
            reduce(getitem, outer, result)[key] = wrong
            try:
                parse_result(json.dumps(result), "result.json")
                passed.append((*outer, key, str(wrong)[:9]))
            except RecbenchError as refusal:
                assert str(refusal).startswith("result.json ")
    assert passed == []


def test_the_refusal_names_the_key_and_unknown_keys_pass():
    result = json.loads((FILES[0] / "result.json").read_text())
    result["fit"]["new"] = result["fit"]["search"]["later"] = result["provenance"]["x"] = [{}]
    assert parse_result(json.dumps(result), "here").plain()["fit"] == result["fit"]
    result["fit"]["search"]["trials"] = "2"
    with pytest.raises(RecbenchError, match=r"'fit\.search\.trials' is missing or of the wrong"):
        parse_result(json.dumps(result), "here")
