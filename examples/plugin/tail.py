"""A metric of one's own. From the repository's root:

python -m recbench -m --config-dir examples/plugin model=pop,ease "metrics=[tail]"
"""

from typing import Any

import numpy as np


def tail_share(lists: Any, below: int) -> np.ndarray:
    """The share of each list's items that have fewer than `below` training rows."""
    rare = (lists.item_counts[lists.top] < below) & (lists.top >= 0)
    return rare.mean(1)
