"""How a job has ended."""

from dataclasses import dataclass, replace
from typing import Any

from recbench.errors import RecbenchError
from recbench.notes import Note
from recbench.runs.result import FitRecord, Result
from recbench.runs.run import Run


@dataclass(frozen=True)
class Outcome:
    error: str | None = None
    recorded: bool = True  # whether reading the folder gives this attempt
    run: Run | None = None  # of a job that has succeeded
    of_wandb: Note | None = None  # a warning, or else the line that says what it receives
    seconds: float = 0.0
    cause: BaseException | None = None

    @property
    def fit(self) -> FitRecord:
        return self.run.record.fit if self.run else FitRecord()

    @property
    def notes(self) -> list[Note]:
        return list(self.run.notes) if self.run else []

    def brief(self) -> "Outcome":
        """What a job tells the process that has submitted it."""
        run = self.run and Run(self.run.record.but(groups={}), notes=self.run.notes)
        return replace(self, run=run, cause=None)

    def plain(self) -> dict[str, Any]:
        values = {key: getattr(self, key) for key in ("error", "recorded", "of_wandb", "seconds")}
        return values | {"record": self.run and self.run.record.plain(), "notes": self.notes}

    @classmethod
    def from_plain(cls, values: dict[str, Any]) -> "Outcome":
        notes, record = [Note(*note) for note in values["notes"]], values["record"]
        run = record and Run(Result.model_validate(record), notes=notes)
        of_wandb = values["of_wandb"] and Note(*values["of_wandb"])
        return cls(values["error"], values["recorded"], run, of_wandb, values["seconds"])


class JobsFailed(RecbenchError):
    """Raised at the end of a task, so that Hydra's launchers and callbacks see it as failed."""

    def __init__(self, outcomes: dict[str, Outcome]) -> None:
        super().__init__(outcomes)
        self.outcomes = outcomes  # of all its jobs, by the names of their folders

    def __str__(self) -> str:
        return next(outcome.error for outcome in self.outcomes.values() if outcome.error)
