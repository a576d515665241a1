"""The scripts behind the published results take hours, so their commands are only planned."""

import shutil
from pathlib import Path

import pytest

from recbench.config.plan import make_plan
from recbench.execution.checks import check_protocols, skip_impossible
from tests.docs.commands import accepts_arguments
from tests.docs.pages import ROOT
from tests.docs.shell import Shell

pytestmark = pytest.mark.usefixtures("empty_folder")

SCRIPTS = [path.relative_to(ROOT) for path in sorted(ROOT.glob("multirun/*/run.sh"))]


def check_script(script):
    """Each command must be valid, and read only from folders that earlier ones wrote."""
    written = []
    for words in Shell("cp").calls(f"bash {script}"):
        reads, writes = _check(words)
        for path in map(Path.resolve, map(Path, reads)):
            assert any(
                path.is_relative_to(folder) or folder.is_relative_to(path) for folder in written
            ), f"nothing has written {path} before: {' '.join(words)}"
        written += [Path(folder).resolve() for folder in writes]
    assert written, "the script runs nothing"


def _check(words):
    """What a valid command reads and writes."""
    if words[0] == "cp":
        return [word for word in words[1:-1] if not word.startswith("-")], []
    given = accepts_arguments(words)
    if words[1] == "multirun/verdicts.py":
        return [given.study / "runs"], []
    match words[2]:
        case "recbench":
            plan = make_plan(given.overrides, given.multirun, given.config_dir)
            # No file has been written.
            jobs = [job for job in plan.jobs if not (job.data.path or job.data.features.path)]
            check_protocols(skip_impossible(jobs)[0] if plan.is_study else jobs)
            return [], [plan.launch.folder]
        case "recbench.export":
            outs = [word for word in given.settings if word.startswith("out=")]
            make_plan([word for word in given.settings if word not in outs])
            return [], [outs[-1].removeprefix("out=")]
        case "recbench.tuned":
            return given.runs, [given.out / "tuned"]
        case "recbench.consistency":
            sources = [source for source in given.sources if not Path(source).is_file()]
            return sources, [given.out or Path(given.sources[0], "consistency")]
    pytest.fail(f"no check is known for: {' '.join(words)}")


@pytest.mark.parametrize("script", SCRIPTS, ids=lambda script: script.parent.name)
def test_a_script_asks_only_for_what_exists(script):
    # A copy, so that a script which finds the root from its own path stays out of the checkout.
    made = shutil.ignore_patterns("runs", "searches", "consistency", "20*", ".*")
    shutil.copytree(ROOT / "multirun", "multirun", ignore=made)
    check_script(script)
