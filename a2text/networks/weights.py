"""A network's weights, with the same values and names in every process."""

import random
import re
import threading
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

import keras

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


def named_weights(model: keras.Model) -> dict[str, keras.Variable]:
    """The weights of ``model``, under names such as ``logits/bias`` and ``dense_2/kernel``."""
    layers = [layer for layer in model.layers if layer.weights]
    return {
        f"{layer_name}/{name}": weight
        for layer_name, layer in zip(_renumbered(x.name for x in layers), layers, strict=True)
        for name, weight in zip(
            _renumbered(weight.name for weight in layer.weights), layer.weights, strict=True
        )
    }


def _renumbered(names: Iterable[str]) -> Iterator[str]:
    """Keras numbers names by all that the process has built. These count within one model."""
    counts: Counter[str] = Counter()
    for name in names:
        stem = re.sub(r"(_\d+)+$", "", name)
        counts[stem] += 1
        yield stem if counts[stem] == 1 else f"{stem}_{counts[stem]}"
