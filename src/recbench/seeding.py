"""Seeds for the global generators of Python and NumPy, from which a user's code may draw."""

import random
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np


def seed_globals(seed: int) -> None:
    random.seed(seed)
    np.random.seed([seed % 2**32, seed >> 32])  # noqa: NPY002


@contextmanager
def globals_restored() -> Iterator[None]:
    """Give the caller's random state back afterwards."""
    of_python, of_numpy = random.getstate(), np.random.get_state()  # noqa: NPY002
    try:
        yield
    finally:
        random.setstate(of_python)
        np.random.set_state(of_numpy)  # noqa: NPY002
