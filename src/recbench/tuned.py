"""Turn finished searches into tuned/<data>/<model>.yaml files, which later runs pick up.

python -m recbench -m data=file data.path=clicks.csv model=ease,bprmf search=tpe
python -m recbench.tuned multirun/<that sweep>
"""

import argparse
import re
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import yaml

from recbench.errors import RecbenchError
from recbench.exit_status import exit_status
from recbench.files import atomic
from recbench.models.settings import Tuned
from recbench.runs.folder import read_runs

_THRESHOLDS = re.compile(r"\[(events|m(in|ax)_(rating|timestamp))=.*\]$")  # these follow the name
_AXES = ("data", "filter", "split", "stopping")  # those that a fit depends on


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
        # An older file, which lacks only the space or the fingerprint, holds the same settings.
        lacking = [(), ("space",), ("data_fingerprint",), ("space", "data_fingerprint")]
        same = [_text(tuned.model_copy(update=dict.fromkeys(keys))) for keys in lacking]
        if path.exists() and path.read_text() not in same and not force:
            raise RecbenchError(f"{path} holds other settings. Add --force to replace it.")
    for path, tuned in found.items():
        with atomic(path) as scratch:
            scratch.write_text(_text(tuned))
        found_by = f"{tuned.trials} trials with seed {tuned.seed}"
        print(f"{path}: validation score {tuned.valid:.4f}, of {found_by}")
    return 0


def _text(tuned: Tuned) -> str:
    return yaml.safe_dump(tuned.model_dump(exclude_none=True), sort_keys=False)


def _searches(folders: Sequence[Path], root: Path, note: str | None) -> dict[Path, Tuned]:
    found: dict[Path, tuple[Tuned, str]] = {}
    for run in sorted(read_runs(folders), key=lambda run: run.result["seed"]):
        result = run.result
        if result["status"] != "ok" or not result["fit"].get("search"):
            continue
        name = _THRESHOLDS.sub("", result["protocol"]["data"]["label"])
        path = root / _file_name(name, "data") / f"{_file_name(result['model'], 'model')}.yaml"
        tuned = _tuned(result, note)
        earlier, source = found.setdefault(path, (tuned, run.source))
        # A file holds for every seed, so the lowest seed's search stands for the others.
        kinds = [(one.protocol, one.search, one.searched, one.loss) for one in (earlier, tuned)]
        if earlier != tuned and (earlier.seed == tuned.seed or kinds[0] != kinds[1]):
            apart = [axis for axis in _AXES if earlier.protocol[axis] != tuned.protocol[axis]]
            raise RecbenchError(
                f"{source} and {run.source} are different searches for {result['model']} on "
                f"{name}{f', each with its own {apart[0]}' if apart else ''}. "
                "Name only the run folders whose settings you want."
            )
    if not found:
        raise RecbenchError(
            f"No finished search is in {', '.join(map(str, folders))}. Run with search=race, "
            "or another search, first."
        )
    return {path: tuned for path, (tuned, _) in found.items()}


def _tuned(result: dict[str, Any], note: str | None) -> Tuned:
    fit, protocol = result["fit"], result["protocol"]
    return Tuned(
        # The searched values hold only beside the rest. But the loss makes another model.
        model={key: value for key, value in fit["params"].items() if key != "loss"},
        searched=list(fit["search"]["space"]),
        space=fit["search"]["space"],
        protocol={axis: protocol[axis]["label"] for axis in _AXES},
        data_fingerprint=result["provenance"]["data_fingerprint"],
        loss=fit["params"].get("loss"),
        search=protocol["search"]["name"],
        trials=fit["search"]["trials"],
        seed=result["seed"],
        valid=round(fit["valid"], 6),
        note=note,
    )


def _file_name(name: str, group: str) -> str:
    if Path(name).name != name or name == "..":
        raise RecbenchError(f"{name!r} cannot name a file. Search again with another {group}.name.")
    return name


if __name__ == "__main__":
    sys.exit(main())
