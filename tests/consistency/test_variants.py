"""Which runs are of one model, and what the others are called."""

import pytest

from tests.consistency.synthetic import collect, run


def new(defaults=(), tuned=(), explicit=(), searched=(), source="a" * 64, score=0.1, **labels):
    """`searched` maps each key to its winner. Without a `score`, the run failed."""
    extra = {"defaults": dict(defaults), "tuned": dict(tuned), "explicit": dict(explicit)}
    extra["searched"] = list(searched)
    if score:
        extra["fit/params"] = dict(defaults) | dict(tuned) | dict(explicit) | dict(searched)
        extra["provenance/source_digest"] = source
    return run("m", score, extra=extra, **labels)


def old(tuning="default", notes=(), space=(), params=None, **labels):
    """As recbench wrote a run before it recorded the source and where each setting came from."""
    fit = {"params": params, "tuning": tuning, "search": {"space": dict.fromkeys(space)}}
    return run("m", 0.1, extra={"fit": fit, "notes": list(notes)}, **labels)


ONE, TWO = {"reg": 1}, {"reg": 2}
FROM_FILE = ["m uses its settings tuned on synthetic (dim=4)."]
CASES = {
    "edited": ([new(ONE), new(TWO, seed=1)], "m[reg=1] m[reg=2]"),
    "a key added": ([new(), new(ONE, seed=1)], "m m[reg=1]"),
    "edited, and typed": (
        [new(ONE), new(TWO, seed=1), new(explicit=TWO, seed=2)],
        "m[reg=1] m[reg=2] m[reg=2]",
    ),
    "edited to what was typed": ([new(explicit=TWO), new(TWO, seed=1)], "m m"),
    "edited, and failed": ([new(ONE), new(TWO, seed=1, score=None)], "m[reg=1] m[reg=2]"),
    "a default typed, and failed": ([new(explicit=ONE), new(ONE, seed=1, score=None)], "m m"),
    "other code": ([new(), new(source="b" * 64, seed=1)], "m[source=aaaaaaaa] m[source=bbbbbbbb]"),
    "failed with no digest": ([new(), new(seed=1, score=None)], "m m"),
    "tuned or not": ([new(ONE), new(tuned=TWO, split="ro_rs")], "m[tuned=false] m"),
    "tuned to the default": ([new(ONE), new(tuned=ONE, split="ro_rs")], "m m"),
    "tuned for each data set": (
        [new(tuned=ONE, data="a"), new(tuned=TWO, data="b"), new({"reg": 3}, data="c")],
        "m m m",
    ),
    "searched": (
        [new(ONE), new(searched=TWO, search="grid"), new(searched=ONE, search="grid", seed=1)],
        "m m m",
    ),
    "searched, then tuned": (
        [new({"dim": 8}, searched=TWO, search="grid"), new(tuned=TWO | {"dim": 4})],
        "m m",
    ),
    "old and new": ([old(params=ONE), new(ONE, seed=1)], "m m"),
    "old, and a key added since": ([old(params=ONE), new(ONE | {"k": 1}, seed=1)], "m m"),
    "old, and edited since": ([old(params=ONE), new(TWO, seed=1)], "m[reg=1] m[reg=2]"),
    "both old": ([old(params=ONE), old(params=TWO, split="ro_rs")], "m[reg=1] m[reg=2]"),
    "old, and following the seed": (
        [old(params=ONE, seed=1), old(params=TWO, seed=2), new({"reg": "${seed}"}, seed=3)],
        "m m m",
    ),
    "old, tuned or not": ([old(params=ONE), old("tuned", params=TWO)], "m[tuned=false] m"),
    "old, searched beside a tuned file": (
        [
            old(params=ONE | {"dim": 8}),
            old("searched", FROM_FILE, ["reg"], TWO | {"dim": 4}, search="grid"),
        ],
        "m m",
    ),
}


@pytest.mark.parametrize(("records", "names"), CASES.values(), ids=CASES)
def test_names(records, names):
    rows = sorted(collect(records).rows, key=lambda row: row.source)
    assert [row.model for row in rows] == names.split()


def test_notes_say_where_the_code_differs_or_is_unknown():
    assert collect([new(), new(seed=1)]).notes == []
    assert collect([old(params=ONE), old(params=ONE, seed=1)]).notes == []
    differs, unknown = collect([new(), new(source="b"), new(source=None, seed=1)]).notes
    assert "m was run with 2 versions of its code" in differs
    assert "not on record for 1 of its 3 runs" in unknown
