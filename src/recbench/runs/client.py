"""The W&B client, started quietly, and whether it has a login."""

import netrc
import os
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

if TYPE_CHECKING:
    import wandb

# Config keys of a job's run. W&B reorders and retypes nested values, so readers take the text.
RESULT_KEY = "recbench_result"
FILES_KEY = "recbench_files"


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
