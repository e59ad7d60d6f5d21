"""Low-rank changes to an encoder's kernels, with a head: a whole model in about a megabyte."""

from collections.abc import Mapping

import numpy as np
import tensorflow as tf

from a2text.networks.fitting import Labelled
from a2text.pretrained.checkpoint import Checkpoint
from a2text.pretrained.fine_tuning import fine_tune
from a2text.pretrained.transformer import constants, product_type
from a2text.text.fields import Fields
from a2text.text.ragged import Ragged

# For each kernel, its two factors in 8 bits and a scale for each rank. Then ``head/kernel``.
Adapter = dict[str, np.ndarray]

_LEVELS = 127


def train_adapter(
    encoder: Checkpoint,
    tokens: tuple[Ragged, Ragged],
    targets: np.ndarray,
    offsets: np.ndarray,
    seed: int,
    rank: int = 16,
    learning_rate: float = 1e-3,
) -> Adapter:
    """One pass over the ``tokens`` and their ``targets``, changing every kernel of ``encoder``.

    ``offsets`` are added to each row's logit, so that the model need not learn a source's base
    rate. ``seed`` decides the start and the order; ``rank`` and ``learning_rate`` are the changes'.
    """
    random, products = np.random.default_rng(seed), product_type()
    weights = encoder.tunable(encoder.depth)
    factors = {
        name: (
            tf.Variable(random.normal(0, len(a) ** -0.5, (len(a), rank)).astype(np.float32)),
            tf.Variable(tf.zeros([rank, a.shape[1]])),
        )
        for name, a in weights.items()
        if a.ndim == 2
    }
    fixed = dict(zip(weights, constants(list(weights.values())), strict=True))
    changed = [(w, *factors[name]) if name in factors else w for name, w in fixed.items()]
    head = tf.Variable(random.normal(0, 0.02, (encoder.width, 1)).astype(np.float32))
    network = encoder.network(encoder.depth, products)

    def forward(batch: Fields) -> tf.Tensor:
        ids = batch["tokens"][0]
        states = network(batch["tokens"], changed)
        means = tf.math.unsorted_segment_mean(states, ids.value_rowids(), ids.nrows())
        return means @ head + batch["offsets"]

    variables = [head, *(factor for pair in factors.values() for factor in pair)]
    fields = {"tokens": tokens, "offsets": offsets.astype(np.float32)[:, None]}
    rates = [learning_rate] * len(variables)
    labelled = Labelled(targets, np.ones(len(targets)))
    fine_tune(forward, variables, rates, fields, tokens[0].lengths(), labelled, seed, 1.0, 32)
    adapter = {"head/kernel": head.numpy()}
    for name, pair in factors.items():
        down, up = pair[0].numpy().T, pair[1].numpy()
        steps = [np.abs(one).max(1, keepdims=True) / _LEVELS + 1e-12 for one in (down, up)]
        adapter[f"{name}/down"] = np.round(down / steps[0]).astype(np.int8)
        adapter[f"{name}/up"] = np.round(up / steps[1]).astype(np.int8)
        adapter[f"{name}/scale"] = (steps[0] * steps[1]).astype(np.float32)
    return adapter


def adapted(encoder: Checkpoint, adapter: Mapping[str, np.ndarray]) -> Checkpoint:
    """``encoder`` with the changes of ``adapter`` added to its kernels."""

    def change(name: str) -> np.ndarray:
        # Summed in a fixed order, so that the result has the same digest on every machine.
        parts = zip(*(adapter[f"{name}/{part}"] for part in ("down", "up", "scale")), strict=True)
        return sum(np.outer(down * scale, up) for down, up, scale in parts)  # type: ignore[return-value]

    weights = encoder.tunable(encoder.depth)
    return encoder.with_weights(
        {n: a + change(n) for n, a in weights.items() if f"{n}/down" in adapter}
    )
