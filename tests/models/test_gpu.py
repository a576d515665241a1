"""The GPU against the CPU."""

import pytest
import torch
from torch.utils._pytree import tree_map_only

from tests.models import cases

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU")
CLOSE = {"rtol": 1e-3, "atol": 1e-4, "check_device": False}


def counting(high, size, device):
    return torch.arange(size[0], device=device) % high


@pytest.mark.parametrize("name", cases.GRADIENT)
def test_a_step_and_the_scores_match_the_cpu(name):
    changes = {"dropout": 0.0} if "dropout" in cases.read_config(name) else {}
    cpu, gpu = (cases.unfitted(cases.small(name, **changes), cases.ragged()) for _ in range(2))
    gpu.cuda()
    torch.testing.assert_close(cases.scores(gpu), cases.scores(cpu), **CLOSE)
    batch = next(cpu.batches())
    on_gpu = tree_map_only(torch.Tensor, torch.Tensor.cuda, batch)
    with pytest.MonkeyPatch.context() as patch:
        # Devices draw different random numbers.
        patch.setattr(torch, "randn_like", torch.ones_like)
        patch.setattr(torch, "rand_like", torch.ones_like)
        patch.setattr(torch, "randint", counting)
        cpu.training_step(batch, 0).backward()
        torch.cuda.set_sync_debug_mode("error")
        try:
            gpu.training_step(on_gpu, 0).backward()
        finally:
            torch.cuda.set_sync_debug_mode("default")
    gradients = [[weights.grad for weights in model.parameters()] for model in (gpu, cpu)]
    torch.testing.assert_close(*gradients, **CLOSE)


@pytest.mark.parametrize("name", ["pop", "itemknn", "rp3beta", "ease", "gfcf"])
def test_closed_forms_match_the_cpu(name):
    gpu, cpu = (
        cases.fitted(cases.settings(name), cases.ragged(), accelerator=accelerator).model
        for accelerator in ("auto", "cpu")
    )
    assert gpu.device.type == "cuda"
    torch.testing.assert_close(cases.scores(gpu), cases.scores(cpu), **CLOSE)


@pytest.mark.parametrize("name", [*cases.GRADIENT, "ials"])
def test_a_whole_fit_stays_on_the_gpu_and_learns_as_on_the_cpu(name):
    model = cases.small(name, **({"lr": 0.03, "batch_size": 16} if name != "ials" else {}))
    gpu, cpu = (
        cases.fitted(model, cases.two_tastes(), max_epochs=20, accelerator=accelerator)
        for accelerator in ("auto", "cpu")
    )
    assert cases.scores(gpu.model).is_cuda
    assert gpu.record.valid == pytest.approx(cpu.record.valid, abs=0.12)


@pytest.mark.parametrize("precision", ["bf16-mixed", "16-mixed"])
@pytest.mark.parametrize("name", ["lightgcn", "ncf", "sasrec"])
def test_mixed_precision_learns_as_full_precision_does(name, precision):
    model = cases.small(name, lr=0.03)
    mixed, full = (
        cases.fitted(model, cases.two_tastes(), max_epochs=10, accelerator="gpu", precision=one)
        for one in (precision, "32-true")
    )
    assert mixed.record.valid == pytest.approx(full.record.valid, abs=0.12)
