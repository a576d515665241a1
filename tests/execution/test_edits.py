"""Files that change between two commands, or during one."""

import json
import shutil
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import recbench
from recbench.commands import tuned
from recbench.execution import splits
from recbench.models.pop import Pop
from recbench.training import sources
from tests.execution.lab import synthetic_log, wait_for

PLUG_IN = """
from pathlib import Path

from recbench.models.pop import Pop


class Signed(Pop):
    def __init__(self, train, *, weights, draw, log=None):
        super().__init__(train)
        self.weights, self.log = weights, log

    def solve(self):
        super().solve()
        path = Path(self.weights[0] if isinstance(self.weights, list) else self.weights)
        path = path if path.exists() else Path(__file__).parent / path
        self.counts *= float((path / "w.txt" if path.is_dir() else path).read_text())
        if self.log:
            with open(self.log, "a") as log:
                print("fitted", file=log)
"""


@pytest.fixture
def fit(lab, monkeypatch):
    """Run the plug-in as a new command would, into the folder runs/<split>."""
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    Path("conf/signed.py").write_text(PLUG_IN)
    Path("conf/model/signed.yaml").write_text(
        "_target_: signed.Signed\nweights: w.txt\ndraw: ${seed}\nlog: null\n"
    )

    def run(split="to_rs", line="", model="signed"):
        folder = f"runs/{split}" if model == "signed" else f"runs/{model}-{split}"
        status, output = lab.run(f"model={model} split={split} hydra.run.dir={folder} {line}")
        for name in ("signed", "signs"):
            sys.modules.pop(name, None)
        assert status == 0, output
        return json.loads(Path(folder, "result.json").read_text())

    return run


def edit(name, old, new):
    Path(name).write_text(Path(name).read_text().replace(old, new))


def models():
    return sorted(recbench.load_runs("runs")["model"])


def test_an_edited_yaml_file_gives_variants_but_a_reference_to_the_seed_does_not(fit):
    Path("w.txt").write_text("1")
    Path("v.txt").write_text("1")
    fit("ro_rs")
    fit("to_rs", "seed=1")
    assert models() == ["signed", "signed"]
    edit("conf/model/signed.yaml", "w.txt", "v.txt")
    fit("to_rs")
    assert models() == ["signed[weights=v.txt]", "signed[weights=w.txt]"]


@pytest.mark.parametrize("file", ["signed", "signs"])
def test_edited_code_gives_variants(fit, file):
    Path("w.txt").write_text("1")
    Path("conf/signs.py").write_text("# *= float")
    edit("conf/signed.py", "super().solve()", "super().solve(), __import__('sig' + 'ns')")
    fit("ro_rs")
    edit(f"conf/{file}.py", "*= float", "*= -float")
    fit("to_rs")
    with pytest.warns(UserWarning, match="signed was run with 2 versions of its code"):
        assert len({name for name in models() if name.startswith("signed[source=")}) == 2


def test_a_file_that_only_the_code_opens_gives_variants_of_cached_fits_too(fit):
    edit("conf/model/signed.yaml", "w.txt", "w")
    edit("conf/signed.py", "else self.weights)", "else self.weights + '.txt')")
    for weight, split in (("1", "ro_rs"), ("-1", "to_rs")):
        Path("w.txt").write_text(weight)
        assert [fit(split)["fit"]["cached"] for _ in range(2)] == [False, True]
    assert len({name for name in models() if name.startswith("signed[w.txt=")}) == 2


@pytest.mark.filterwarnings("error:.*code")
def test_an_upgrade_gives_new_fits_but_no_new_model(fit, monkeypatch):
    def upgraded(path, original=Path.read_bytes):
        return original(path) + b"# new" * path.is_relative_to(Path(recbench.__file__).parent)

    def both(split):
        for function in vars(sources).values():  # as in a new process
            getattr(function, "cache_clear", dict)()
        return fit(split), fit(split, model="pop")

    Path("w.txt").write_text("1")
    both("ro_rs"), both("to_rs")
    with monkeypatch.context() as patch:
        patch.setattr(Path, "read_bytes", upgraded)
        assert [result["fit"]["cached"] for result in both("to_rs")] == [False, False]
    assert models() == ["pop", "pop", "signed", "signed"]
    monkeypatch.setattr(Pop, "revision", 2)
    both("to_rs")
    assert models() == [f"{name}[revision={n}]" for name in ("pop", "signed") for n in (1, 2)]


