import importlib
import io
import sys
import types
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import torch

from recbench.errors import DivergedError
from recbench.plugins import inputs
from recbench.training import cache, sources
from recbench.training.cache import Fitter, PrunedError
from recbench.training.fit_data import FitData
from recbench.training.loading import model_class
from tests.models import cases

SPLIT = cases.two_tastes()
MODEL = cases.small("bprmf")


def fitter(folder, split=SPLIT, seed=0, **stopping):
    cache._latest.clear()  # as in a new process
    return Fitter(FitData.of(split), cases.trainer(**stopping), seed, folder)


def run(folder, model=MODEL):
    return fitter(folder)(model, lambda _: None)


def test_a_fit_is_read_back_whole(tmp_path):
    first, second = run(tmp_path), run(tmp_path)
    assert (first.cached, second.cached) == (False, True)
    assert first.record == second.record
    assert torch.equal(cases.scores(first.model), cases.scores(second.model))


def test_the_key_follows_what_a_fit_depends_on_and_nothing_else():
    fewer = cases.part([(0, 0)])
    keys = [
        fitter(None).key(MODEL),
        fitter(None).key(cases.small("bprmf", lr=0.5)),
        fitter(None).key(cases.small("bprmf", loss="bce")),
        fitter(None, seed=1).key(MODEL),
        fitter(None, max_epochs=4).key(MODEL),
        fitter(None, patience=4).key(MODEL),
        fitter(None, valid_every=2).key(MODEL),
        fitter(None, valid_users=4).key(MODEL),
        fitter(None, replace(SPLIT, train=fewer)).key(MODEL),
        fitter(None, replace(SPLIT, valid=fewer)).key(MODEL),
        fitter(None, replace(SPLIT, item_ids=SPLIT.item_ids[::-1])).key(MODEL),
    ]
    assert len(set(keys)) == len(keys)
    renamed = MODEL.model_copy(update={"name": "mine"})
    assert fitter(None, replace(SPLIT, test=fewer), checkpoint_seconds=1).key(renamed) == keys[0]


@pytest.mark.parametrize("damage", ["emptied", "cut", "one weight"])
def test_a_damaged_entry_is_fitted_again(damage, tmp_path):
    first = run(tmp_path)
    (entry,) = tmp_path.glob("fits/*.pt")
    content, weight = entry.read_bytes(), first.model.p.weight[3].detach().numpy().tobytes()
    damaged = {
        "emptied": b"",
        "cut": content[:-200],
        "one weight": content.replace(weight, weight[::-1]),
    }
    entry.write_bytes(damaged[damage])
    again = run(tmp_path)
    assert not again.cached
    assert torch.equal(cases.scores(again.model), cases.scores(first.model))
    assert run(tmp_path).cached


def test_a_cache_that_cannot_be_written_costs_no_fit(tmp_path):
    (tmp_path / "file").touch()
    fits = fitter(tmp_path / "file")
    assert fits(MODEL, lambda _: None).record.epochs == 3
    assert "could not be cached" in "".join(map(str, fits.warnings))


def test_divergence_is_remembered(tmp_path):
    for expected_fits in (1, 0):
        fits = fitter(tmp_path)
        with pytest.raises(DivergedError):
            fits(cases.small("enmf", lr=1e30), lambda _: None)
        assert fits.fits == expected_fits


PLUG_IN = """
from recbench.models import ClosedFormModel

class Mine(ClosedFormModel):
    def solve(self):
        from scaling import SCALE
        self.counts = (SCALE * self.interactions.item_counts){kept_as}

    def score(self, users):
        import torch
        return torch.as_tensor(self.counts).float().expand(len(users), -1)
"""


@pytest.fixture
def plug_in(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)

    def forget():
        for name in ("mine", "scaling"):
            sys.modules.pop(name, None)

    def write(scale=1, kept_as=""):
        forget()
        (tmp_path / "scaling.py").write_text(f"SCALE = {scale}")
        (tmp_path / "mine.py").write_text(PLUG_IN.format(kept_as=kept_as))
        return cases.settings("pop").model_copy(update={"target": "mine.Mine"})

    yield write
    forget()


def test_editing_a_model_or_what_it_imports_refits(plug_in, tmp_path):
    edits = [{}, {}, {"scale": 2}, {"kept_as": ".sqrt()"}, {}]
    assert [run(tmp_path, plug_in(**edit)).cached for edit in edits] == [0, 1, 0, 0, 1]


