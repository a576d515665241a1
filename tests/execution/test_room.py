"""What a sweep makes of the machine's memory. The cards are mocks."""

import pytest

from recbench.config.plan import make_plan
from recbench.execution import hardware, room
from recbench.models.formulas import Sizes

GIB = 2**30
ML100K, YELP = Sizes(943, 1203, 66_000), Sizes(90_000, 50_000, 2_000_000)


@pytest.fixture
def machine(monkeypatch):
    def have(card=80, cores=16, host=128, mode="Default"):
        monkeypatch.setattr(hardware, "free_gpu_bytes", lambda: card * GIB)
        monkeypatch.setattr(room, "cpu_count", lambda: cores)
        monkeypatch.setattr(room, "free_host_bytes", lambda: host * GIB)
        monkeypatch.setattr(room, "nvidia_smi", lambda *_: mode)

    return have


@pytest.mark.parametrize(
    ("keys", "sizes", "has", "workers"),
    [
        ("model=bprmf,ease,itemknn", ML100K, {}, 8),
        ("model=bprmf,itemknn", YELP, {}, 4),
        ("model=bprmf,ease", YELP, {}, 1),
        ("model=bprmf search=grid model.space.dim=[16,2048]", YELP, {}, 3),
        ("model=bprmf", Sizes(6000, 4000, 20_000_000), {}, 1),
        ("model=bprmf", ML100K, {"card": 11}, 5),
        ("model=bprmf", ML100K, {"card": 0}, 1),
        ("model=bprmf", ML100K, {"cores": 3}, 3),
        ("model=bprmf", ML100K, {"host": 5}, 2),
        ("model=bprmf", ML100K, {"mode": "Exclusive_Process"}, 1),
    ],
)
def test_the_workers_on_a_card_follow_the_largest_fit(keys, sizes, has, workers, machine):
    machine(**has)
    fits = [(job, sizes) for job in make_plan(keys.split(), multirun=True).jobs]
    assert room.workers_per_gpu(fits, gpus=1) == workers


def test_the_launcher_starts_as_many_as_the_sweep_has_chosen(lab, machine, monkeypatch):
    def run_here(jobs, places):
        started.append(places)
        return [job() for job in jobs]

    started = []
    machine(cores=4)
    monkeypatch.setattr(hardware, "usable_gpus", lambda: ("0", "1"))
    monkeypatch.setattr("recbench.execution.workers.run_in_workers", run_here)
    status, output = lab.run("model=pop seed=0,1,2,3,4 hydra/launcher=parallel")
    assert (status, "on 4 workers" in output) == (0, True)
    assert [(places.count, places.gpus) for places in started] == [(4, ("0", "1"))]


def test_a_model_that_cannot_fit_is_refused_before_the_others_start(lab, no_workers, monkeypatch):
    monkeypatch.setattr(room, "host_bytes", lambda: 100_000)
    status, output = lab.run("-m model=pop,bprmf trainer.accelerator=cpu hydra.sweep.dir=out")
    assert status == 1
    assert output.index("bprmf: failed") < output.index("Device: CPU")
    assert "is all that this machine has. Lower model.dim to" in " ".join(output.split())
    statuses = {name: result["status"] for name, result in lab.results("out").items()}
    assert statuses == {"pop": "ok", "bprmf": "failed"}


def test_a_search_is_not_refused_for_a_default_that_it_need_not_try(lab, no_workers, monkeypatch):
    monkeypatch.setattr(room, "host_bytes", lambda: 50_000)
    assert lab.run("-m model=ials search=grid search.trials=1 model.space.dim=[2,4]")[0] == 0
