"""Seeding Keras."""

import random
import threading
from collections.abc import Iterator
from contextlib import contextmanager

_ONE_AT_A_TIME = threading.RLock()


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """Layers built in the block get the same weights and dropout for the same ``seed``.

    They draw their seeds from Python's global generator, which is put back afterwards.
    """
    with _ONE_AT_A_TIME:
        before = random.getstate()
        random.seed(seed)
        try:
            yield
        finally:
            random.setstate(before)
