"""The training loop: batches of like length, a masked loss, averaged weights, early stopping."""

import itertools
import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from a2text.networks.adam import Adam
from a2text.text.fields import to_tensors
from ensembles.tasks import LABELS, Task

# Integer matrices are sequences padded with zeros; everything else is a feature or a ragged bag.
Inputs = Mapping[str, Any]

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

    learning_rate: float
    max_rounds: int
    patience: int
    # Zero follows the number of rows.
    batch_size: int = 0
    # Unless it is zero, this takes the place of max_rounds.
    epochs: float = 0.0


@dataclass(frozen=True)
class Labelled:
    """What a loss needs of some rows: their ``targets``, their ``weights``, and the ``task``."""

    targets: np.ndarray
    weights: np.ndarray
    task: Task = LABELS

    def __add__(self, other: "Labelled") -> "Labelled":
        targets = np.concatenate([self.targets, other.targets])
        return Labelled(targets, np.concatenate([self.weights, other.weights]), self.task)

    def tensors(self, rows: np.ndarray | slice = np.s_[:]) -> tuple[tf.Tensor, tf.Tensor]:
        """The targets and weights of ``rows``."""
        return tf.constant(self.targets[rows]), tf.constant(self.weights[rows], tf.float32)

    def loss(self, wanted: tuple[tf.Tensor, tf.Tensor], logits: tf.Tensor) -> tf.Tensor:
        """The mean loss of a batch's ``logits``. ``wanted`` is its part of ``tensors``."""
        return self.task.graph_loss(tf, wanted[0], logits, wanted[1])


def fit_network(
    model: keras.Model,
    inputs: Inputs,
    labelled: Labelled,
    split: tuple[np.ndarray, np.ndarray],
    schedule: Schedule,
    seed: int,
) -> np.ndarray:
    """Leave ``model`` with its best weights. Returns each round's training and validation loss."""
    training, validation = split
    usual_size = int(np.clip(len(training) // 150, 32, 128 if len(training) < 100_000 else 512))
    batch_size = schedule.batch_size or usual_size
    steps = int(np.clip(len(training) / batch_size / 2, _MIN_ROUND_STEPS, _MAX_ROUND_STEPS))
    most_steps = math.ceil(schedule.epochs * len(training) / batch_size)
    most_steps = most_steps or schedule.max_rounds * steps
    lengths = sum(
        (np.count_nonzero(values, 1) for values in inputs.values() if _is_sequence(values)),
        start=np.zeros(len(labelled.targets), np.int64),
    )
    batches = shuffled_batches(training, lengths, batch_size, np.random.default_rng(seed))
    by_length = validation[np.argsort(lengths[validation], kind="stable")]
    validation_batches = np.array_split(by_length, 1 + len(by_length) // 256)
    trainer = _Trainer(model, inputs, labelled, schedule.learning_rate, decay=1 - 4 / steps)

    curve, best, best_loss, stalled = [], model.get_weights(), np.inf, 0
    for done in range(0, most_steps, steps):
        training_loss = trainer.train(itertools.islice(batches, min(steps, most_steps - done)))
        loss, weights = trainer.validate(validation_batches)
        curve.append((training_loss, loss))
        stalled = 0 if loss < best_loss * (1 - _MIN_IMPROVEMENT) else stalled + 1
        if loss < best_loss:
            best, best_loss = weights, loss
        # Short rounds are noisy, and a network may not have left its first plateau yet.
        settled = len(curve) >= _MIN_ROUNDS and stalled * steps >= _MIN_STALLED_STEPS
        if settled and stalled + (loss > best_loss * _CLEARLY_WORSE) >= schedule.patience:
            break
    model.set_weights(best)
    return np.array(curve, np.float32)


def _is_sequence(values: object) -> bool:
    return isinstance(values, np.ndarray) and values.ndim == 2 and values.dtype.kind == "i"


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
    """Adam steps, and a running average of the weights, which is what gets validated and kept.

    Several steps make one call into the graph, since each takes only milliseconds.
    """

    def __init__(
        self, model: keras.Model, inputs: Inputs, labelled: Labelled, rate: float, decay: float
    ) -> None:
        self._model, self._rate, self._decay = model, rate, decay
        self._sequences = {name for name, values in inputs.items() if _is_sequence(values)}
        self._data = (to_tensors(inputs), labelled.tensors())
        self._loss = labelled.loss
        self._variables = [variable.value for variable in model.trainable_variables]
        self._averages = [tf.Variable(variable) for variable in self._variables]
        self._optimiser = Adam(self._variables)
        self._follow = tf.function(self._move_averages, autograph=False).get_concrete_function(
            tf.TensorSpec([])
        )
        self._train = self._over_batches(self._step)
        self._validate = self._over_batches(lambda batch, wanted: self._loss(wanted, model(batch)))

    def _move_averages(self, share: tf.Tensor) -> None:
        for variable, average in zip(self._variables, self._averages, strict=True):
            average.assign_add(share * (variable - average))

    def _step(self, batch: dict[str, tf.Tensor], wanted: Any) -> tf.Tensor:
        with tf.GradientTape() as tape:
            loss = self._loss(wanted, self._model(batch, training=True))
        self._optimiser.minimise(loss, tape, [self._rate] * len(self._variables))
        return loss

    def _over_batches(
        self, function: Callable[..., tf.Tensor]
    ) -> Callable[[list[np.ndarray]], float]:
        """The mean of ``function`` over batches, each cut to its own longest row."""

        def loop(data: Any, rows: tf.Tensor, splits: tf.Tensor) -> tf.Tensor:
            def body(index: tf.Tensor, total: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
                picked = rows[splits[index] : splits[index + 1]]
                batch, wanted = tf.nest.map_structure(lambda part: tf.gather(part, picked), data)
                for name in self._sequences:
                    longest = tf.reduce_max(tf.math.count_nonzero(batch[name], 1, dtype=tf.int32))
                    batch[name] = batch[name][:, :longest]
                return index + 1, total + function(batch, wanted)

            more = tf.size(splits) - 1
            return tf.while_loop(lambda i, _: i < more, body, (0, 0.0), parallel_iterations=1)[1]

        indices = tf.TensorSpec([None], tf.int64)
        traced = tf.function(loop, autograph=False).get_concrete_function(
            self._data, indices, indices
        )

        def mean(batches: list[np.ndarray]) -> float:
            splits = np.cumsum([0, *map(len, batches)])
            return float(traced(self._data, np.concatenate(batches), splits)) / len(batches)

        return mean

    def train(self, batches: Iterator[np.ndarray]) -> float:
        losses = []
        while some := list(itertools.islice(batches, _AVERAGE_EVERY)):
            losses.append(self._train(some))
            updates = math.ceil(float(self._optimiser.steps) / _AVERAGE_EVERY)
            self._follow(tf.constant((1 - self._decay) / (1 - self._decay**updates)))
        return float(np.mean(losses))

    def validate(self, batches: list[np.ndarray]) -> tuple[float, list[np.ndarray]]:
        current = self._model.get_weights()
        for variable, average in zip(self._variables, self._averages, strict=True):
            variable.assign(average)
        loss, averaged = self._validate(batches), self._model.get_weights()
        self._model.set_weights(current)
        return loss, averaged
