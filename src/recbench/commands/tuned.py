"""Turn finished searches into tuned/<data>/<model>.yaml files, which later runs pick up.

python -m recbench -m data=file data.path=clicks.csv model=ease,bprmf search=tpe
python -m recbench.tuned multirun/<that sweep>
"""

import argparse
import re
from collections.abc import Sequence
from pathlib import Path

import yaml

from recbench.axes import PARTS_AXES
from recbench.data.settings import FeatureSettings
from recbench.errors import RecbenchError
from recbench.exit_status import exit_status
from recbench.files import atomic
from recbench.models.settings import Tuned
from recbench.runs.folder import read_runs
from recbench.runs.result import Result

_THRESHOLDS = re.compile(
    r"\[(events|repeats|m(in|ax)_(rating|timestamp))=.*\]$"
)  # these follow the name
_AXES = (*PARTS_AXES, "stopping")  # those that a fit depends on


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command, and return its exit status."""
    parser = argparse.ArgumentParser(
        prog="python -m recbench.tuned",
        description=__doc__,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("runs", nargs="+", type=Path, help="run or sweep folders")
    parser.add_argument(
        "--out",
        type=Path,
        default=Path(),
        help="the folder that gets tuned/. Runs look in their working directory, the default, "
        "and in their --config-dir",
    )
    parser.add_argument("--note", help="a remark to keep in each file")
    parser.add_argument("--force", action="store_true", help="replace files that differ")
    given = parser.parse_intermixed_args(argv)
    return exit_status(lambda: _write(given.runs, given.out, given.note, given.force))


def _write(runs: Sequence[Path], out: Path, note: str | None, force: bool) -> int:
    found = _searches([run.expanduser() for run in runs], out.expanduser() / "tuned", note)
    for path, tuned in found.items():
        if path.exists() and not force and not _agrees(path, tuned):
            raise RecbenchError(f"{path} holds other settings. Add --force to replace it.")
    for path, tuned in found.items():
        with atomic(path) as scratch:
            scratch.write_text(_text(tuned))
        found_by = f"{tuned.trials} trials with seed {tuned.seed}"
        print(f"{path}: validation score {tuned.valid:.4f}, of {found_by}")
    return 0


def _agrees(path: Path, tuned: Tuned) -> bool:
    """Whether the file says nothing that this one would not."""
    keys = {line.partition(":")[0] for line in path.read_text().splitlines()}
    return path.read_text() == _text(
        tuned.model_copy(update=dict.fromkeys(dict(tuned).keys() - keys))
    )


def _text(tuned: Tuned) -> str:
    return yaml.safe_dump(tuned.model_dump(exclude_none=True), sort_keys=False)


def _searches(folders: Sequence[Path], root: Path, note: str | None) -> dict[Path, Tuned]:
    found: dict[Path, tuple[Tuned, str]] = {}
    for run in sorted(read_runs(folders), key=lambda run: run.record.seed):
        result = run.record
        if not (result.ok and result.fit.search):
            continue
        name = _THRESHOLDS.sub("", result.protocol.data.label)
        path = root / _file_name(name, "data") / f"{_file_name(result.model, 'model')}.yaml"
        tuned = _tuned(result, note)
        earlier, source = found.setdefault(path, (tuned, run.source))
        # A file holds for every seed, so the lowest seed's search stands for the others.
        kinds = [(one.protocol, one.search, one.searched, one.loss) for one in (earlier, tuned)]
        if earlier != tuned and (earlier.seed == tuned.seed or kinds[0] != kinds[1]):
            apart = [axis for axis in _AXES if earlier.protocol[axis] != tuned.protocol[axis]]
            raise RecbenchError(
                f"{source} and {run.source} are different searches for {result.model} on "
                f"{name}{f', each with its own {apart[0]}' if apart else ''}. "
                "Name only the run folders whose settings you want."
            )
    if not found:
        raise RecbenchError(
            f"No finished search is in {', '.join(map(str, folders))}. Run with search=race, "
            "or another search, first."
        )
    return {path: tuned for path, (tuned, _) in found.items()}


def _tuned(result: Result, note: str | None) -> Tuned:
    fit, protocol = result.fit, result.protocol
    assert fit.search and fit.valid is not None
    labels = {axis: protocol.labels[axis] for axis in _AXES}
    if fit.features:
        labels["features"] = FeatureSettings(**protocol.data.features or {}).label
    return Tuned(
        # The searched values hold only beside the rest. But the loss makes another model.
        model={key: value for key, value in fit.params.items() if key != "loss"},
        searched=list(fit.search.space),
        space=fit.search.space,
        protocol=labels,
        data_fingerprint=result.provenance.data_fingerprint,
        loss=fit.params.get("loss"),
        search=str(protocol.search.name),
        trials=fit.search.trials,
        seed=result.seed,
        valid=round(fit.valid, 6),
        note=note,
    )


def _file_name(name: str, group: str) -> str:
    if Path(name).name != name or name == "..":
        raise RecbenchError(f"{name!r} cannot name a file. Search again with another {group}.name.")
    return name
