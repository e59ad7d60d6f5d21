"""The training loop: batches of like length, a masked loss, averaged weights, early stopping."""

import itertools
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import keras
import numpy as np
import tensorflow as tf

# Integer matrices are sequences padded with zeros; everything else is a plain feature.
Inputs = Mapping[str, np.ndarray]

# Sorting more batches together saves more padding, but batches of one length learn worse.
_BATCHES_SORTED_TOGETHER = 4
_AVERAGE_EVERY = 4
_MIN_ROUND_STEPS, _MAX_ROUND_STEPS = 12, 250
_MIN_ROUNDS, _MIN_STALLED_STEPS = 4, 50
_MIN_IMPROVEMENT = 0.002
_CLEARLY_WORSE = 1.012


@dataclass(frozen=True)
class Schedule:
    """A round is half an epoch, within limits, and ends with a validation."""

    learning_rate: float = 0.003
    max_rounds: int = 20
    patience: int = 2


def masked_loss(targets: tf.Tensor, logits: tf.Tensor) -> tf.Tensor:
    """Mean cross-entropy over the labels that are known."""
    known = tf.math.is_finite(targets)
    losses = tf.nn.sigmoid_cross_entropy_with_logits(tf.where(known, targets, 0), logits)
    weights = tf.cast(known, tf.float32)
    return tf.math.divide_no_nan(tf.reduce_sum(losses * weights), tf.reduce_sum(weights))


def fit_network(
    model: keras.Model,
    inputs: Inputs,
    targets: np.ndarray,
    split: tuple[np.ndarray, np.ndarray],
    schedule: Schedule,
    seed: int,
) -> np.ndarray:
    """Leave ``model`` with its best weights. Returns each round's training and validation loss."""
    training, validation = split
    batch_size = int(np.clip(len(training) // 150, 32, 128 if len(training) < 100_000 else 512))
    steps = int(np.clip(len(training) / batch_size / 2, _MIN_ROUND_STEPS, _MAX_ROUND_STEPS))
    lengths = sum(
        (np.count_nonzero(values, 1) for values in inputs.values() if _is_sequence(values)),
        start=np.zeros(len(targets), np.int64),
    )
    batches = shuffled_batches(training, lengths, batch_size, np.random.default_rng(seed))
    by_length = validation[np.argsort(lengths[validation], kind="stable")]
    validation_batches = np.array_split(by_length, 1 + len(by_length) // 256)
    trainer = _Trainer(model, inputs, targets, schedule.learning_rate, decay=1 - 4 / steps)

    curve, best, best_loss, stalled = [], model.get_weights(), np.inf, 0
    for _ in range(schedule.max_rounds):
        training_loss = trainer.train(itertools.islice(batches, steps))
        loss, weights = trainer.validate(validation_batches)
        curve.append((training_loss, loss))
        stalled = 0 if loss < best_loss * (1 - _MIN_IMPROVEMENT) else stalled + 1
        if loss < best_loss:
            best, best_loss = weights, loss
        # Short rounds are noisy, and a network may not have left its first plateau yet.
        settled = len(curve) >= _MIN_ROUNDS and stalled * steps >= _MIN_STALLED_STEPS
        if settled and (stalled >= schedule.patience or loss > best_loss * _CLEARLY_WORSE):
            break
    model.set_weights(best)
    return np.array(curve, np.float32)


def _is_sequence(values: np.ndarray) -> bool:
    return values.ndim == 2 and values.dtype.kind == "i"


def shuffled_batches(
    rows: np.ndarray, lengths: np.ndarray, size: int, random: np.random.Generator
) -> Iterator[np.ndarray]:
    while True:
        pools = np.array_split(
            random.permutation(rows), 1 + len(rows) // (size * _BATCHES_SORTED_TOGETHER)
        )
        batches = [
            batch
            for pool in pools
            for batch in np.array_split(
                pool[np.argsort(lengths[pool], kind="stable")], -(-len(pool) // size)
            )
        ]
        yield from (batches[index] for index in random.permutation(len(batches)))


class _Trainer:
    """Adam steps, and a running average of the weights, which is what gets validated and kept."""

    def __init__(
        self, model: keras.Model, inputs: Inputs, targets: np.ndarray, rate: float, decay: float
    ) -> None:
        self._model, self._inputs, self._targets, self._decay = model, inputs, targets, decay
        self._average = model.get_weights()
        self._updates = 0
        variables = model.trainable_variables
        optimizer = keras.optimizers.Adam(rate)
        optimizer.build(variables)

        def step(batch: dict[str, tf.Tensor], wanted: tf.Tensor) -> tf.Tensor:
            with tf.GradientTape() as tape:
                loss = masked_loss(wanted, model(batch, training=True))
            gradients = tape.gradient(loss, [variable.value for variable in variables])
            optimizer.apply([tf.convert_to_tensor(gradient) for gradient in gradients])
            return loss

        signature = [
            {
                name: tf.TensorSpec(
                    [None, None] if _is_sequence(values) else [None, *values.shape[1:]],
                    values.dtype,
                )
                for name, values in inputs.items()
            },
            tf.TensorSpec([None, targets.shape[1]]),
        ]
        self._step = tf.function(step, autograph=False).get_concrete_function(*signature)
        self._loss = tf.function(
            lambda batch, wanted: masked_loss(wanted, model(batch)), autograph=False
        ).get_concrete_function(*signature)

    def train(self, batches: Iterator[np.ndarray]) -> float:
        losses = []
        for rows in batches:
            losses.append(float(self._step(*self._batch(rows))))
            if len(losses) % _AVERAGE_EVERY == 0:
                self._updates += 1
                share = (1 - self._decay) / (1 - self._decay**self._updates)
                for average, current in zip(self._average, self._model.get_weights(), strict=True):
                    average += share * (current - average)
        return float(np.mean(losses))

    def validate(self, batches: list[np.ndarray]) -> tuple[float, list[np.ndarray]]:
        current = self._model.get_weights()
        self._model.set_weights(self._average)
        losses = [float(self._loss(*self._batch(rows))) for rows in batches]
        self._model.set_weights(current)
        return float(np.mean(losses)), [average.copy() for average in self._average]

    def _batch(self, rows: np.ndarray) -> tuple[dict[str, tf.Tensor], tf.Tensor]:
        batch = {}
        for name, values in self._inputs.items():
            picked = values[rows]
            if _is_sequence(values):
                picked = picked[:, : np.count_nonzero(picked, 1).max()]
            batch[name] = tf.constant(picked)
        return batch, tf.constant(self._targets[rows])
