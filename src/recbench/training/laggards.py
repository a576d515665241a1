"""When a race gives a trial up."""

from collections.abc import Sequence

import numpy as np

_WARM = 0.95  # no trial is judged before the age at which the leader had this share of its score
_FAR = 0.85  # a trial below this share may be on a plateau, and gets the leader's whole time
_RECENT, _HOPE = 0.25, 3  # it may hope for 3 times its gain over the last quarter of its epochs


def give_up_at(curve: Sequence[float], leader: Sequence[float], pace: float) -> int:
    """The first epoch at which a trial cannot catch up with the leader any more, or 0.

    The curves have a validation score for each epoch, or -inf. `pace` is the trial's learning rate
    as a share of the leader's: a slower one gets that much longer.
    """
    so_far, goal = np.maximum.accumulate(curve), max(leader)
    warm = int(np.argmax(np.array(leader) >= _WARM * goal)) + 1
    for epoch in np.flatnonzero(np.isfinite(curve)) + 1:
        best, earlier = so_far[epoch - 1], so_far[max(0, int(epoch * (1 - _RECENT)) - 1)]
        due = len(leader) if best < _FAR * goal else max(4, warm)
        if epoch * min(1, pace) >= due and best + _HOPE * (best - earlier) < goal:
            return int(epoch)
    return 0