def test_an_edited_tuned_file_gives_variants(lab):
    search = "model=itemknn search=grid model.space.k=[200] search.trials=1"
    assert lab.run(f"{search} hydra.run.dir=s")[0] == 0
    assert tuned.main(["s"]) == 0
    for seed in range(4):
        if seed == 2:
            edit(next(Path("tuned").rglob("itemknn.yaml")), " k: 200", " k: 1")
        assert lab.run(f"model=itemknn seed={seed} hydra.run.dir=runs/{seed}")[0] == 0
    assert models() == ["itemknn[k=1]"] * 2 + ["itemknn[k=200]"] * 2


def test_two_contents_of_an_outside_models_file_are_variants(lab):
    log = synthetic_log()
    for seed in range(3):
        lists = log[["user"]].drop_duplicates().merge(log[["item"]].drop_duplicates(), how="cross")
        lists[:: 1 if seed < 2 else -1].to_csv("lists.csv", index=False)
        line = f"model=external model.path=lists.csv split=to_rs seed={seed}"
        status, output = lab.run(f"{line} hydra.run.dir=runs/{seed}")
        assert status == 0, output
    assert sorted(Counter(models()).values()) == [1, 2]


@pytest.mark.parametrize(
    ("file", "value"),
    [("w.txt", "w.txt"), ("w.txt", "[w.txt]"), ("conf/w.txt", "w.txt"), ("in/w.txt", "in")],
)
def test_editing_a_file_that_a_parameter_names_gives_a_new_fit_and_a_variant(fit, file, value):
    edit("conf/model/signed.yaml", "w.txt", value)
    Path("in").mkdir()
    Path(file).write_text("1")
    before = fit()
    assert fit()["fit"]["cached"]
    shutil.copytree("runs/to_rs", "runs/before")
    Path(file).write_text("-1")
    after = fit()
    assert not after["fit"]["cached"]
    assert after["metrics"]["auc"] == pytest.approx(1 - before["metrics"]["auc"])
    assert [name.partition("=")[0] for name in models()] == [f"signed[{value.strip('[]')}"] * 2


def test_a_file_that_the_fit_changes_is_not_cached_and_names_no_variant(fit):
    Path("w.txt").write_text("1")
    for split in ("ro_rs", "to_rs"):
        assert "changed during the fit" in "".join(fit(split, "model.log=log.txt")["notes"])
    assert not list(Path().rglob("*.pt"))
    assert models() == ["signed", "signed"]


def fingerprints(folder):
    results = [json.loads(path.read_text()) for path in Path(folder).rglob("result.json")]
    return [result["provenance"]["data_fingerprint"] for result in results]


@pytest.mark.parametrize(
    "line", ["cache=true", "cache=false hydra/launcher=parallel hydra.launcher.n_jobs=2"]
)
def test_every_job_uses_the_data_that_the_sweep_began_with(lab, line):
    assert lab.run("model=pop cache=false hydra.run.dir=before")[0] == 0
    Path("hold").touch()

    def replace_the_data():
        wait_for(Path("holding").exists)
        synthetic_log(users=50).to_csv("log.csv", index=False)
        shutil.rmtree("multirun/.cache/data", ignore_errors=True)
        Path("hold").unlink()

    with ThreadPoolExecutor() as beside:
        replaced = beside.submit(replace_the_data)
        status, output = lab.run(f"-m split=ro_rs,to_rs model=held,pop hydra.sweep.dir=out {line}")
    replaced.result()
    assert status == 0, output
    assert fingerprints("out") == fingerprints("before") * 4
    assert Path("out/consistency/report.html").exists()
    assert not list(Path("out").glob(".*"))


def test_data_replaced_between_two_splits_is_not_read_again(lab, monkeypatch):
    def replace_the_data(job, split):
        synthetic_log(users=50).to_csv("log.csv", index=False)

    assert lab.run("model=pop cache=false hydra.run.dir=before")[0] == 0
    monkeypatch.setattr(splits, "describe_split", replace_the_data)
    status, output = lab.run("-m split=ro_rs,to_rs model=pop hydra.sweep.dir=out")
    assert status == 0, output
    assert fingerprints("out") == fingerprints("before") * 2
