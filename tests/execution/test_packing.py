"""Several workers on one GPU. Without one, a plug-in plays a card that runs out of memory."""

from collections import Counter
from pathlib import Path

import torch

PACKED = "hydra/launcher=parallel hydra.launcher.workers_per_gpu=2 hydra.sweep.dir=out"


def test_a_fit_too_large_for_its_share_runs_alone_before_it_counts_as_failed(lab, monkeypatch):
    if not torch.cuda.is_available():
        monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "0")
        monkeypatch.setattr("recbench.execution.hardware.torch_has_cuda", lambda: True)
    Path("conf/model/hungry.yaml").write_text("_target_: lab_models.Hungry\nshare: 0")
    status, output = lab.run(f"model=hungry model.share=0.1,0.6,1.5 sampling=full,uni100 {PACKED}")

    assert status == 1
    assert "6 jobs from 3 fits on 2 workers" in output
    assert output.count("ran out of memory beside other workers") == 2
    assert "2 jobs failed: Too little memory" in output
    statuses = {share: result["status"] for share, result in lab.results("out").items()}
    assert statuses == {0.1: "ok", 0.6: "ok", 1.5: "failed"}
    tries = Counter(Path("tries").read_text().split())
    assert tries == {"0.1/2": 1, "0.6/2": 1, "0.6/1": 1, "1.5/2": 1, "1.5/1": 2}


def test_two_ways_to_count_the_workers_are_refused(lab):
    status, output = lab.run(f"{PACKED} hydra.launcher.n_jobs=3")
    assert (status, "Leave one out" in output) == (1, True)