def test_a_model_that_would_not_survive_saving_is_never_served_broken(plug_in, tmp_path):
    for _ in range(2):
        fits = fitter(tmp_path)
        assert not fits(plug_in(kept_as=".numpy()"), lambda _: None).cached
        assert "was not cached" in "".join(map(str, fits.warnings))


def test_code_edited_after_its_import_is_cached_for_no_other_process(plug_in, tmp_path):
    model = plug_in()
    model_class(model)
    (tmp_path / "mine.py").write_text(PLUG_IN.format(kept_as=".neg()"))
    fits = fitter(tmp_path)
    before = fits(model, lambda _: None)
    assert "edited" in "".join(map(str, fits.warnings))
    after = run(tmp_path, plug_in(kept_as=".neg()"))
    assert torch.equal(cases.scores(after.model), -cases.scores(before.model))


def test_a_class_redefined_in_a_notebook_is_fitted_again(monkeypatch, tmp_path):
    notebook = types.ModuleType("notebook")
    monkeypatch.setitem(sys.modules, "notebook", notebook)
    model = cases.settings("pop").model_copy(update={"target": "notebook.Mine"})
    scores = []
    for scale in (1, -1):
        cell = PLUG_IN.format(kept_as="").replace("from scaling import SCALE", f"SCALE = {scale}")
        exec(cell, vars(notebook))
        scores.append(cases.scores(run(tmp_path, model).model))
    assert torch.equal(scores[0], -scores[1])


def test_a_model_depends_on_its_bases_and_layers_but_not_on_other_models(monkeypatch):
    read, original = set(), Path.read_bytes
    monkeypatch.setattr(Path, "read_bytes", lambda path: read.add(path.stem) or original(path))
    sources.recbench_digest.__wrapped__(model_class(cases.settings("lightgcn")))
    assert {"lightgcn", "graph", "pairwise", "sparse", "epochs", "validation"} <= read
    assert not {"ngcf", "bprmf"} & read


def test_a_built_in_model_is_not_watched(tmp_path, monkeypatch):
    monkeypatch.setattr(inputs, "_add_hook", lambda: 1 / 0)
    assert [run(tmp_path).cached, run(tmp_path).cached] == [False, True]
    assert not list(tmp_path.glob("fits/*.inputs"))


SCALED = """
import functools, importlib, tempfile
from pathlib import Path

import hydra, pyarrow.parquet as pq
from recbench.models import ClosedFormModel

HERE = Path(__file__).parent
read = lambda path: float(Path(path).read_text())
{top}

class Mine(ClosedFormModel):
    def __init__(self, train, *, given, trial):
        super().__init__(train)
        self.given = given

    def solve(self):
        self.counts = self.interactions.item_counts.float() * ({solve})

    def score(self, users):
        return self.counts.expand(len(users), -1) * ({score})
"""


class Project:
    """A user's folder. Its model scores each item by its count, times what the files say."""

    def __init__(self, folder):
        self.folder, self.cache = folder, folder.parent / "cache"

    def write(self, name, text):
        (path := self.folder / name).parent.mkdir(parents=True, exist_ok=True)
        if path.suffix == ".parquet":
            pq.write_table(pa.table({"w": [float(text)]}), path)
        else:
            path.write_text(f"W = {text}\nw = lambda: W" if path.suffix == ".py" else str(text))

    def model(self, top="", solve="1", score="1", given=None, module="own.net", trial=0):
        (path := self.folder / f"{module.replace('.', '/')}.py").parent.mkdir(exist_ok=True)
        path.write_text(SCALED.format(top=top, solve=solve, score=score))
        update = {"target": f"{module}.Mine", "params": {"given": given, "trial": trial}}
        return cases.settings("pop").model_copy(update=update)

    def restart(self):
        cache._latest.clear()
        importlib.invalidate_caches()
        for name in list(sys.modules):
            if name.partition(".")[0] in ("own", "other", "helper"):
                del sys.modules[name]

    def fitter(self, **stopping):
        return Fitter(FitData.of(SPLIT), cases.trainer(**stopping), 0, self.cache)

    def fit(self, model, restart=True):
        """Whether it was cached, and the factor in its scores."""
        if restart:
            self.restart()
        found = self.fitter()(model, lambda _: None)
        return found.cached, cases.scores(found.model)[0].sum().item() / len(SPLIT.train)


