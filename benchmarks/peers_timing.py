"""What each side of the benchmark shares. It runs in the peers' environments too."""

import json
import statistics
import sys
import time
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import numpy as np

Figures = dict[str, Any]  # what was measured, as JSON


def clock() -> np.ndarray:
    """Wall and CPU seconds, as an array to subtract and scale."""
    return np.array([time.perf_counter(), time.process_time()])


def timed(work: Callable[..., Any], *arguments: object) -> tuple[Any, np.ndarray]:
    """Return the work's result and its wall and CPU seconds."""
    start = clock()
    result = work(*arguments)
    return result, clock() - start


def median(times: Iterable[np.ndarray]) -> list[float]:
    return [statistics.median(column) for column in zip(*times, strict=True)]


def serve(measure: Callable[..., Figures]) -> None:
    """Answer the request in the folder named on the command line, model by model."""
    folder = Path(sys.argv[1])
    request = json.loads((folder / "request.json").read_text())
    models = request.pop("models")
    reply = {}
    for name, params in models.items():
        reply[name] = measure(folder, name, params, **request)
        (folder / "reply.json").write_text(json.dumps(reply))  # so far, should the next one fail
