"""Seeding Keras."""

import random
from collections.abc import Iterator
from contextlib import contextmanager

import keras
from keras.src.random import seed_generator


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """Layers built in the block get the same weights and dropout for the same seed."""
    keras.utils.set_random_seed(seed)
    # They draw seeds from Python's global generator, and so do a Dask worker's other threads.
    seed_generator.python_random = random.Random(seed)
    try:
        yield
    finally:
        seed_generator.python_random = random
