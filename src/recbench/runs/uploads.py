"""Upload finished W&B runs in the background, so that no job waits on the network.

A run that is logged online costs many round trips in a row, and hangs on a dead server. So each
run is written offline, and `wandb sync` sends batches of them from a process that can be killed.
"""

import atexit
import os
import shlex
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path

PATIENCE_SECONDS = 20.0  # with no run completed, before the server counts as dead
SLOW_BYTES_PER_SECOND = 200_000  # large files earn more patience
GATHER_SECONDS = 10.0  # starting `wandb sync` takes a second of CPU, so runs wait for company
RETRY_SECONDS = 60.0
BATCH_SIZE = 100


class Uploader:
    """A queue of offline runs, given as their `.wandb` files, and the thread that empties it."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._pending: list[Path] = []
        self._server = ""
        self._thread: threading.Thread | None = None
        self._hurry = threading.Event()
        self._stopped = threading.Event()
        self._failure: str | None = None  # the cause, while the server is failing
        self._told = 0  # how many runs were waiting when the user was last warned

    def add(self, run: Path, server: str) -> str | None:
        """Queue a run. Returns a warning the first time that uploads are seen to fail."""
        with self._lock:
            self._pending.append(run)
            self._server = server
            if self._thread is None:
                self._hurry.clear()
                self._stopped.clear()
                self._thread = threading.Thread(target=self._work, daemon=True)
                self._thread.start()
            return None if self._told else self._warning()

    def finish(self, wait: bool = True) -> str | None:
        """Send what is left, or give it up. Returns a warning if any run stayed behind."""
        thread = self._thread
        if not wait:
            self._stopped.set()
        self._hurry.set()
        try:
            if thread is not None:
                thread.join()
        except BaseException:  # Ctrl-C: end the child too
            self.finish(wait=False)
            raise
        with self._lock:
            if not wait:
                self._failure = self._failure or "stopped early"
            warning = self._warning() if len(self._pending) > self._told else None
            self._pending, self._failure, self._told = [], None, 0
        return warning

    def _warning(self) -> str | None:
        if self._failure is None or not self._pending:
            return None
        self._told = len(self._pending)
        folders = [run.parents[2] for run in self._pending]
        root = shlex.quote(os.path.commonpath(folders))
        return (
            f"Warning: {len(folders)} W&B run(s) could not be uploaded ({self._failure}). "
            "The results are safe in their folders. Upload them later with: "
            f"find {root} -name 'offline-run-*' -exec wandb sync {{}} +"
        )

    def _work(self) -> None:
        while True:
            if self._failure or len(self._pending) < BATCH_SIZE:
                self._hurry.wait(RETRY_SECONDS if self._failure else GATHER_SECONDS)
            # A server that is known to be failing does not hold up the exit as well.
            if not (self._stopped.is_set() or (self._failure and self._hurry.is_set())):
                self._send(self._pending[:BATCH_SIZE])
            with self._lock:
                given_up = self._stopped.is_set() or (self._failure and self._hurry.is_set())
                if given_up or not self._pending:
                    self._thread = None
                    return

    def _send(self, batch: list[Path]) -> None:
        try:
            cause = _sync([run for run in batch if run.exists()], self._server, self._stopped)
        except OSError as error:
            cause = str(error)
        done = {run for run in batch if _synced(run) or not run.exists()}
        with self._lock:
            # Runs that failed go last, so that one bad run cannot block the others.
            failed = [run for run in batch if run not in done]
            self._pending = self._pending[len(batch) :] + failed
            self._failure = None if done else cause
            self._told = 0 if done else self._told


def _sync(runs: list[Path], server: str, stopped: threading.Event) -> str:
    """Run `wandb sync` while it makes progress. Returns why runs may be left."""
    if not runs:
        return "no runs"
    ours = ("WANDB_SERVICE", "WANDB_MODE", "WANDB_SILENT", "WANDB_RUN_ID")
    environment = {key: value for key, value in os.environ.items() if key not in ours}
    environment["WANDB_BASE_URL"] = server
    environment.setdefault("WANDB__GRAPHQL_RETRY_MAX", "6")  # so it ends even if we are killed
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
        done, deadline = 0, time.monotonic() + patience
        while child.poll() is None:
            if (now_done := sum(map(_synced, runs))) > done:
                done, deadline = now_done, time.monotonic() + patience
            if stopped.wait(0.1) or time.monotonic() > deadline:
                child.kill()
                child.wait()
                return "stopped early" if stopped.is_set() else "the server does not answer"
        output.seek(0)
        lines = output.read().decode(errors="replace").splitlines()
    errors = [line.partition("ERROR ")[2] for line in lines if "ERROR " in line]
    return (errors or lines or ["wandb sync failed"])[-1][:300]


def _synced(run: Path) -> bool:
    return run.with_suffix(".wandb.synced").exists()


UPLOADER = Uploader()


@atexit.register
def _finish_at_exit() -> None:
    """For a launcher's workers, which have no one to hand a warning to."""
    if warning := UPLOADER.finish():
        print(warning, file=sys.stderr)
