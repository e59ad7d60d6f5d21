"""A few narrow layers, cut from the bottom of an encoder."""

import numpy as np
import tensorflow as tf
from sklearn.linear_model import Ridge

from a2text.pretrained.checkpoint import Checkpoint, Tokens
from a2text.pretrained.transformer import run_layers

_DAMPING = 0.01


def narrowed(
    encoder: Checkpoint, sample: Tokens, depth: int, attention_width: int, units: int
) -> Checkpoint:
    """The first ``depth`` layers of ``encoder``, with the heads and ``units`` that do the most.

    That is judged on a ``sample`` of texts. The heads left are ``attention_width`` wide in all.
    """
    seen: list[tf.Tensor] = []
    states = encoder.embed(sample, encoder.embeddings)
    size = encoder.width // encoder.architecture.heads
    run_layers(states, encoder.layers[:depth], encoder.architecture, watch=seen.append)
    outputs = iter(values.numpy()[: len(states.values)] for values in seen)
    layers = []
    for layer, attended, activated in zip(encoder.layers, outputs, outputs, strict=False):
        heads = _largest(
            _effect(attended, layer[2]).reshape(-1, size).sum(1), max(attention_width // size, 1)
        )
        kept = (heads[:, None] * size + np.arange(size)).ravel()
        thrice = np.concatenate([kept + part * encoder.width for part in range(3)])
        hidden = _largest(_effect(activated, layer[8]), units)
        attention = [layer[0][:, thrice], layer[1][thrice], *_refitted(attended, kept, *layer[2:4])]
        forward = [
            layer[6][:, hidden],
            layer[7][hidden],
            *_refitted(activated, hidden, *layer[8:10]),
        ]
        layers.append([*attention, *layer[4:6], *forward, *layer[10:]])
    return Checkpoint(encoder.architecture, encoder.embeddings, layers)


def _effect(values: np.ndarray, kernel: np.ndarray) -> np.ndarray:
    """The variance that each column of ``values`` passes on through ``kernel``."""
    return values.var(0) * np.square(kernel).sum(1)


def _largest(effects: np.ndarray, count: int) -> np.ndarray:
    return np.sort(np.argsort(-effects, kind="stable")[:count])


def _refitted(
    values: np.ndarray, kept: np.ndarray, kernel: np.ndarray, bias: np.ndarray
) -> list[np.ndarray]:
    """A kernel and bias for the ``kept`` columns, which make up for the others where they can."""
    left, lost = values[:, kept], values @ kernel - values[:, kept] @ kernel[kept]
    fit = Ridge(_DAMPING * len(left) * left.var(0).mean() + 1e-9).fit(left, lost)
    return [
        (kernel[kept] + fit.coef_.T).astype(np.float32),
        (bias + fit.intercept_).astype(np.float32),
    ]
