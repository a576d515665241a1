"""The settings that a sweep's searches chose, in a line for each model and data set."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from recbench.config.messages import shown
from recbench.execution.outcome import Outcome
from recbench.job import Job
from recbench.training.ladders import is_numeric


def winning_settings(jobs: Sequence[Job], outcomes: Mapping[Path, Outcome]) -> Iterator[str]:
    chosen: dict[tuple[str, str], dict[str, list[Any]]] = defaultdict(lambda: defaultdict(list))
    for job in jobs:
        fit = outcomes[job.place].fit
        for key in fit.search.space if fit.search else ():
            chosen[job.model.name, job.labels["data"]][key].append(fit.params[key])
    if chosen:
        yield "The winning settings, over all splits and seeds:"
    several = len({data for _, data in chosen}) > 1
    for (model, data), values in chosen.items():
        title = f"{model} on {data}" if several else model
        yield f"  {title}: {', '.join(f'{key}={_span(won)}' for key, won in values.items())}"


def _span(values: Sequence[Any]) -> str:
    """
    >>> _span([0.1, 0.3, 0.2]), _span([2, 2]), _span(["bpr", "bce", "bpr"])
    ('0.1 to 0.3', '2', 'bpr or bce')
    """
    if is_numeric(values):
        return " to ".join(dict.fromkeys(map(shown, (min(values), max(values)))))
    return " or ".join(dict.fromkeys(map(shown, values)))
