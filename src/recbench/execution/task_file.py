"""How a sweep and its jobs talk under any launcher: through two files per task, in its folder."""

import json
import pickle
from contextlib import suppress
from pathlib import Path
from typing import Any

from recbench.execution.outcome import Outcome
from recbench.execution.tasks import Task
from recbench.files import atomic

# Its kind (start, step, note, postpone or finish), the name of the job's folder, and details.
Event = tuple[str, str, Any]


class TaskFile:
    """The jobs of a task, and the journal to which it appends how they fare.

    Each sweep has new ones, so no earlier result can pass for this one's.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        self.journal = path.with_suffix(".journal")
        self._read_to = 0

    def write(self, task: Task) -> None:
        jobs = [job.but(folder=job.place.absolute()) for job in task.jobs]
        with atomic(self.path) as scratch:
            scratch.write_bytes(pickle.dumps(task._replace(jobs=jobs)))

    def read(self) -> Task:
        return pickle.loads(self.path.read_bytes())

    def append(self, kind: str, name: str, details: object = None) -> None:
        """If the disk is full, the outcomes still come back through the launcher."""
        if isinstance(details, Outcome):
            details = details.plain()
        with suppress(OSError), self.journal.open("a", encoding="utf-8") as journal:
            # On a new line, in case a killed job left half of one.
            journal.write(f"\n{json.dumps([kind, name, details])}\n")

    def new_events(self) -> list[Event]:
        """Those that this object has not yet given."""
        try:
            with self.journal.open("rb") as journal:
                journal.seek(self._read_to)
                text = journal.read()
        except OSError:
            return []
        whole, newline, _ = text.rpartition(b"\n")
        self._read_to += len(whole) + len(newline)
        events = []
        for line in filter(None, whole.splitlines()):
            with suppress(ValueError):
                kind, name, details = json.loads(line)
                events.append(
                    (kind, name, Outcome.from_plain(details) if kind == "finish" else details)
                )
        return events
