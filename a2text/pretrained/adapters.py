"""Low-rank changes to an encoder's kernels, with a head: a whole model in about a megabyte."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import tensorflow as tf

from a2text.pretrained.checkpoint import Checkpoint
from a2text.pretrained.transformer import constants

# For each kernel that it changes, two factors in 8 bits and a scale for each rank. Then a head.
Adapter = dict[str, np.ndarray]

_LEVELS = 127


def new_factors(
    weights: Mapping[str, np.ndarray], rank: int, random: np.random.Generator
) -> dict[str, tf.Variable]:
    """Two factors of this ``rank`` for each kernel in ``weights``, whose product starts at zero."""
    factors = {}
    for name, (rows, columns) in ((n, one.shape) for n, one in weights.items() if one.ndim == 2):
        down = random.normal(0, rows**-0.5, (rows, rank)).astype(np.float32)
        factors[f"{name}/down"] = tf.Variable(down)
        factors[f"{name}/up"] = tf.Variable(tf.zeros([rank, columns]))
    return factors


def beside_factors(
    weights: Mapping[str, np.ndarray], factors: Mapping[str, tf.Variable], products: tf.DType
) -> list[Any]:
    """Fixed ``weights`` with their ``factors``, as ``run_layers`` takes them for ``products``."""
    return [
        (one, factors[f"{name}/down"], factors[f"{name}/up"]) if f"{name}/up" in factors else one
        for name, one in zip(weights, constants([*weights.values()], products), strict=True)
    ]


def packed_factors(name: str, down: np.ndarray, up: np.ndarray) -> Adapter:
    """The part of an adapter that adds ``down @ up`` to the kernel with this ``name``."""
    steps = [np.abs(one).max(1, keepdims=True) / _LEVELS + 1e-12 for one in (down.T, up)]
    return {
        f"{name}/down": np.round(down.T / steps[0]).astype(np.int8),
        f"{name}/up": np.round(up / steps[1]).astype(np.int8),
        f"{name}/scale": (steps[0] * steps[1]).astype(np.float32),
    }


def adapted(encoder: Checkpoint, adapter: Mapping[str, np.ndarray]) -> Checkpoint:
    """``encoder`` with the changes of ``adapter`` added to its kernels."""

    def change(name: str) -> np.ndarray:
        down, up, scale = (adapter[f"{name}/{part}"] for part in ("down", "up", "scale"))
        # In whole numbers that doubles hold exactly, so that every machine gets the same digest.
        unit = 2.0 ** (np.frexp(scale.max())[1] - 24)
        return (unit * ((down * np.round(scale / unit).astype(np.float64)).T @ up)).astype(
            np.float32
        )

    weights = encoder.tunable(encoder.depth)
    return encoder.with_weights(
        {n: a + change(n) for n, a in weights.items() if f"{n}/down" in adapter}
    )
