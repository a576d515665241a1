import pytest

from tests.consistency.synthetic import analyse, board, run

SCORES = [0.1, 0.2, 0.3, 0.4, 0.5]


def complete(seeds=range(3), **labels):
    return [record for seed in seeds for record in board(SCORES, seed=seed, **labels)]


def test_a_complete_sweep_has_no_warning():
    assert analyse(complete() + complete(split="ro_rs")).warnings == []


@pytest.mark.parametrize(
    ("records", "warning"),
    [
        ([*complete()[1:], run("m0")], "Left out 1 failed run, of m0."),
        (complete()[1:] + complete(split="ro_rs"), "1 run is missing, of m0."),
        ([*complete()[1:], run("m0", {"auc": 0.5})], "1 run with no ndcg@10: m0 (seed=0)."),
        ([*complete()[1:], run("m0", 0.1, extra={"fit/converged": False})], "best epoch last"),
        ([*complete()[1:], run("m0", 0.1, extra={"fit/tuning": "transferred"})], "transferred"),
        (complete(sampling="pop100[correction=rank]"), "biased"),
        (complete([0]), "luck of training and splitting is not measured"),
        (complete([0, 1]), "fewer than 3 replicates"),
        (complete() + complete([3, 4, 5], split="ro_rs"), "split=ro_rs against split=to_rs"),
        (complete() + complete(split="ro_rs", filter="none"), "one axis alone"),
    ],
)
def test_each_weakness_gets_its_own_warning(records, warning):
    (found,) = analyse(records).warnings
    assert warning in found


def test_an_untuned_model_is_named_only_where_it_meets_tuned_ones():
    def fitted(model, tuning, params, seconds=1.0, **labels):
        fit = {"tuning": tuning, "params": params, "seconds": seconds}
        return run(model, 0.1, extra={"fit": fit}, **labels)

    records = [
        fitted("ease", "tuned", {"reg": 5}),
        fitted("fism", "default", {"lr": 0.1}),
        fitted("pop", "default", {}),
        fitted("outside", "default", {"path": "recs.tsv"}, seconds=0.0),
        fitted("nais", "default", {"lr": 0.1}, data="other"),
    ]
    (found,) = [warning for warning in analyse(records).warnings if "untuned" in warning]
    assert found.startswith("In 1 run, of fism, the fit was untuned, beside tuned rivals.")


def test_a_variant_that_is_named_untuned_gets_no_warning_for_it():
    def fitted(tuning, reg, tuned):
        fit = {"tuning": tuning, "params": {"reg": reg}, "seconds": 1.0}
        defaults = {} if tuned else {"reg": reg}
        return run("ease", 0.1, extra={"fit": fit, "defaults": defaults, "tuned": tuned})

    analysis = analyse([fitted("tuned", 5, {"reg": 5}), fitted("default", 250, {})])
    assert analysis.grid.models == ["ease", "ease[tuned=false]"]
    assert not [warning for warning in analysis.warnings if "untuned" in warning]
