"""The W&B client, started quietly, and whether it may and can go online."""

import os
import threading
import time
from contextlib import suppress
from queue import Empty, SimpleQueue
from typing import TYPE_CHECKING, Literal
from urllib.error import HTTPError
from urllib.request import urlopen

from recbench.runs.settings import LoggerSettings

if TYPE_CHECKING:
    import wandb

# Config keys of a job's run. W&B reorders and retypes nested values, so readers take the text.
RESULT_KEY = "recbench_result"
FILES_KEY = "recbench_files"
# A file beside a run that says what it holds, so that none goes up under a stricter setting.
CONTENTS = "contents.txt"

ANSWER_SECONDS = 2.0  # the longest that a job waits to learn that it has no network
RETRY_SECONDS = 600.0
_silent_until: dict[str, float] = {}  # by server


def start_client() -> "wandb.Settings":
    """Import W&B, which takes a second, and return the settings that the user gave it."""
    os.environ.setdefault("WANDB_ERROR_REPORTING", "false")  # offline must mean no traffic
    import wandb

    return wandb.setup().settings


def logged_in(settings: "wandb.Settings") -> bool:
    """Ask W&B's own search, with no prompt and no network.

    `wandb.login` calls it too, but will not say under WANDB_MODE=offline or beside an open run.
    """
    from wandb.sdk.lib.wbauth import authenticate_session

    login = authenticate_session(
        host=settings.base_url, source="recbench", prompt=False, update_session=False
    )
    return login is not None


def run_mode(logger: LoggerSettings) -> Literal["online", "offline", "disabled"]:
    """What the user asks for. Without a login, "online" runs stay on disk too."""
    mode = logger.mode or os.environ.get("WANDB_MODE")
    if logger.name == "none" or mode == "disabled":
        return "disabled"
    mode = mode or start_client().mode  # set by `wandb offline` or `wandb disabled`
    if mode == "disabled":
        return "disabled"
    return "online" if mode in ("online", "shared") else "offline"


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