@pytest.fixture
def project(tmp_path, monkeypatch):
    (folder := tmp_path / "project").mkdir()
    monkeypatch.syspath_prepend(folder)
    monkeypatch.chdir(folder)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    yield (project := Project(folder))
    project.restart()


USES = {
    "a nested target": (
        "helper.py",
        {"solve": "self.given", "given": {"_target_": "helper.w"}},
    ),
    "the package": ("own/__init__.py", {"solve": "__import__('sys').modules['own'].W"}),
    "a relative import": ("own/part.py", {"top": "from . import part", "solve": "part.W"}),
    "an import by name": ("helper.py", {"solve": "importlib.import_module('hel' + 'per').W"}),
    "a file that only the code opens": ("w.txt", {"solve": "read('w.txt')"}),
    "a file read on import": ("own/w.txt", {"top": "W = read(HERE / 'w.txt')", "solve": "W"}),
    "a file read once": (
        "w.txt",
        {"top": "read = functools.cache(read)", "solve": "read('w.txt')"},
    ),
    "a file read in a thread": (
        "w.txt",
        {
            "top": "from concurrent.futures import ThreadPoolExecutor",
            "solve": "float(ThreadPoolExecutor().submit(Path('w.txt').read_text).result())",
        },
    ),
    "a file read in score": ("w.txt", {"score": "read('w.txt')"}),
    "a native read, two folders below a parameter": (
        "in/a/b/w.parquet",
        {"solve": "pq.read_table('in/a/b/w.parquet')['w'][0].as_py()", "given": "in"},
    ),
}


@pytest.mark.parametrize(("file", "code"), USES.values(), ids=USES)
@pytest.mark.parametrize("earlier", [None, "own.net", "other"])
def test_an_edit_gives_a_new_fit_and_no_edit_keeps_the_cached_one(project, file, code, earlier):
    """An `earlier` fit in the same process has already imported and read what it could."""
    project.write(file, 2)
    model = project.model(**code)
    if earlier == "other":
        (project.folder / "other.py").write_text("from own.net import Mine")
    if earlier:
        update = {"target": f"{earlier}.Mine", "params": model.params | {"trial": 1}}
        project.fit(model.model_copy(update=update))
    assert project.fit(model, restart=False) == (False, 2)
    project.write("unused.py", 1)
    assert project.fit(model) == (True, 2)
    project.write(file, 3)
    assert [project.fit(model), project.fit(model)] == [(False, 3), (True, 3)]


def test_a_module_that_another_model_imported_counts_only_if_this_one_uses_it(project):
    project.write("helper.py", 2)
    first = project.model(top="import helper", module="other")
    user, stranger = (
        project.model(solve="importlib.import_module('helper').W"),
        project.model(module="own.apart"),
    )
    for model in (first, user, stranger):
        project.fit(model, restart=False)
    project.write("helper.py", 3)
    assert [project.fit(user), project.fit(stranger)] == [(False, 3), (True, 1)]


@pytest.mark.parametrize(
    "optional",
    [
        "try: return read('extra.txt')\n  except OSError: return 1",
        "return read('extra.txt') if Path('extra.txt').exists() else 1",
        "return read('extra.txt') if __import__('os').path.isfile('extra.txt') else 1",
    ],
)
def test_a_new_file_counts_where_the_fit_listed_its_folder_or_looked_for_it(project, optional):
    model = project.model(
        f"def extra():\n  {optional}", "extra() * sum(map(read, Path('in').glob('*')))"
    )
    found = []
    for name in ("in/a", "in/b", "extra.txt", "unused.txt"):
        project.write(name, 2)
        found.append(project.fit(model))
    assert found == [(False, 2), (False, 4), (False, 8), (True, 8)]


def test_a_wrapper_of_open_in_the_users_code_is_entered_once(project, monkeypatch):
    calls, real = [], io.open

    def counting(file, *arguments, **options):
        calls.append(str(file))
        assert sum(name.endswith("w.txt") for name in calls) < 50
        return real(file, *arguments, **options)

    project.write("w.txt", 2)
    model = project.model(solve="read('w.txt')")
    monkeypatch.setattr(io, "open", counting)
    assert project.fit(model) == (False, 2)


