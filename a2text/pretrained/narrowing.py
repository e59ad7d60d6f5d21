"""A few narrow layers, cut from the bottom of an encoder."""

import numpy as np

from a2text.pretrained.checkpoint import Checkpoint


def narrowed(encoder: Checkpoint, depth: int, attention_width: int, units: int) -> Checkpoint:
    """The first ``depth`` layers of ``encoder``, each with only its heaviest heads and ``units``.

    The heads that stay are ``attention_width`` wide in all.
    """
    size = encoder.width // encoder.architecture.heads
    layers = []
    for layer in encoder.layers[:depth]:
        projection, projection_bias, merge, *middle, up, up_bias, down = layer[:9]
        by_head = _weight(projection[:, 2 * encoder.width :], merge).reshape(-1, size).sum(1)
        heads = _heaviest(by_head, max(attention_width // size, 1))
        kept = (heads[:, None] * size + np.arange(size)).ravel()
        thrice = np.concatenate([kept + part * encoder.width for part in range(3)])
        hidden = _heaviest(_weight(up, down), units)
        attention = [projection[:, thrice], projection_bias[thrice], merge[kept], *middle]
        layers.append([*attention, up[:, hidden], up_bias[hidden], down[hidden], *layer[9:]])
    return Checkpoint(encoder.architecture, encoder.embeddings, layers)


def _weight(into: np.ndarray, out_of: np.ndarray) -> np.ndarray:
    return np.linalg.norm(into, axis=0) * np.linalg.norm(out_of, axis=1)


def _heaviest(weights: np.ndarray, count: int) -> np.ndarray:
    return np.sort(np.argsort(-weights, kind="stable")[:count])
