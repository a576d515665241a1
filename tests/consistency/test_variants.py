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
    fit = {
        "params": params,
        "tuning": tuning,
        "search": {"trials": 2, "space": {key: [] for key in space}},
    }
    return run("m", 0.1, extra={"fit": fit, "notes": list(notes)}, **labels)


def now(*origins, code=(), revision=1, more=(), **options):
    """As recbench writes a run since it digests the user's files alone."""
    record = new(*origins, **options)
    record.result["provenance"] = {"revision": revision, "code": {"class": "c"} | dict(code)}
    for key, values in dict(more).items():
        record.result["fit"][key] = values
    return record


def auto(number, origin="defaults", **options):
    more = {"params": {"reg": number}, "auto": {"reg": number}}
    return now(**{origin: {"reg": "auto"}}, more=more, **options)


def budgeted(patience=None, **options):
    record = now(**options)
    record.result["budget"] = {"patience": patience} if patience else {}
    return record


def outside(lists, made="A", **options):
    provenance = {"lists": lists, "split_fingerprint": made}
    return run("m", 0.1, extra={"explicit/path": "recs.tsv", "provenance": provenance}, **options)


BUILT_IN = {"class": "recbench.EASE"}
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
    "a tuned file edited": (
        [now(tuned=ONE), now(tuned=ONE, seed=1), now(tuned=TWO, seed=2)],
        "m[reg=1] m[reg=1] m[reg=2]",
    ),
    "a key taken out of a tuned file": (
        [now(tuned=ONE | {"k": 1}), now({"k": 2}, ONE, seed=1)],
        "m[k=1] m",
    ),
    "tuned for each split, and for some not at all": (
        [now(tuned=ONE), now(tuned=TWO, split="ro_rs"), now({"reg": 3}, split="to_ls")],
        "m m m",
    ),
    "tuned or not on one split": ([now(ONE), now(tuned=TWO, seed=1)], "m[tuned=false] m"),
    "searched for each seed, beside a tuned split": (
        [now(searched={"reg": n}, search="race", seed=n) for n in (1, 2)]
        + [now(tuned=ONE, split="ro_rs")],
        "m m m",
    ),
    "auto": ([auto(1), auto(2, "explicit", seed=1), auto(3, "explicit", seed=2)], "m m m"),
    "auto, and the number that it came to": ([auto(1), now(explicit=ONE, seed=1)], "m m[reg=1]"),
    "a budget edited": (
        [budgeted(40), budgeted(100, seed=1), budgeted(seed=2)],
        "m[trainer.patience=40] m[trainer.patience=100] m",
    ),
    "a budget that gave way to the user's rule, or equals a data set's": (
        [budgeted(40), budgeted(stopping="early[patience=5]"), budgeted(data="other")],
        "m m m",
    ),
    "lists replaced": (
        [outside("x"), outside("x", seed=1), outside("y", seed=2)],
        "m[lists=x] m[lists=x] m[lists=y]",
    ),
    "lists replaced for one seed": (
        [outside("x"), outside("y", sampling="uni100")],
        "m[lists=x] m[lists=y]",
    ),
    "lists replaced for each seed": ([outside("x"), outside("y", seed=1)], "m[lists=x] m[lists=y]"),
    "lists for each split": (
        [outside("x"), outside("y", "C", seed=1), outside("z", "B", split="ro_rs")],
        "m m m",
    ),
    "released, and upgraded": ([new(), now(seed=1)], "m m"),
    "a built-in, in three versions of recbench": (
        [new(), new(source="b", seed=1), now(code=BUILT_IN, seed=2)],
        "m m m",
    ),
    "a built-in whose results changed": (
        [new(), now(code=BUILT_IN, seed=1), now(code=BUILT_IN, revision=2, seed=2)],
        "m[revision=1] m[revision=1] m[revision=2]",
    ),
    "a module that only one run needed": ([now(), now(code={"extra.py": "e"}, seed=1)], "m m"),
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


def test_an_edited_plug_in_stays_apart_across_an_upgrade():
    def count(*records):
        return len({row.model for row in collect(records).rows})

    assert count(new(), new(source="b", seed=1), now(seed=2)) == 3
    assert count(new(), now(seed=1), now(code={"class": "d"}, seed=2)) == 3
    assert count(now(code=BUILT_IN), now(seed=1)) == 2
    assert collect([new(), now(seed=1)]).notes == []


def test_notes_say_where_the_code_differs_or_is_unknown():
    assert collect([new(), new(seed=1)]).notes == []
    assert collect([old(params=ONE), old(params=ONE, seed=1)]).notes == []
    differs, unknown = collect([new(), new(source="b"), new(source=None, seed=1)]).notes
    assert "m was run with 2 versions of its code" in differs
    assert "not on record for 1 of its 3 runs" in unknown
