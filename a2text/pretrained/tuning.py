"""Fine-tuning: a fixed number of epochs of Adam, with warm-up and decay."""

import itertools
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import tensorflow as tf

from a2text.fields import Fields, take, to_tensors
from a2text.networks.fitting import masked_loss, shuffled_batches

_BATCH, _WARM_UP = 32, 0.08
_FEWEST_STEPS, _MOST_EPOCHS, _ONE_EPOCH_ROWS = 350, 6, 60_000
_BETAS = (0.9, 0.99)
_CURVE_POINTS = 10


def fine_tune(
    forward: Callable[[Fields], tf.Tensor],
    variables: Sequence[tf.Variable],
    rates: Sequence[float],
    fields: Fields,
    lengths: np.ndarray,
    targets: np.ndarray,
    seed: int,
) -> np.ndarray:
    """``rates`` are each variable's peak. Returns the training loss over time."""
    per_epoch = -(-len(targets) // _BATCH)
    epochs = 1 if len(targets) > _ONE_EPOCH_ROWS else 2
    steps = min(max(epochs * per_epoch, _FEWEST_STEPS), _MOST_EPOCHS * per_epoch)
    moments = [[tf.Variable(tf.zeros_like(v)) for _ in _BETAS] for v in variables]

    @tf.function(autograph=False, reduce_retracing=True)
    def step(batch: Any, wanted: tf.Tensor, number: tf.Tensor) -> tf.Tensor:
        with tf.GradientTape() as tape:
            loss = masked_loss(wanted, forward(batch))
        share = tf.minimum(number / (_WARM_UP * steps), (1 + (1 - number) / steps) / (1 - _WARM_UP))
        gradients = tape.gradient(loss, variables)
        for variable, (mean, square), rate, gradient in zip(
            variables, moments, rates, gradients, strict=True
        ):
            # One fused pass over each variable, where Keras's Adam takes about ten.
            tf.raw_ops.ResourceApplyAdam(
                var=variable.handle,
                m=mean.handle,
                v=square.handle,
                beta1_power=_BETAS[0] ** number,
                beta2_power=_BETAS[1] ** number,
                lr=rate * tf.minimum(share, 1),
                beta1=_BETAS[0],
                beta2=_BETAS[1],
                epsilon=1e-7,
                grad=gradient,
            )
        return loss

    batches = shuffled_batches(
        np.arange(len(targets)), lengths, _BATCH, np.random.default_rng(seed)
    )
    losses = [
        float(
            step(
                to_tensors(take(fields, rows)),
                tf.constant(targets[rows]),
                tf.constant(float(number)),
            )
        )
        for number, rows in enumerate(itertools.islice(batches, steps), 1)
    ]
    parts = np.array_split(losses, min(_CURVE_POINTS, steps))
    return np.array([(part.mean(), np.nan) for part in parts], np.float32)
