"""Names for a network's weights that are the same in every process."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator

import keras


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
