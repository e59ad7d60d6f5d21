"""Low-rank changes to an encoder's kernels, with a head: a whole model in about a megabyte."""

from collections.abc import Mapping

import numpy as np

from a2text.pretrained.checkpoint import Checkpoint

# For each kernel that it changes, two factors in 8 bits and a scale for each rank. Then a head.
Adapter = dict[str, np.ndarray]

_LEVELS = 127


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
