"""What the released commands did, they still do. Only public commands and files are used here.

behaviour.json holds what release 3ee2aeb gave for SWEEP on the synthetic demo data. Like the
stored samples, it is never regenerated. Defaults have changed since, so the sweep takes the keys
that CHANGELOG.md says give the earlier scores.
"""

import csv
import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

RELEASED = json.loads(Path(__file__).with_name("behaviour.json").read_text())
ROOT = Path(__file__).parents[2]
MODELS = "pop,itemknn,rp3beta,ease,ials,bprmf,svdpp,fism,lightgcn,cdae,multivae,enmf,cml"
SWEEP = "-m sampling=full,uni100 trainer.max_epochs=3 logger=none"
AS_RELEASED = "search=none refit=false trainer.valid_every=1"


def released_models(folder):
    """Write a config for each of MODELS with its row of the changelog. Returns their names."""
    shutil.copytree(ROOT / "examples" / "plugin", folder)
    changelog = (ROOT / "CHANGELOG.md").read_text(encoding="utf-8")
    rows = dict(re.findall(r"^\| `(\w+)` \| `(model\..*)` \|$", changelog, re.MULTILINE))
    for name in MODELS.split(","):
        keys = re.findall(r"model\.(\w+)=(\S+)", rows.get(name, ""))
        lines = [f"defaults: [{name}, _self_]", f"name: {name}", *map(": ".join, keys)]
        (folder / "model" / f"released_{name}.yaml").write_text("\n".join(lines))
    return ",".join(f"released_{name}" for name in MODELS.split(","))


def command(folder, line, module="recbench", *more):
    return subprocess.run(
        [sys.executable, "-m", module, *line.split(), *more],
        cwd=folder,
        env=os.environ | {"RECBENCH_CACHE_DIR": str(folder / "cache"), "CUDA_VISIBLE_DEVICES": ""},
        capture_output=True,
        text=True,
        stdin=subprocess.DEVNULL,
    )


def observed(sweep):
    """The scores, the keys of result.json and the columns of each CSV file."""
    results = [json.loads(path.read_text()) for path in sweep.glob("*/result.json")]
    scores = {
        f"{result['model']} {result['protocol']['sampling']['label']}": [
            result["fit"]["valid"],
            *(result["metrics"][name] for name in ("ndcg@10", "recall@10", "gauc")),
        ]
        for result in results
    }
    (trained, *_) = sorted(sweep.glob("bprmf-*"))
    result = json.loads((trained / "result.json").read_text())
    names = {"result.json": list(result)}
    names |= {key: list(result[key]) for key in ("protocol", "counts", "fit", "provenance")}
    for path in [trained / "history.csv", *sorted(sweep.glob("consistency/*.csv"))]:
        names[path.name] = next(csv.reader(path.read_text().splitlines()))
    names["run folder"] = sorted(path.name for path in trained.iterdir())
    names["counts"] = sorted(set(names["counts"]) - {"drawn_share"})
    return {"scores": dict(sorted(scores.items())), "names": names}


def test_a_sweep_gives_the_released_scores_under_the_released_names(tmp_path):
    line = f"{SWEEP} {AS_RELEASED} model={released_models(tmp_path / 'mine')} hydra.sweep.dir=out"
    done = command(tmp_path, line, "recbench", "-cd", "mine")
    assert done.returncode == 0, done.stderr
    found = observed(tmp_path / "out")
    assert found["scores"].keys() == RELEASED["scores"].keys()
    for cell, scores in RELEASED["scores"].items():
        # Another kind of CPU rounds otherwise, which may swap two items in one user's list.
        assert found["scores"][cell] == pytest.approx(scores, abs=1e-3), cell
    for place, names in RELEASED["names"].items():
        assert set(names) <= set(found["names"][place]), place
    assert (tmp_path / "out/consistency/report.html").stat().st_size


@pytest.mark.parametrize(
    ("line", "status", "words"),
    [
        ("--help", 0, "lightgcn"),
        ("model=ease model.reg=5 --cfg job -p model.reg", 0, "5"),
        ("model.lrr=1", 1, "model.lr"),
        ("+model.lrr=1", 1, "model.lr"),
        ("model=ease,pop", 1, "-m"),
        ("model=ease -m seed=0,1 data=file data.path=été(1).csv", 1, "été(1).csv"),
    ],
)
def test_exit_statuses_and_what_the_message_names(line, status, words, tmp_path):
    done = command(tmp_path, line)
    assert (done.returncode, words in done.stdout + done.stderr) == (status, True)
    assert "Traceback" not in done.stderr


def test_a_sweep_goes_on_past_a_failed_job_and_exits_with_1(tmp_path):
    done = command(tmp_path, "-m model=pop filter.min_user=1000,5 logger=none hydra.sweep.dir=out")
    statuses = [json.loads(p.read_text())["status"] for p in tmp_path.glob("out/*/result.json")]
    assert (done.returncode, sorted(statuses)) == (1, ["failed", "ok"])
