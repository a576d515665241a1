"""A split of one's own. From the repository's root:

python -m recbench -m --config-dir examples/plugin model=pop,ease split=ro_rs,weekend
"""

import numpy as np
import pandas as pd


def cut(rows: pd.DataFrame, *, seed: int, share: float) -> np.ndarray:
    """Learn from the working days. A `share` of the other rows validates, and the rest tests."""
    is_weekend = pd.to_datetime(rows["timestamp"], unit="s").dt.dayofweek >= 5
    validates = np.random.default_rng(seed).random(len(rows)) < share
    return np.where(is_weekend, np.where(validates, "valid", "test"), "train")
