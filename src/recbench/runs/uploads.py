"""Hand finished offline runs to `wandb sync`, from the process that submitted their jobs."""

import os
import shlex
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path

from recbench.notes import Note
from recbench.progress import Pace
from recbench.runs.client import CONTENTS, logged_in, run_mode, start_client
from recbench.runs.settings import LoggerSettings
from recbench.runs.uploaded import what_is_sent

PATIENCE_SECONDS = 20.0  # with no run completed, before the server counts as dead
SLOW_BYTES_PER_SECOND = 200_000  # large files earn more patience
RUNS_PER_COMMAND = 500  # keeps the command line short enough

_NO_ANSWER = "the server does not answer"
# These would make `wandb sync` share our client, stay silent, or put all runs under one id.
_NOT_INHERITED = ("WANDB_SERVICE", "WANDB_MODE", "WANDB_SILENT", "WANDB_RUN_ID", "WANDB_SWEEP_ID")


def upload_notice(logger: LoggerSettings) -> Note | None:
    """The line that tells the user what goes up, if anything will."""
    with suppress(Exception):  # then nothing does, and the upload reports the fault
        if run_mode(logger) == "online" and logged_in(start_client()):
            return Note("wandb_contents", what_is_sent(logger))
    return None


def upload_runs(folders: Mapping[Path, LoggerSettings]) -> Note | None:
    """Upload each folder's latest run, if it is meant to be online. Returns a warning, if any."""
    try:
        wanted = {f: logger for f, logger in folders.items() if run_mode(logger) == "online"}
        runs = [run for run in map(_waiting_run, wanted, wanted.values()) if run]
        if not runs:
            return None
        user = start_client()
        if not logged_in(user):
            asked = os.environ.get("WANDB_MODE") or any(one.mode for one in wanted.values())
            warning = Note.warning(
                "wandb_no_login",
                "W&B is not logged in, so its runs stay offline. Run `wandb login`.",
            )
            return warning if asked else None
        return _upload(runs, user.base_url)
    except Exception as error:
        return Note.warning(
            "wandb_failed",
            f"the upload to W&B failed ({error}). The results are safe in their folders.",
        )


def _waiting_run(folder: Path, logger: LoggerSettings) -> Path | None:
    """The `.wandb` file of the folder's latest run, unless the server has that run already."""
    files = folder.absolute().glob("wandb/*run-*/*.wandb")
    latest = max(files, key=lambda file: file.stat().st_mtime_ns, default=None)
    if not latest or not latest.parent.name.startswith("offline-") or _synced(latest):
        return None
    # Where this job has logged nothing, the latest run is an earlier command's.
    contents = latest.with_name(CONTENTS)
    return latest if contents.is_file() and contents.read_text() == what_is_sent(logger) else None


def _upload(runs: list[Path], server: str) -> Note | None:
    cause, pace = "", Pace("uploading")
    for start in range(0, len(runs), RUNS_PER_COMMAND):

        def uploaded(count: int, before: int = start) -> None:
            pace.reached((before + count) / len(runs))

        cause = _sync(runs[start : start + RUNS_PER_COMMAND], server, uploaded) or cause
        if cause == _NO_ANSWER:
            break
    left = [run.parents[2] for run in runs if not _synced(run)]
    if not left:
        return None
    return Note.warning(
        "wandb_failed",
        f"{len(left)} W&B run(s) could not be uploaded ({cause}). "
        "The results are safe in their folders. Upload them later with: find "
        f"{shlex.quote(os.path.commonpath(left))} -name 'offline-run-*' -exec wandb sync {{}} +",
    )


def _sync(runs: list[Path], server: str, uploaded: Callable[[int], None]) -> str | None:
    """Run `wandb sync` while it makes progress. Returns why runs are left, if any are."""
    environment = {key: value for key, value in os.environ.items() if key not in _NOT_INHERITED}
    environment["WANDB_BASE_URL"] = server
    size = max(sum(f.stat().st_size for f in run.parent.glob("files/*.*")) for run in runs)
    patience = PATIENCE_SECONDS + size / SLOW_BYTES_PER_SECOND
    with (
        # For its debug logs, which would otherwise litter the working directory.
        tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch,
        tempfile.TemporaryFile() as output,
    ):
        child = subprocess.Popen(
            # -P, or a folder named wandb in the working directory could shadow the package.
            [sys.executable, "-P", "-m", "wandb", "sync", *(str(run.parent) for run in runs)],
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            env=environment | {"WANDB_DIR": scratch},
        )
        try:
            done, deadline = 0, time.monotonic() + patience
            while child.poll() is None:
                if (now_done := sum(map(_synced, runs))) > done:
                    done, deadline = now_done, time.monotonic() + patience
                    uploaded(done)
                if time.monotonic() > deadline:
                    return _NO_ANSWER
                time.sleep(0.2)
        finally:
            child.kill()
            child.wait()
        output.seek(0)
        lines = output.read().decode(errors="replace").splitlines()
    errors = [line.partition("ERROR ")[2] for line in lines if "ERROR " in line]
    return None if all(map(_synced, runs)) else (errors or lines or ["wandb sync failed"])[-1][:300]


def _synced(run: Path) -> bool:
    return run.with_suffix(".wandb.synced").exists()
