"""The terminal while jobs run: one live display, or plain lines where there is no terminal."""

import io
import os
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Self

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskID, TextColumn, TimeElapsedColumn
from rich.table import Column

from recbench.runs.tracking import finish_uploads
from recbench.sweep.cell import Cell, Outcome
from recbench.sweep.ending import Interrupted

_SECONDS_BETWEEN_LINES = 60


@contextmanager
def open_messages() -> Iterator["Messages"]:
    """The terminal for one command. On leaving, W&B's uploads are finished or given up."""
    with _open_console() as console:
        messages = Messages(console)
        interrupted = False
        try:
            yield messages
        except Interrupted:
            interrupted = True
            raise
        finally:
            messages.note(finish_uploads(wait=not interrupted))


@contextmanager
def _open_console() -> Iterator[Console]:
    """A console that still reaches the terminal while a job's own output goes to its log."""
    try:
        descriptor = os.dup(sys.stdout.fileno())
    except io.UnsupportedOperation:  # replaced by something that is no file
        yield Console(file=sys.stdout, highlight=False)
        return
    with os.fdopen(descriptor, "w", encoding=sys.stdout.encoding, errors="replace") as stream:
        yield Console(file=stream, highlight=False)


class Messages:
    """Prints text as it is, and each note only once."""

    def __init__(self, console: Console) -> None:
        self.console = console
        self._said: set[str] = set()

    def say(self, text: str, style: str | None = None) -> None:
        self.console.print(text, style=style, markup=False, emoji=False, soft_wrap=True)

    def note(self, text: str | None) -> None:
        if text and text not in self._said:
            self._said.add(text)
            self.say(text, "yellow" if text.startswith("Warning:") else None)


class Monitor:
    """Shows the jobs done and the epochs of those running, and keeps every outcome."""

    def __init__(self, messages: Messages, jobs: int | None) -> None:
        """`jobs` is None for a single run, which has no overall bar."""
        self.messages = messages
        self.outcomes: dict[Path, Outcome] = {}
        self._jobs = jobs
        self._live = messages.console.is_interactive
        self._display = Progress(
            TextColumn("{task.description}", markup=False, table_column=Column(max_width=36)),
            BarColumn(bar_width=16),
            TimeElapsedColumn(),
            TextColumn("{task.fields[text]}", markup=False),
            console=messages.console,
            transient=True,
            refresh_per_second=4,
            redirect_stdout=False,
            redirect_stderr=False,
            disable=not self._live,
        )
        self._overall = self._display.add_task("jobs", total=jobs, visible=bool(jobs), text="")
        self._running: dict[Path, TaskID] = {}
        self._last_line = time.monotonic()
        self.status("")

    def __enter__(self) -> Self:
        self._display.start()
        return self

    def __exit__(self, *exception: object) -> None:
        if self._live:
            self._display.stop()

    def status(self, text: str) -> None:
        """Set the words beside the overall bar."""
        self._status = text
        done = len(self.outcomes)
        self._display.update(self._overall, completed=done, text=f"{done}/{self._jobs} {text}")
        if text:
            self._now_and_then(f"[{done}/{self._jobs}] {text}")

    def start(self, cell: Cell) -> None:
        self._running[cell.folder] = self._display.add_task(cell.title, total=None, text="")

    def step(self, cell: Cell, text: str, done: int, total: int) -> None:
        self._display.update(self._running[cell.folder], completed=done, total=total, text=text)
        self._now_and_then(f"  {cell.title}: {text}")

    def finish(self, cell: Cell, outcome: Outcome) -> None:
        if cell.folder in self._running:
            self._display.remove_task(self._running.pop(cell.folder))
        self.outcomes[cell.folder] = outcome
        self._last_line = time.monotonic()
        self.status(self._status)
        if self._jobs and (outcome.error or not self._live):
            line = f"[{len(self.outcomes)}/{self._jobs}] {cell.title}: {_summary(cell, outcome)}"
            self.messages.say(line, "red" if outcome.error else None)
        for note in outcome.notes if self._jobs else ():  # a single run shows all its notes
            if note.startswith("Warning:"):
                self.messages.note(note)
        self.messages.note(outcome.warning)

    def _now_and_then(self, line: str) -> None:
        if not self._live and time.monotonic() - self._last_line >= _SECONDS_BETWEEN_LINES:
            self._last_line = time.monotonic()
            self.messages.say(line)


def _summary(cell: Cell, outcome: Outcome) -> str:
    if outcome.error:
        return "failed"
    metric = f"ndcg@{cell.job.cutoffs[0]}"
    cached = ", cached fit" if outcome.fit.get("cached") else ""
    return f"{metric} {outcome.metrics[metric]:.4f} ({outcome.seconds:.1f} s{cached})"
