"""Every run names its device. The cards are mocks, which say what torch and nvidia-smi document."""

import os

import pytest
import torch

from recbench import experiment
from recbench.devices import nvidia_smi
from recbench.errors import RecbenchError
from recbench.models.kernels.memory import require_memory
from recbench.training.runtime import pick_device

TOO_OLD = (
    "The NVIDIA driver on your system is too old (found version 12040). Please update your GPU "
    "driver by downloading and installing a new version."
)
NO_CODE = "CUDA error: no kernel image is available for execution on the device"
FAULTS = {
    "old driver": r"CUDA 13\.0.* Tesla V100 \(driver 550\.54\).* too old .* Update the driver",
    "CPU build": r"not built for the Tesla V100 .* Install a CUDA build",
    "old card": r"no code for the Tesla V100, whose compute capability is 7\.0\. Install",
}


def raising(message):
    def fail(*arguments, **options):
        raise RuntimeError(message)

    return fail


@pytest.fixture
def card(tmp_path, monkeypatch):
    """Gives the machine a card with one of the FAULTS."""

    def plug_in(fault):
        (tmp_path / "nvidia-smi").write_text("#!/bin/sh\necho 'Tesla V100, 550.54'")
        (tmp_path / "nvidia-smi").chmod(0o755)
        monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)
        for name in ("CUDA_VISIBLE_DEVICES", "SLURM_JOB_GPUS", "SLURM_STEP_GPUS"):
            monkeypatch.delenv(name, raising=False)
        monkeypatch.setattr("recbench.devices.nvidia_smi", nvidia_smi.__wrapped__)
        monkeypatch.setattr(torch.version, "cuda", None if fault == "CPU build" else "13.0")
        monkeypatch.setattr(torch.cuda, "is_available", lambda: fault == "old card")
        monkeypatch.setattr(torch.cuda, "init", raising(TOO_OLD))
        if fault == "old card":
            monkeypatch.setattr(torch.cuda, "get_device_name", lambda index: "Tesla V100")
            monkeypatch.setattr(torch.cuda, "get_device_capability", lambda index: (7, 0))
            monkeypatch.setattr(torch, "ones", raising(NO_CODE))

    return plug_in


@pytest.mark.parametrize("command", ["model=pop", "-m model=pop,ease"])
def test_a_run_names_its_device_once(lab, command):
    status, output = lab.run(f"{command} trainer.accelerator=cpu")
    assert (status, output.count("Device: CPU.\n"), "GPU" in output) == (0, 1, False)


@pytest.mark.parametrize("command", ["model=pop", "-m model=pop,ease"])
def test_a_run_that_cannot_use_the_card_says_so_once(lab, no_workers, card, command):
    card("old driver")
    status, output = lab.run(command)
    assert (status, output.count("Warning: the GPU is not used.")) == (0, 1)
    assert "Tesla V100" in output


@pytest.mark.parametrize("fault", FAULTS)
def test_a_card_that_cannot_be_used_is_named_with_the_fix(card, monkeypatch, fault):
    card(fault)
    with pytest.warns(UserWarning, match=FAULTS[fault]):
        assert pick_device("auto").type == "cpu"
    with pytest.raises(RecbenchError, match=FAULTS[fault]):
        pick_device("gpu")
    monkeypatch.setenv("SLURM_JOB_GPUS", "0")
    with pytest.raises(RecbenchError, match=f"Slurm job holds a GPU.*{FAULTS[fault]}"):
        pick_device("auto")


@pytest.mark.filterwarnings("error")
def test_a_card_that_the_user_turned_down_is_no_fault(card, monkeypatch):
    card("old driver")
    monkeypatch.setenv("SLURM_JOB_GPUS", "0")
    assert pick_device("cpu").type == "cpu"
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    assert pick_device("auto").type == "cpu"


@pytest.fixture
def small_card(monkeypatch):
    """A whole card with 1 GiB free. Its tensors are made on the CPU, since there is no other."""
    real = experiment._fit_and_rank

    def run(job, split, wandb_run):
        if job.trainer.accelerator != "cpu":
            require_memory(2**31, torch.device("cuda", 0), job.model.name, "Use another model.")
        return real(job, split, wandb_run)

    monkeypatch.setattr(experiment, "_fit_and_rank", run)
    monkeypatch.setattr("recbench.training.runtime.has_usable_gpu", lambda: True)
    monkeypatch.setattr(torch.cuda, "mem_get_info", lambda device: (2**30, 2**30))
    monkeypatch.setattr(torch.cuda, "memory_reserved", lambda device: 0)
    monkeypatch.setattr(torch.cuda, "memory_allocated", lambda device: 0)
    monkeypatch.setattr(torch.cuda, "get_per_process_memory_fraction", lambda device: 1.0)


def test_a_closed_form_that_is_too_large_for_the_card_is_solved_on_the_host(lab, small_card):
    status, output = lab.run("model=ease hydra.run.dir=out/ease")
    assert (status, "solved on the CPU" in " ".join(output.split())) == (0, True)
    on_cpu = lab.undisturbed("model=ease trainer.accelerator=cpu")
    assert lab.results("out")["ease"]["metrics"] == on_cpu


@pytest.mark.parametrize("line", ["model=bprmf", "model=ease trainer.accelerator=gpu"])
def test_training_and_a_fit_that_insists_stay_on_the_card(lab, small_card, line):
    status, output = lab.run(line)
    assert (status, "Too little memory" in output) == (1, True)
