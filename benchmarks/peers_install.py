"""Pinned peers, each in its own environment: RecBole needs NumPy 1 and irspack needs NumPy 2."""

import json
import subprocess
import sys
import venv
from importlib.metadata import version
from pathlib import Path

_TORCH = f"torch=={version('torch').partition('+')[0]}"  # the one that recbench runs on
# Each inner list is one `pip install`.
STEPS = {
    "recbole": [
        [
            _TORCH,
            "numpy==1.26.4",
            "pandas==2.2.3",
            "scipy==1.12.0",
            "scikit-learn==1.5.2",
            "setuptools<81",
            "colorama==0.4.4",
            "colorlog==4.7.2",
            *["psutil", "pyyaml", "tabulate", "tensorboard", "texttable", "thop", "tqdm"],
        ],
        # Its Ray serves only its tuner, is large, and has no wheel past Python 3.11.
        ["--no-deps", "recbole==1.2.1"],
    ],
    "irspack": [["irspack==0.5.2"]],
    "rectools": [[_TORCH], ["rectools[torch]==0.19.0"]],
}


def install(peer: str, folder: Path) -> Path:
    """Make the peer's environment unless it is there already, and return its Python."""
    home = folder / peer
    python = home / ("Scripts/python.exe" if sys.platform == "win32" else "bin/python")
    receipt, wanted = home / "installed.json", json.dumps(STEPS[peer])
    if receipt.exists() and receipt.read_text() == wanted:
        return python
    if peer == "recbole" and sys.version_info >= (3, 13):
        sys.exit("RecBole needs NumPy 1, and so Python 3.11 or 3.12. Or pass --parts irspack.")
    print(f"Installing {peer} into {home}", file=sys.stderr)
    venv.create(home, with_pip=True)
    for step in STEPS[peer]:
        done = subprocess.run(
            [python, "-m", "pip", "install", "--no-compile", *step], capture_output=True, text=True
        )
        if done.returncode:
            sys.exit(f"Could not install {peer}:\n{done.stderr}")
    receipt.write_text(wanted)
    return python
