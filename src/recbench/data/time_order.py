"""The order of each user's interactions in a finished split, for the models that read it."""

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from recbench.data.hashing import index_ids, mix, seeded
from recbench.data.log import Ids
from recbench.data.split import Part


def time_order(
    part: Part, user_ids: NDArray[np.object_], item_ids: NDArray[np.object_], seed: int
) -> NDArray[np.intp]:
    """The part's rows by user and then by time. Ties go as in a temporal split with this seed."""
    assert part.timestamps is not None
    ties: NDArray[np.integer] | None = part.file_rows
    if ties is None:
        ties = mix(seeded(_hashes(user_ids), seed)[part.users] ^ _hashes(item_ids)[part.items])
    return np.lexsort((ties, part.timestamps, part.users))


def _hashes(ids: NDArray[np.object_]) -> NDArray[np.uint64]:
    index, positions = index_ids(Ids.of(pa.array(ids, pa.string())))
    return index.hashes[positions]
