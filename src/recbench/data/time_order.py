"""The order of each user's interactions in a finished split, for the models that read it."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from recbench.data.hashing import index_ids, mix, seeded
from recbench.data.log import Ids
from recbench.data.part import Part


def time_order(
    part: Part, user_ids: NDArray[np.object_], item_ids: NDArray[np.object_], seed: int
) -> NDArray[np.intp]:
    """The part's rows by user and then by time. Ties go as in a temporal split with this seed."""
    assert part.timestamps is not None
    ties: NDArray[np.integer] | None = part.file_rows
    if ties is None:
        ties = mix(seeded(id_hashes(user_ids), seed)[part.users] ^ id_hashes(item_ids)[part.items])
    return np.lexsort((ties, part.timestamps, part.users))


def id_hashes(ids: NDArray[np.object_]) -> NDArray[np.uint64]:
    index, positions = index_ids(Ids.of(pa.array(ids, pa.string())))
    return index.hashes[positions]


def users_out_of_order(parts: Sequence[Part], n_users: int, ties: bool) -> NDArray[np.bool_]:
    """[users]: whether a row is older than one in an earlier part or, with `ties`, as old."""
    found, newest = np.zeros(n_users, bool), np.full(n_users, np.iinfo(np.int64).min)
    is_early = np.less_equal if ties else np.less
    for part in filter(len, parts):
        assert part.timestamps is not None
        found[part.users[is_early(part.timestamps, newest[part.users])]] = True
        np.maximum.at(newest, part.users, part.timestamps)
    return found
