"""Layers for padded sequences. Each takes a mask, so that padding never changes a result.

A mask is ``[rows, steps, 1]``: one on tokens and zero on the padding that follows them.
"""

import keras
import numpy as np
import tensorflow as tf
from keras import layers, ops

from a2text.text.vocabulary import PADDING, RESERVED, UNKNOWN

Shape = tuple[int | None, ...]
_VERY_LOW = -1e9
_USUAL_TOKENS = 12


def sequence_input(name: str) -> keras.KerasTensor:
    return keras.Input((None,), dtype="int32", name=name)


def mask_of(ids: keras.KerasTensor) -> keras.KerasTensor:
    return ops.expand_dims(ops.cast(ops.not_equal(ids, PADDING), "float32"), -1)


def mean_pool(sequence: keras.KerasTensor, mask: keras.KerasTensor) -> keras.KerasTensor:
    """The mean of a ``[rows, steps, width]`` sequence over the steps that ``mask`` marks."""
    return ops.sum(sequence * mask, axis=1) / ops.sum(mask, axis=1)


def channel_dropout(sequence: keras.KerasTensor, rate: float) -> keras.KerasTensor:
    return layers.Dropout(rate, noise_shape=(None, 1, None))(sequence)


class LargeEmbedding(layers.Embedding):
    """Reads only the rows that it needs. Keras's own copies a table that is updated by rows."""

    def call(self, ids: tf.Tensor) -> tf.Tensor:
        return tf.gather(self.embeddings.value, ids)


class FixedDense(layers.Layer):
    """A ``kernel`` and a ``bias`` that were fitted beforehand, and stay as they are."""

    def __init__(self, kernel: np.ndarray, bias: np.ndarray) -> None:
        super().__init__()
        self._kernel, self._bias = kernel, bias

    def call(self, values: tf.Tensor) -> tf.Tensor:
        return tf.matmul(values, self._kernel) + self._bias


class MaxPool(layers.Layer):
    """The largest value over the steps, or zero if all are lower: a ReLU comes for free."""

    def call(self, sequence: tf.Tensor, present: tf.Tensor) -> tf.Tensor:
        # The pooling op has a far cheaper gradient than reduce_max.
        window = tf.stack([1, tf.shape(sequence)[1], 1, 1])
        pooled = tf.raw_ops.MaxPoolV2(
            input=(sequence * present)[:, :, None], ksize=window, strides=window, padding="VALID"
        )
        return tf.nn.relu(tf.reshape(pooled, [-1, sequence.shape[-1]]))

    def compute_output_shape(self, sequence_shape: Shape) -> Shape:
        return (sequence_shape[0], sequence_shape[2])


class PlacePool(layers.Layer):
    """A sum that keeps some of the order, for a network with no convolution or recurrence.

    It gives the sum, the ending less the opening, the first and last tokens, and the length.
    """

    def call(self, sequence: tf.Tensor, present: tf.Tensor) -> tf.Tensor:
        place, length = tf.cumsum(present, 1), tf.reduce_sum(present, 1, keepdims=True)
        even = present * tf.math.rsqrt(length)
        # The start and end markers hold the outermost places.
        ends = [tf.cast(place == wanted, tf.float32) * present for wanted in (2.0, length - 1)]
        shares = tf.concat([even, even * (2 * place / length - 1), *ends], 2)
        sums = tf.reshape(
            tf.matmul(shares, sequence, transpose_a=True), [-1, 4 * sequence.shape[-1]]
        )
        return tf.concat([sums, tf.math.log(length[:, 0] / _USUAL_TOKENS)], 1)

    def compute_output_shape(self, sequence_shape: tuple[None, None, int]) -> Shape:
        return (None, 4 * sequence_shape[2] + 1)


class TokenDropout(layers.Layer):
    """In training, turns some tokens into the unknown token."""

    def __init__(self, rate: float) -> None:
        super().__init__()
        self.rate = rate
        self.seed_generator = keras.random.SeedGenerator()

    def call(self, ids: tf.Tensor, training: bool = False) -> tf.Tensor:
        if not training:
            return ids
        dropped = keras.random.uniform(tf.shape(ids), seed=self.seed_generator) < self.rate
        return tf.where(dropped & (ids >= RESERVED), UNKNOWN, ids)

    def compute_output_shape(self, ids_shape: Shape) -> Shape:
        return ids_shape