def test_the_fit_in_memory_is_not_served_after_an_edit(project):
    model, found = project.model(solve="read('w.txt')"), []
    for weight in (2, 2, 3, 2):
        project.write("w.txt", weight)
        found.append(project.fit(model, restart=False))
    assert found == [(False, 2), (True, 2), (False, 3), (True, 2)]


def test_a_copy_of_a_project_has_its_own_files(project, tmp_path, monkeypatch):
    found = []
    for name, weight in (("a", 2), ("b", 2), ("c", 3)):
        (copy := Project(tmp_path / name)).write("own/w.txt", weight)
        monkeypatch.setattr(sys, "path", [str(copy.folder), *sys.path[1:]])
        found.append(copy.fit(copy.model(solve="read(HERE / 'w.txt')")))
    assert found == [(False, 2), (True, 2), (False, 3)]


WRITES = """
def work():
    with open("log.txt", "a") as log, tempfile.TemporaryDirectory() as scratch:
        print("fitted", file=log)
        Path(scratch, "w").write_text("2")
        try:
            return read("kept.txt")
        except OSError:
            Path("kept.txt").write_text("2")
            return read(Path(scratch, "w"))
"""


def test_what_a_fit_writes_is_no_input(project):
    model = project.model(WRITES, "work()")
    assert project.fit(model) == (False, 2)
    project.write("log.txt", "")
    assert project.fit(model) == (True, 2)


def test_a_fit_whose_input_changes_under_it_is_not_cached(project):
    project.write("w.txt", 2)
    model = project.model(solve="(read('w.txt'), Path('w.txt').write_text('3'))[0]")
    assert [project.fit(model), project.fit(model)] == [(False, 2), (False, 3)]


def test_modules_that_torch_geometric_writes_are_no_input(project):
    project.write("own/__init__.py", 1)
    layer = (
        "from torch_geometric.nn import MessagePassing\nclass Layer(MessagePassing):\n"
        "  def forward(self, x, edges): return self.propagate(edges, x=x)"
    )
    model, fits = project.model(layer, "bool(Layer())"), project.fitter()
    fits(model, lambda _: None)
    assert "own.net_Layer_propagate" in sys.modules
    assert sorted(Path(name).name for name in fits.inputs) == ["__init__.py", "net.py"]
    assert project.fit(model) == (True, 1)


def test_a_model_that_was_imported_unwatched_is_cached_for_its_process_alone(project):
    model = project.model("W = read('w.txt')", "W")
    for weight in (2, 3):
        project.restart()
        project.write("w.txt", weight)
        project.fit(project.model(module="other"))
        importlib.import_module("own.net")
        found = [project.fit(model, restart=False) for _ in range(2)]
        assert found == [(False, weight), (True, weight)]


def test_a_lost_trials_record_follows_its_files(project):
    project.write("w.txt", 2)
    model, fits = project.model(solve="read('w.txt')"), project.fitter()
    fits.drop_weights(model, record := fits(model, lambda _: None).record)
    project.restart()
    assert project.fitter().record_alone(model) == record
    project.write("w.txt", 3)
    assert project.fitter().record_alone(model) is None


STEPPED = """
from pathlib import Path
from recbench.models.bprmf import BPRMF

class Mine(BPRMF):
    def on_train_epoch_start(self):
        if self.current_epoch == 0:
            self.p.weight.data *= float(Path("w.txt").read_text())
"""


@pytest.mark.parametrize("stop", [PrunedError, InterruptedError])
@pytest.mark.parametrize("edited", ["never", "before resuming", "after resuming"])
def test_a_pruned_fit_and_a_checkpoint_follow_their_files(project, stop, edited):
    (project.folder / "other.py").write_text(STEPPED)
    model = MODEL.model_copy(update={"target": "other.Mine"})

    def epochs_shown(last=None):
        def watch(record):
            shown.append(record.epochs)
            if record.epochs == last:
                raise stop

        project.restart()
        shown, fits = [], project.fitter(checkpoint_seconds=0, max_epochs=4)
        with suppress(stop):
            fits(model, watch)
        return shown[0], fits.fits

    project.write("w.txt", 2)
    assert epochs_shown(last=3) == (1, 1)
    if edited != "before resuming":
        first, fits = epochs_shown(last=3 if stop is PrunedError else None)
        assert (first > 1, fits) == (True, stop is not PrunedError)
    if edited != "never":
        project.write("w.txt", 3)
        assert epochs_shown() == (1, 1)
