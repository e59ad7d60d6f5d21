"""Fine-tuning: a fixed number of epochs of Adam, with warm-up and decay."""

import itertools
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import tensorflow as tf

from a2text.networks.adam import Adam
from a2text.networks.fitting import masked_loss, shuffled_batches
from a2text.text.fields import Fields, take, to_tensors

_WARM_UP = 0.08
# The epochs that are asked for are kept within these steps; but never under one, or over six.
_STEPS, _MOST_EPOCHS = (200, 750), 6
_CURVE_POINTS = 10


def fine_tune(
    forward: Callable[[Fields], tf.Tensor],
    variables: Sequence[tf.Variable],
    rates: Sequence[float],
    fields: Fields,
    lengths: np.ndarray,
    targets: np.ndarray,
    seed: int,
    epochs: float,
    batch_size: int,
) -> np.ndarray:
    """``rates`` are each variable's peak. Returns the training loss over time."""
    per_epoch = -(-len(targets) // batch_size)
    steps = int(np.clip(np.clip(epochs * per_epoch, *_STEPS), per_epoch, _MOST_EPOCHS * per_epoch))
    optimiser = Adam(variables, second_decay=0.99)

    @tf.function(autograph=False, reduce_retracing=True)
    def step(batch: Any, wanted: tf.Tensor) -> tf.Tensor:
        with tf.GradientTape() as tape:
            loss = masked_loss(wanted, forward(batch))
        rising = (optimiser.steps + 1) / (_WARM_UP * steps)
        falling = (1 - optimiser.steps / steps) / (1 - _WARM_UP)
        share = tf.reduce_min([rising, falling, 1.0])
        optimiser.minimise(loss, tape, [rate * share for rate in rates])
        return loss

    batches = shuffled_batches(
        np.arange(len(targets)), lengths, batch_size, np.random.default_rng(seed)
    )
    losses = [
        float(step(to_tensors(take(fields, rows)), tf.constant(targets[rows])))
        for rows in itertools.islice(batches, steps)
    ]
    parts = np.array_split(losses, min(_CURVE_POINTS, steps))
    return np.array([(part.mean(), np.nan) for part in parts], np.float32)
