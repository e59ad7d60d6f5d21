"""Fine-tuning: a fixed number of epochs of Adam, with warm-up and decay."""

import itertools
import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import tensorflow as tf

from a2text.networks.adam import Adam
from a2text.networks.fitting import Labelled, shuffled_batches
from a2text.text.fields import Fields, take, to_tensors

_WARM_UP = 0.08
# Unless they are given, the epochs are kept within these steps; but never under one, or over six.
_USUAL_EPOCHS, _STEPS, _MOST_EPOCHS = 2, (200, 750), 6
_CURVE_POINTS = 10


def fine_tune(
    forward: Callable[[Fields], tf.Tensor],
    variables: Sequence[tf.Variable],
    rates: Sequence[float],
    fields: Fields,
    lengths: np.ndarray,
    labelled: Labelled,
    seed: int,
    epochs: float,
    batch_size: int,
    after_step: Callable[[Adam, int], None] = lambda *_: None,
    restore: Callable[[Adam], None] = lambda _: None,
) -> np.ndarray:
    """Train some variables, and return the loss over time.

    Args:
        forward: Ops from a batch of fields to logits.
        variables: Those to train.
        rates: Each one's peak learning rate.
        fields: The rows.
        lengths: Each row's, so that a batch can have rows of like length.
        labelled: Their targets.
        seed: Decides their order.
        epochs: Passes over them, or 0 for a number that suits how many they are.
        batch_size: Rows in a step.
        after_step: Called with the optimiser and the number of steps in all.
        restore: May load the optimiser of an interrupted training, which then goes on.
    """
    per_epoch = -(-len(lengths) // batch_size)
    usual = np.clip(
        np.clip(_USUAL_EPOCHS * per_epoch, *_STEPS), per_epoch, _MOST_EPOCHS * per_epoch
    )
    steps = math.ceil(epochs * per_epoch or usual)
    optimiser = Adam(variables, second_decay=0.99)

    @tf.function(autograph=False, reduce_retracing=True)
    def step(batch: Any, wanted: Any) -> tf.Tensor:
        with tf.GradientTape() as tape:
            loss = labelled.loss(wanted, forward(batch))
        rising = (optimiser.steps + 1) / (_WARM_UP * steps)
        falling = (1 - optimiser.steps / steps) / (1 - _WARM_UP)
        share = tf.reduce_min([rising, falling, 1.0])
        optimiser.minimise(loss, tape, [rate * share for rate in rates])
        return loss

    batches = shuffled_batches(
        np.arange(len(lengths)), lengths, batch_size, np.random.default_rng(seed)
    )
    restore(optimiser)
    losses = []
    for rows in itertools.islice(batches, int(optimiser.steps), steps):
        losses.append(float(step(to_tensors(take(fields, rows)), labelled.tensors(rows))))
        after_step(optimiser, steps)
    parts = np.array_split(losses, min(_CURVE_POINTS, len(losses)))
    return np.array([(part.mean(), np.nan) for part in parts], np.float32)