class Stride(layers.Layer):
    """Joins every ``size`` steps into one. Blocks count from the start, whatever the padding."""

    def __init__(self, size: int) -> None:
        super().__init__()
        self.size = size

    def call(self, sequence: tf.Tensor) -> tf.Tensor:
        rows, steps = tf.shape(sequence)[0], tf.shape(sequence)[1]
        whole = tf.pad(sequence, [[0, 0], [0, -steps % self.size], [0, 0]])
        blocks = (steps + self.size - 1) // self.size
        return tf.reshape(whole, [rows, blocks, self.size * sequence.shape[-1]])

    def compute_output_shape(self, sequence_shape: tuple[None, None, int]) -> Shape:
        return (None, None, self.size * sequence_shape[2])


class BidirectionalLSTM(layers.Layer):
    """An LSTM each way, on TensorFlow's fused kernel.

    Keras's own LSTM is a graph loop, which is slower to trace, to train and to load.
    """

    def __init__(self, units: int) -> None:
        super().__init__()
        self.units = units

    def build(self, sequence_shape: tuple[None, None, int]) -> None:
        shape = (sequence_shape[2] + self.units, 4 * self.units)
        self.kernels = [self.add_weight(shape, "glorot_uniform", name="kernel") for _ in range(2)]
        self.biases = [self.add_weight((4 * self.units,), "zeros", name="bias") for _ in range(2)]

    def call(self, sequence: tf.Tensor, present: tf.Tensor) -> tf.Tensor:
        lengths = tf.cast(tf.reduce_sum(present, [1, 2]), tf.int32)
        by_step = tf.transpose(sequence, [1, 0, 2])
        # The same as tf.reverse_sequence, which copies one value at a time.
        step, row = tf.meshgrid(
            tf.range(tf.shape(by_step)[0]), tf.range(tf.size(lengths)), indexing="ij"
        )
        mirror = tf.stack([tf.where(step < lengths, lengths - 1 - step, step), row], 2)
        backward = self._run(tf.gather_nd(by_step, mirror), 1)
        both = tf.concat([self._run(by_step, 0), tf.gather_nd(backward, mirror)], 2)
        return tf.transpose(both, [1, 0, 2])

    def _run(self, by_step: tf.Tensor, direction: int) -> tf.Tensor:
        state = tf.zeros([tf.shape(by_step)[1], self.units])
        no_peephole = tf.zeros([self.units])
        # Not BlockLSTMV2: TensorFlow gives it this op's gradient, which orders the gates otherwise.
        return tf.raw_ops.BlockLSTM(
            seq_len_max=tf.shape(by_step, tf.int64)[0],
            x=by_step,
            cs_prev=state,
            h_prev=state,
            w=self.kernels[direction],
            b=self.biases[direction],
            wci=no_peephole,
            wcf=no_peephole,
            wco=no_peephole,
            cell_clip=-1,
        ).h

    def compute_output_shape(self, sequence_shape: Shape) -> Shape:
        return (None, None, 2 * self.units)


def attention_pool(
    sequence: keras.KerasTensor, mask: keras.KerasTensor, query: keras.KerasTensor | None = None
) -> keras.KerasTensor:
    """A weighted mean of the steps. A ``query`` adds weight to the steps that resemble it.

    The weights are the output of a layer called "attention".
    """
    scores = layers.Dense(1, use_bias=False)(sequence) + (1 - mask) * _VERY_LOW
    if query is not None:
        scores += ops.sum(sequence * ops.expand_dims(query, 1), axis=2, keepdims=True)
    weights = layers.Softmax(name="attention")(scores[:, :, 0])
    return ops.sum(sequence * ops.expand_dims(weights, -1), axis=1)


def recurrent_reader(
    sequence: keras.KerasTensor, mask: keras.KerasTensor, units: int
) -> keras.KerasTensor:
    states = BidirectionalLSTM(units)(sequence, mask)
    return ops.concatenate([attention_pool(states, mask), MaxPool()(states, mask)], axis=1)


def convolutional_reader(
    sequence: keras.KerasTensor, mask: keras.KerasTensor, widths: tuple[int, ...], filters: int
) -> keras.KerasTensor:
    # Zeroed padding is what a convolution sees past the edge of an unpadded text.
    sequence = sequence * mask
    maps = [layers.Conv1D(filters, width, padding="same")(sequence) for width in widths]
    return ops.concatenate([MaxPool()(feature_map, mask) for feature_map in maps], axis=1)
