"""Folders, tasks, and the sharing of a machine."""

from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

import pytest
import torch

from recbench.config.hydra_main import claimed_folder
from recbench.config.plan import make_plan
from recbench.execution import hardware
from recbench.execution.checks import skip_impossible
from recbench.execution.hardware import Places, count_workers, usable_gpus
from recbench.execution.splits import SavedSplit
from recbench.execution.tasks import count_fits, group_by_fit, lay_out, slowest_first
from recbench.models.formulas import Sizes


def cells(line):
    return lay_out(make_plan(line.split(), True).jobs, Path("sweep"))


def tasks(line):
    def split(job):
        return SavedSplit(Path(), repr((job.filter, job.split)), "", True, Sizes(1, 1, 1))

    return group_by_fit([(job, split(job)) for job in cells(line)])


def test_a_seed_of_the_grid_is_1296_jobs_from_144_fits_or_searches():
    grid = tasks("study=grid seed=0")
    assert count_fits(grid) == (12, 132)
    assert {len(task.jobs) for task in grid} == {9}
    assert len({cell.folder for task in grid for cell in task.jobs}) == 1296
    assert slowest_first(grid)[0].jobs[0].model.name == "nais"


def test_without_the_cache_each_job_is_a_fit_or_a_search():
    assert count_fits(tasks("model=pop,ease sampling=full,uni100 cache=false")) == (2, 2)


def test_one_models_searches_share_a_task_since_their_trials_overlap():
    found = tasks("model=pop,bprmf search=none,grid,sequential")
    assert [len(task.jobs) for task in found] == [3, 3]
    assert count_fits(found) == (2, 2)


def test_a_folder_depends_on_the_resolved_job_alone():
    (alone,) = cells("model=ease seed=1 search=race logger=none cache=false")
    assert alone.folder == cells("seed=0,1 model=pop,ease filter=core5")[-1].folder
    assert alone.folder != cells("model=ease seed=1 search=race cutoffs=[5]")[0].folder


@pytest.mark.parametrize("name", ["../../up", ".hidden", "a/b", "é" * 300, "x" * 300])
def test_any_model_name_gives_one_visible_folder_inside_the_sweep(name):
    (cell,) = cells(f"model.name={name}")
    assert cell.folder.parent == Path("sweep")
    assert not cell.folder.name.startswith(".")
    assert len(cell.folder.name.encode()) < 100


def test_titles_show_what_varies():
    titles = [cell.title for cell in cells("model=ease model.reg=1,2 filter=none,core5 seed=3")]
    assert titles[:2] == ["ease filter=none model.reg=1", "ease core5 model.reg=1"]


def test_commands_started_in_one_second_get_their_own_folders(tmp_path):
    launch = replace(make_plan([]).launch, folder=tmp_path / "now")
    launches = [launch] * 3 + [replace(launch, folder_is_default=False)]
    with ExitStack() as stack:
        names = [stack.enter_context(claimed_folder(each)).name for each in launches]
        (tmp_path / "now_2/result.json").touch()
    assert names == ["now", "now_2", "now_3", "now"]
    assert [folder.name for folder in tmp_path.iterdir()] == ["now_2"]


def test_a_study_skips_the_temporal_splits_of_data_without_times():
    jobs, notes = skip_impossible(make_plan(["study=splitting", "data=lastfm,demo"]).jobs)
    assert {job.split.name for job in jobs if job.data.source == "lastfm"} == {"ro_rs", "ro_ls"}
    assert len(jobs) == 9 * (2 + 5) * 3
    assert [note.text for note in notes] == [
        "lastfm has no timestamps, so the sweep skips to_rs, to_ls, gt_rs."
    ]


def test_a_time_column_with_an_unusual_name_gets_its_key_named(tmp_path):
    (tmp_path / "orders.csv").write_text("Customer,SKU,Ordered at\nann,a1,2024-01-02\n")
    keys = ["study=quick", "data=file", f"data.path={tmp_path / 'orders.csv'}"]
    (note,) = skip_impossible(make_plan(keys).jobs)[1]
    assert "name it with data.columns.timestamp" in note.text
    assert not skip_impossible(make_plan([*keys, "data.columns.timestamp=Ordered at"]).jobs)[1]


@pytest.mark.parametrize(
    ("n_jobs", "n_tasks", "gpus", "workers"),
    [(-1, 99, 0, 8), (-2, 99, 0, 7), (-1, 3, 0, 3), (-1, 99, 2, 2), (5, 99, 2, 5), (-20, 9, 0, 1)],
)
def test_the_number_of_workers(n_jobs, n_tasks, gpus, workers):
    assert count_workers(n_jobs, n_tasks, cores=8, gpu_places=gpus) == workers


def test_cores_and_gpus_are_shared_out(monkeypatch):
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "4, 6")
    monkeypatch.setattr(hardware, "torch_has_cuda", lambda: True)
    shares = Places(3, 8, usable_gpus()).environments()
    assert [share["OMP_NUM_THREADS"] for share in shares] == ["3", "3", "2"]
    assert [share["CUDA_VISIBLE_DEVICES"] for share in shares] == ["4", "6", "4"]
    assert [share["RECBENCH_WORKERS_ON_GPU"] for share in shares] == ["2", "1", "2"]
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    assert [share["OMP_NUM_THREADS"] for share in Places(2, 8).environments()] == ["1", "1"]


@pytest.mark.parametrize(("has_cuda", "gpus"), [(True, ("MIG-a", "MIG-b", "GPU-1")), (False, ())])
def test_workers_follow_the_slices_and_cards_that_torch_can_use(
    has_cuda, gpus, tmp_path, monkeypatch
):
    program = tmp_path / "nvidia-smi"
    program.write_text(
        "#!/bin/sh\n"
        "echo 'GPU 0: NVIDIA A100-SXM4-40GB (UUID: GPU-0)'\n"
        "echo '  MIG 3g.20gb     Device  0: (UUID: MIG-a)'\n"
        "echo '  MIG 3g.20gb     Device  1: (UUID: MIG-b)'\n"
        "echo 'GPU 1: NVIDIA A100-SXM4-40GB (UUID: GPU-1)'\n"
    )
    program.chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    monkeypatch.setattr(hardware, "torch_has_cuda", lambda: has_cuda)
    monkeypatch.setattr(hardware, "cpu_count", lambda: 8)
    assert hardware.local_places(-1, 1, 99, "auto") == Places(len(gpus) or 8, 8, gpus)


def test_torch_is_asked_whether_it_has_cuda():
    assert hardware.torch_has_cuda() == torch.cuda.is_available()
