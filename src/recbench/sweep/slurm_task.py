"""A task on a compute node, and the journal through which it reports to the parent."""

import dataclasses
import json
import os
import signal
from dataclasses import dataclass
from pathlib import Path

from submitit.helpers import DelayedSubmission

from recbench.files import atomic
from recbench.runs.tracking import finish_uploads
from recbench.sweep.cell import Outcome, run_cell
from recbench.sweep.checks import find_plug_ins
from recbench.sweep.tasks import Task


@dataclass(frozen=True)
class SlurmTask:
    cells: Task
    journal: Path  # new for each submission, so that no earlier result can pass for this one's
    config_dirs: tuple[Path, ...]

    def __call__(self) -> None:
        signal.signal(signal.SIGTERM, signal.SIG_DFL)  # submitit ignores it, and so delays scancel
        if cores := os.environ.get("SLURM_CPUS_PER_TASK"):  # or torch may take the whole node's
            os.environ.setdefault("OMP_NUM_THREADS", cores)
        find_plug_ins(self.config_dirs)
        outcomes = self.outcomes()
        for cell in self.cells[len(outcomes) :]:
            outcomes.append(run_cell(cell, lambda text, done, total: None))
            # Before the journal says that all is done, since the parent then stops listening.
            if len(outcomes) == len(self.cells) and (warning := finish_uploads()):
                outcomes[-1] = dataclasses.replace(outcomes[-1], warning=warning)
            with atomic(self.journal) as scratch:
                scratch.write_text(json.dumps([dataclasses.asdict(done) for done in outcomes]))

    def checkpoint(self) -> DelayedSubmission:
        """At the time limit, submitit requeues this. The journal and the fit cache resume it."""
        return DelayedSubmission(self)

    def outcomes(self) -> list[Outcome]:
        """Those of the cells finished so far."""
        try:
            return [Outcome(**fields) for fields in json.loads(self.journal.read_text())]
        except FileNotFoundError:
            return []
