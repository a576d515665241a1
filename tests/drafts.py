"""A run as plain values that a test may edit, as any version of recbench might have stored it."""

from dataclasses import dataclass, field

from recbench.runs.folder import write_run
from recbench.runs.result import plain
from recbench.runs.run import Run
from recbench.runs.upgrade import upgrade


@dataclass
class Draft:
    result: dict
    users: object = None
    history: list = field(default_factory=list)
    trials: list = field(default_factory=list)

    def run(self):
        return Run(upgrade(plain(self.result)), self.users, self.history, self.trials)


def write_draft(folder, draft):
    written = write_run(folder, draft.run())
    return Draft(written.result, draft.users, draft.history, draft.trials)
