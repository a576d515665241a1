"""Read runs back from W&B."""

import json
import tempfile
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from recbench.errors import RecbenchError
from recbench.runs.client import FILES_KEY, RESULT_KEY, logged_in, start_client
from recbench.runs.codes import sent_group
from recbench.runs.result import Result
from recbench.runs.stored import StoredRun, parse_result

if TYPE_CHECKING:
    from wandb.apis.public import Run

PAGE_SIZE = 200
TIMEOUT_SECONDS = 30
PARALLEL_DOWNLOADS = 3  # W&B limits the rate of calls. Its client waits and retries after a 429
_JOB_KEYS = {"model", "seed", "explicit", "defaults", "tuned", "protocol"}
_KNOWN_AFTERWARDS: dict[str, Any] = {"protocol": {"split": {"description"}}}


def read_wandb(url: str) -> list[StoredRun]:
    """Read the jobs of wandb://entity/project[/group]. Other runs there are skipped."""
    found = [
        (run, parse_result(run.config[RESULT_KEY], _source(run)))
        for run in _list_runs(url, *_parse_url(url))
        if isinstance(run.config.get(RESULT_KEY), str)
    ]
    if not found:
        raise RecbenchError(
            f"{url} has no recbench runs. Check its name. Offline runs need `wandb sync` first."
        )
    current = _current(found)
    downloads = _Downloads([run for run, _ in current])
    return [
        StoredRun(_source(run), result, partial(downloads.fetch, index))
        for index, (run, result) in enumerate(current)
    ]


def _current(found: list[tuple["Run", Result]]) -> list[tuple["Run", Result]]:
    """A job that is run again replaces its folder, but adds a W&B run. Drop what it replaced.

    A run with a metric that no later one has may be another job, with other cutoffs, and stays.
    """
    later: dict[str, set[str]] = {}
    current = []
    for run, result in sorted(found, key=lambda pair: pair[1].finished)[::-1]:
        keys = _JOB_KEYS - ({"defaults", "tuned"} if result.origins_inferred else set())
        job = result.model_dump(include=keys, exclude=_KNOWN_AFTERWARDS)
        key = json.dumps([run.group, job], sort_keys=True)
        metrics = set(result.metrics)
        if key not in later or not metrics <= later[key]:
            current.append((run, result))
        later.setdefault(key, set()).update(metrics)
    return current[::-1]


def _parse_url(url: str) -> tuple[str, str, str | None]:
    parts = url.removeprefix("wandb://").rstrip("/").split("/", 2)
    if not url.startswith("wandb://") or len(parts) < 2 or not all(parts):
        raise RecbenchError(
            f"Cannot read {url}. Write wandb://ENTITY/PROJECT or wandb://ENTITY/PROJECT/GROUP."
        )
    return parts[0], parts[1], parts[2] if len(parts) == 3 else None


def _list_runs(url: str, entity: str, project: str, group: str | None) -> list["Run"]:
    try:
        settings = start_client()
        if not logged_in(settings):
            raise PermissionError("not logged in; run `wandb login` or set WANDB_API_KEY")
        import wandb

        api = wandb.Api({"entity": entity}, timeout=TIMEOUT_SECONDS)
        # A sweep with no logger.group is there under the code of its folder's name.
        filters = {"group": {"$in": [group, sent_group(group)]}} if group else {}
        pages = api.runs(f"{entity}/{project}", filters, per_page=PAGE_SIZE, lazy=False)
        expected = len(pages)
        runs = list(pages)
    except Exception as error:
        cause = str(error).rstrip(".") or "the server does not answer"
        raise RecbenchError(
            f"Cannot read {url}: {cause}. Check the name, your login and the connection, "
            "or give the run folders instead."
        ) from error
    if len(runs) < expected:  # the client takes an empty page for the end
        raise RecbenchError(f"W&B sent only {len(runs)} of {expected} runs in {url}. Try again.")
    return runs


def _source(run: "Run") -> str:
    return f"W&B run {run.entity}/{run.project}/{run.id}"


class _Downloads:
    """The runs' files, fetched once, and several at a time because readers go through in order."""

    def __init__(self, runs: list["Run"]) -> None:
        self._runs = runs
        self._folder = tempfile.TemporaryDirectory(prefix="recbench-")
        self._fetched: set[tuple[int, str]] = set()

    def fetch(self, index: int, name: str) -> bytes | None:
        if not self._has(index, name):
            return None
        if (index, name) not in self._fetched:
            ahead = range(index, min(index + PARALLEL_DOWNLOADS, len(self._runs)))
            wanted = [i for i in ahead if self._has(i, name) and (i, name) not in self._fetched]
            with ThreadPoolExecutor(len(wanted)) as pool:
                # A neighbour's failure is met again, and raised, if its file is asked for.
                first, *_ = [pool.submit(self._download, i, name) for i in wanted]
            if error := first.exception():
                raise RecbenchError(
                    f"Cannot download {name} of {_source(self._runs[index])}: {error}. "
                    "Try again, or upload that run anew with `wandb sync --include-synced`."
                ) from error
        return Path(self._folder.name, str(index), name).read_bytes()

    def _has(self, index: int, name: str) -> bool:
        return name in self._runs[index].config.get(FILES_KEY, ())

    def _download(self, index: int, name: str) -> None:
        files = [file for file in self._runs[index].files([name]) if file.size]
        if not files:
            raise FileNotFoundError("the server does not have it")
        files[0].download(str(Path(self._folder.name, str(index))), replace=True).close()
        self._fetched.add((index, name))
