"""Stable hashes. They stand in for every order that must not depend on the order of rows."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from recbench.data.log import Ids

Hashes = NDArray[np.uint64]


@dataclass(frozen=True, eq=False)
class Index:
    """Distinct ids in the order of their hashes. An id's position is its index."""

    ids: pa.Array
    hashes: Hashes

    def __len__(self) -> int:
        return len(self.hashes)

    def only(self, codes: NDArray[np.int32]) -> tuple["Index", NDArray[np.int32]]:
        """Leave out the ids that `codes` does not use, and number the codes again."""
        used = np.zeros(len(self), bool)
        used[codes] = True
        renumbered = np.cumsum(used, dtype=np.int32) - np.int32(1)
        return Index(self.ids.filter(used), self.hashes[used]), renumbered[codes]


def index_ids(column: Ids) -> tuple[Index, NDArray[np.int32]]:
    """The index of a column's ids, and each row's position in it."""
    encoded = column.distinct.cast(pa.binary()).to_pylist()
    digests = b"".join(hashlib.blake2b(text, digest_size=8).digest() for text in encoded)
    hashes = np.frombuffer(digests, "<u8").astype(np.uint64)
    keys = pa.table({"hash": hashes, "id": column.distinct})
    order = pc.sort_indices(keys, [("hash", "ascending"), ("id", "ascending")]).to_numpy()
    position = np.empty(len(order), np.int32)
    position[order] = np.arange(len(order))
    return Index(column.distinct.take(order), hashes[order]), position[column.codes]


def mix(values: Hashes) -> Hashes:
    """SplitMix64's output function: a one-to-one scramble of 64 bits."""
    values = values + np.uint64(0x9E3779B97F4A7C15)
    values = (values ^ (values >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    values = (values ^ (values >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return values ^ (values >> np.uint64(31))


def seeded(hashes: Hashes, seed: int) -> Hashes:
    return mix(hashes ^ mix(np.array([seed], np.uint64)))


def fingerprint(arrays: Iterable[NDArray[np.integer]]) -> str:
    digest = hashlib.sha256()
    for array in arrays:
        digest.update(len(array).to_bytes(8, "little"))
        digest.update(np.ascontiguousarray(array, array.dtype.newbyteorder("<")).data)
    return digest.hexdigest()[:32]
