"""What ships in conf/. It can be asked without importing Hydra."""

from functools import cache
from pathlib import Path
from typing import Any

import yaml

_PACKAGE = Path(__file__).resolve().parent
# In a wheel the configs are inside the package. In a checkout they are beside src/.
BUILT_IN = _PACKAGE / "conf" if (_PACKAGE / "conf").is_dir() else _PACKAGE.parents[1] / "conf"


@cache
def built_in_configs(group: str = "") -> dict[str, dict[str, Any]]:
    """A group's files by name, as they are written. They are shared, so do not change them."""
    files = sorted((BUILT_IN / group).glob("*.yaml"))
    return {file.stem: yaml.safe_load(file.read_bytes()) for file in files}
