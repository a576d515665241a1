"""The terminal while jobs run: one live display, or plain lines where there is no terminal."""

import io
import math
import os
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from datetime import timedelta
from functools import cache
from pathlib import Path
from typing import Self

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskID, TextColumn, TimeElapsedColumn
from rich.table import Column

from recbench.devices import told_of_devices
from recbench.execution.outcome import Outcome
from recbench.exit_status import unless_closed
from recbench.job import Job
from recbench.notes import Note
from recbench.progress import Step, listening

_SHORTEST_GAP, _LONGEST_GAP = 5, 60  # seconds between plain lines; the gap doubles as a job goes on

# How a launcher reaches the display of the sweep that it runs.
current_monitor: ContextVar["Monitor"] = ContextVar("monitor")


@contextmanager
def open_messages() -> Iterator["Messages"]:
    """The terminal for one command."""
    with _open_console() as console:
        yield Messages(console)


@contextmanager
def _open_console() -> Iterator[Console]:
    """A console that still reaches the terminal while a job's own output goes to its log."""
    try:
        descriptor = os.dup(sys.stdout.fileno())
    except io.UnsupportedOperation:  # replaced by something that is no file
        yield Console(file=sys.stdout, highlight=False)
        return
    with _Terminal(os.fdopen(descriptor, "wb"), sys.stdout.encoding, "replace") as stream:
        yield Console(file=stream, highlight=False)


class _Terminal(io.TextIOWrapper):
    """Outlives a closed pipe or terminal, so that the jobs do too."""

    def write(self, text: str) -> int:
        with unless_closed(self):
            super().write(text)
        return len(text)

    def flush(self) -> None:
        with unless_closed(self):
            super().flush()


class Messages:
    """Prints text as it is, and each note only once."""

    def __init__(self, console: Console) -> None:
        self.console = console
        self._said: set[Note] = set()

    def say(self, text: str, style: str | None = None) -> None:
        self.console.print(text, style=style, markup=False, emoji=False, soft_wrap=True)

    def note(self, note: Note | None) -> None:
        if note and note not in self._said:
            self._said.add(note)
            self.say(str(note), "yellow" if note.is_warning else None)


class _Countdown:
    """A step's text and its time left, which runs down until the step reports again."""

    def __init__(self, step: Step) -> None:
        self._step, self._end = step, time.monotonic() + step.seconds_left

    def __str__(self) -> str:
        seconds = math.ceil(self._end - time.monotonic())
        if seconds <= 0:
            return self._step.text
        limit = "up to" if self._step.may_end_early else "about"
        return f"{self._step.text}: {limit} {timedelta(seconds=seconds)} left"


@contextmanager
def showing_steps(messages: Messages, title: str) -> Iterator[None]:
    """Show the long steps of this process, such as reading a log. A short one shows nothing."""
    with ExitStack() as stack:

        @cache
        def monitor() -> Monitor:
            return stack.enter_context(Monitor(messages, jobs=None, first_gap=0))

        with listening(lambda step: monitor().update_line(Path(), title, step)):
            yield


class Monitor:
    """Shows the jobs done and the epochs of those running, and keeps every outcome."""

    def __init__(
        self, messages: Messages, jobs: int | None, first_gap: int = _SHORTEST_GAP
    ) -> None:
        """`jobs` is None for a single run, which has no overall bar."""
        self.messages = messages
        self.outcomes: dict[Path, Outcome] = {}
        self._jobs = jobs
        self._live = messages.console.is_interactive
        self._display = Progress(
            TextColumn("{task.description}", markup=False, table_column=Column(max_width=36)),
            BarColumn(bar_width=16),
            TimeElapsedColumn(),
            TextColumn("{task.fields[text]}", markup=False),  # formatted anew at each refresh
            console=messages.console,
            transient=True,
            refresh_per_second=4,
            redirect_stdout=False,
            redirect_stderr=False,
            disable=not self._live,
        )
        self._overall = self._display.add_task("jobs", total=jobs, visible=bool(jobs), text="")
        self._running: dict[Path, TaskID] = {}
        self._last_line, self._gap = time.monotonic(), first_gap
        self.status("")

    def __enter__(self) -> Self:
        self._entered = ExitStack()
        self._entered.callback(current_monitor.reset, current_monitor.set(self))
        self._entered.enter_context(told_of_devices(self.note))  # by a fit in this process
        self._display.start()
        return self

    def __exit__(self, *exception: object) -> None:
        self._entered.close()
        if self._live:
            self._display.stop()

    def status(self, text: str) -> None:
        """Set the words beside the overall bar."""
        self._status = text
        done = len(self.outcomes)
        self._display.update(self._overall, completed=done, text=f"{done}/{self._jobs} {text}")
        if text:
            self._now_and_then(f"[{done}/{self._jobs}] {text}")

    def note(self, note: Note | None) -> None:
        self.messages.note(note)

    def make_room(self) -> None:
        """Take the bars away until the next step, or they would overwrite a print or a prompt."""
        if self._live:
            self._display.stop()

    def open_line(self, key: Path, title: str) -> None:
        self.close_line(key)  # of an attempt that was requeued
        self._running[key] = self._display.add_task(title, total=None, text="")

    def close_line(self, key: Path) -> None:
        if key in self._running:
            self._display.remove_task(self._running.pop(key))

    def update_line(self, key: Path, title: str, step: Step) -> None:
        if key not in self._running:
            self.open_line(key, title)
        self._display.start()
        text = _Countdown(step)
        done = min(step.share, 0.99)  # a full bar would stop the line's clock
        self._display.update(self._running[key], completed=done, total=1, text=text)
        self._now_and_then(f"  {title}: {text}", now=not step.share)  # its only report

    def start(self, job: Job) -> None:
        self.open_line(job.place, job.title)

    def step(self, job: Job, step: Step) -> None:
        self.update_line(job.place, job.title, step)

    def postpone(self, job: Job) -> None:
        self.close_line(job.place)
        self.messages.say(
            f"{job.title} ran out of memory beside other workers. It will run again after them."
        )

    def finish(self, job: Job, outcome: Outcome) -> None:
        self.close_line(job.place)
        self.outcomes[job.place] = outcome
        self._last_line, self._gap = time.monotonic(), _SHORTEST_GAP
        self.status(self._status)
        if self._jobs and (outcome.error or not self._live):
            line = f"[{len(self.outcomes)}/{self._jobs}] {job.title}: {_summary(job, outcome)}"
            self.messages.say(line, "red" if outcome.error else None)
        for note in outcome.notes if self._jobs else ():  # a single run shows all its notes
            if note.is_warning:
                self.messages.note(note)
        self.messages.note(outcome.of_wandb)

    def _now_and_then(self, line: str, now: bool = False) -> None:
        if not self._live and (now or time.monotonic() - self._last_line >= self._gap):
            self._last_line = time.monotonic()
            self._gap = min(_LONGEST_GAP, max(_SHORTEST_GAP, 2 * self._gap))
            self.messages.say(line)


def _summary(job: Job, outcome: Outcome) -> str:
    if outcome.run is None:
        return "failed"
    metric = f"ndcg@{job.cutoffs[0]}"
    cached = ", cached fit" if outcome.fit.cached else ""
    return f"{metric} {outcome.run.metrics[metric]:.4f} ({outcome.seconds:.1f} s{cached})"
