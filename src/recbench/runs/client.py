"""The W&B client, started quietly, and whether it may and can go online."""

import netrc
import os
import threading
import time
from contextlib import suppress
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import TYPE_CHECKING, Literal
from urllib.error import HTTPError
from urllib.parse import urlsplit
from urllib.request import urlopen

from recbench.runs.settings import LoggerSettings

if TYPE_CHECKING:
    import wandb

# Config keys of a job's run. W&B reorders and retypes nested values, so readers take the text.
RESULT_KEY = "recbench_result"
FILES_KEY = "recbench_files"

ANSWER_SECONDS = 2.0  # the longest that a job waits to learn that it has no network
RETRY_SECONDS = 600.0
_silent_until: dict[str, float] = {}  # by server


def start_client() -> "wandb.Settings":
    """Import W&B, which takes a second, and return the settings that the user gave it."""
    os.environ.setdefault("WANDB_ERROR_REPORTING", "false")  # offline must mean no traffic
    import wandb

    return wandb.setup().settings


def logged_in(settings: "wandb.Settings") -> bool:
    """Look for a login where W&B does. `wandb.login` will not say under WANDB_MODE=offline."""
    if settings.api_key or settings.identity_token_file:
        return True
    named = os.environ.get("NETRC")
    for path in [named] if named else ["~/.netrc", "~/_netrc"]:
        try:
            hosts = netrc.netrc(Path(path).expanduser()).hosts
        except (OSError, netrc.NetrcParseError):
            continue
        if urlsplit(settings.base_url).netloc in hosts:
            return True
    return False


def run_mode(logger: LoggerSettings) -> Literal["online", "offline", "disabled"]:
    """What the user asks for. Without a login, "online" runs stay on disk too."""
    mode = logger.mode or os.environ.get("WANDB_MODE")
    if logger.name == "none" or mode == "disabled":
        return "disabled"
    mode = mode or start_client().mode  # set by `wandb offline` or `wandb disabled`
    if mode == "disabled":
        return "disabled"
    return "offline" if mode in ("offline", "dryrun") else "online"


def answers(server: str) -> bool:
    """Whether the server can be reached. The client's own retries would hold a job for minutes."""
    if time.monotonic() < _silent_until.get(server, 0):
        return False
    replies: SimpleQueue[bool] = SimpleQueue()

    def ask() -> None:
        try:
            urlopen(f"{server}/healthz", timeout=ANSWER_SECONDS).close()
            replies.put(True)
        except Exception as error:
            replies.put(isinstance(error, HTTPError))

    # In a thread, since looking up a name has no timeout.
    threading.Thread(target=ask, daemon=True).start()
    with suppress(Empty):
        if replies.get(timeout=ANSWER_SECONDS):
            return True
    avoid(server)
    return False


def avoid(server: str) -> None:
    """Spare this process's next jobs the wait for a server that has just failed."""
    _silent_until[server] = time.monotonic() + RETRY_SECONDS
