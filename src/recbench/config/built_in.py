"""What ships in conf/. It can be asked without importing Hydra."""

from pathlib import Path

_PACKAGE = Path(__file__).resolve().parents[1]
# In a wheel the configs are inside the package. In a checkout they are beside src/.
BUILT_IN = _PACKAGE / "conf" if (_PACKAGE / "conf").is_dir() else _PACKAGE.parents[1] / "conf"
