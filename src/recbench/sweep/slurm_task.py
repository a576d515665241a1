"""A Slurm job's tasks on a compute node, and the journal through which it reports to the parent."""

import dataclasses
import json
import os
import signal
from dataclasses import dataclass
from pathlib import Path

from submitit.helpers import DelayedSubmission

from recbench.files import atomic
from recbench.progress import Step
from recbench.runs.tracking import finish_uploads
from recbench.sweep.cell import Cell, Outcome, run_cell
from recbench.sweep.checks import find_plug_ins
from recbench.sweep.local import LocalWorkers
from recbench.sweep.settings import LocalLauncher
from recbench.sweep.tasks import Task


@dataclass(frozen=True)
class SlurmTask:
    tasks: list[Task]  # several run at once, on workers that share the job's GPU
    journal: Path  # new for each submission, so that no earlier result can pass for this one's
    config_dirs: tuple[Path, ...]

    @property
    def cells(self) -> list[Cell]:
        return [cell for task in self.tasks for cell in task]

    def __call__(self) -> None:
        signal.signal(signal.SIGTERM, signal.SIG_DFL)  # submitit ignores it, and so delays scancel
        cores, journal = os.environ.get("SLURM_CPUS_PER_TASK"), _Journal(self)
        left = [[c for c in task if c.folder.name not in journal.outcomes] for task in self.tasks]
        left = [task for task in left if task]
        if len(left) > 1:
            launcher, jobs = LocalLauncher(n_jobs=len(left)), [task[0].job for task in left]
            shared = int(cores) if cores else None
            with LocalWorkers(launcher, jobs, len(left), self.config_dirs, shared) as workers:
                workers.run(left, self.journal.parent, journal)
        elif left:
            if cores:  # or torch may take the whole node's
                os.environ.setdefault("OMP_NUM_THREADS", cores)
            find_plug_ins(self.config_dirs)
            for cell in left[0]:
                journal.finish(cell, run_cell(cell, lambda step: None))
            journal.note(finish_uploads())
        journal.write()

    def checkpoint(self) -> DelayedSubmission:
        """At the time limit, submitit requeues this. The journal and the fit cache resume it."""
        return DelayedSubmission(self)

    def outcomes(self) -> dict[str, Outcome]:
        """Those of the cells finished so far, by the names of their folders."""
        try:
            written = json.loads(self.journal.read_text())
        except FileNotFoundError:
            return {}
        return {name: Outcome(**fields) for name, fields in written.items()}


class _Journal:
    """Holds the last outcome back until W&B's uploads end, as the parent then stops listening."""

    def __init__(self, task: SlurmTask) -> None:
        self._path, self._cells = task.journal, len(task.cells)
        self.outcomes = task.outcomes()

    def finish(self, cell: Cell, outcome: Outcome) -> None:
        self.outcomes[cell.folder.name] = outcome
        if len(self.outcomes) < self._cells:
            self.write()

    def note(self, text: str | None) -> None:
        if text:
            last = next(reversed(self.outcomes))
            self.outcomes[last] = dataclasses.replace(self.outcomes[last], warning=text)

    def write(self) -> None:
        fields = {name: dataclasses.asdict(outcome) for name, outcome in self.outcomes.items()}
        with atomic(self._path) as scratch:
            scratch.write_text(json.dumps(fields))

    def start(self, cell: Cell) -> None:
        """The parent shows only the queue, so a cell's start, steps and delays are not kept."""

    def step(self, cell: Cell, step: Step) -> None: ...

    def postpone(self, cell: Cell) -> None: ...
