"""The layers of a BERT-like encoder, on the tokens of a batch laid end to end.

keras-hub's own layers work on padded batches, through einsum. Plain matrix products on unpadded
tokens give the same values and train more than twice as fast on a CPU.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import tensorflow as tf

from a2text.runtime.tensorflow_setup import has_fast_bfloat16
from a2text.text.batching import batches_by_size
from a2text.text.fields import Fields, take, to_tensors

# A layer's weights, in this order.
Layer = Sequence[Any]
LAYER_WEIGHTS = tuple(
    f"{block}_{weight}"
    for block in ("attention", "feed_forward")
    for weight in ("in/kernel", "in/bias", "out/kernel", "out/bias", "norm/scale", "norm/shift")
)
# oneDNN keeps a compiled kernel for each shape that it meets, so shapes are rounded up.
_TOKENS_MULTIPLE = 32
# The most rows and tokens that are read together, unless one row has more.
_CHUNK_ROWS, CHUNK_TOKENS = 64, 8192


@dataclass(frozen=True)
class Architecture:
    heads: int
    epsilon: float
    # One of ACTIVATIONS.
    activation: str


def normalise(values: tf.Tensor, scale: Any, shift: Any, epsilon: float) -> tf.Tensor:
    centred = values - tf.reduce_mean(values, 1, keepdims=True)
    variance = tf.reduce_mean(tf.square(centred), 1, keepdims=True)
    return tf.nn.bias_add(centred * tf.math.rsqrt(variance + epsilon) * scale, shift)


def run_layers(
    states: tf.RaggedTensor,
    layers: Sequence[Layer],
    architecture: Architecture,
    products: tf.DType = tf.float32,
    watch: Callable[[tf.Tensor], None] = lambda _: None,
) -> tf.RaggedTensor:
    """The ``states`` after the ``layers``, which have this ``architecture``.

    ``products`` is the precision of the large matrix products; all else is float32. ``watch`` is
    shown the output of each layer's heads, and then of its feed-forward units.
    """
    tokens, width = tf.shape(states.values)[0], states.values.shape[1]
    spare = -tokens % _TOKENS_MULTIPLE
    lengths = tf.cast(states.row_lengths(), tf.int32)
    present = tf.sequence_mask(lengths)
    rows, steps = tf.shape(present)[0], tf.shape(present)[1]
    starts = tf.cast(states.row_starts(), tf.int32)
    to_grid = tf.where(present, starts[:, None] + tf.range(steps), 0)
    from_grid = tf.pad(tf.where(tf.reshape(present, [-1]))[:, 0], [[0, spare]])
    hidden = tf.where(present, 0.0, -1e9)[:, None, None, :]
    depth = width // architecture.heads

    def dense(values: tf.Tensor, kernel: Any, bias: Any) -> tf.Tensor:
        # A kernel may come with the two factors of a low-rank change to it.
        kernel, *factors = kernel if isinstance(kernel, tuple) else (kernel,)
        if factors:
            return dense(values, kernel, bias) + values @ factors[0] @ factors[1]
        product = tf.matmul(tf.cast(values, products), tf.cast(kernel, products))
        return tf.nn.bias_add(tf.cast(product, tf.float32), bias)

    def attend(projected: tf.Tensor) -> tf.Tensor:
        # A narrowed layer has fewer heads than its architecture.
        heads = projected.shape[1] // (3 * depth)
        grid = tf.reshape(tf.gather(projected, to_grid), [rows, steps, 3, heads, depth])
        query, key, value = tf.unstack(tf.transpose(grid, [2, 0, 3, 1, 4]), 3)
        weights = tf.nn.softmax(tf.matmul(query, key, transpose_b=True) * depth**-0.5 + hidden)
        return tf.gather(
            tf.reshape(tf.transpose(weights @ value, [0, 2, 1, 3]), [-1, heads * depth]), from_grid
        )

    values = tf.pad(states.values, [[0, spare], [0, 0]])
    for layer in layers:
        watch(heads := attend(dense(values, *layer[0:2])))
        values += dense(heads, *layer[2:4])
        values = normalise(values, layer[4], layer[5], architecture.epsilon)
        watch(units := ACTIVATIONS[architecture.activation](dense(values, *layer[6:8])))
        values += dense(units, *layer[8:10])
        values = normalise(values, layer[10], layer[11], architecture.epsilon)
    return states.with_values(values[:tokens])


def _gelu(values: tf.Tensor, approximate: bool) -> tf.Tensor:
    # One formula for the slope takes half the passes over memory that automatic ones would.
    @tf.custom_gradient
    def apply(x: tf.Tensor) -> tuple[tf.Tensor, Callable[[tf.Tensor], tf.Tensor]]:
        if approximate:
            share = tf.sigmoid(x * (1.5957691216 + 0.0713548163 * tf.square(x)))
        else:
            share = 0.5 + 0.5 * tf.math.erf(x * math.sqrt(0.5))
        return x * share, lambda g: g * (share + x * 0.3989422804 * tf.exp(-0.5 * tf.square(x)))

    return apply(values)


# Under the names that Transformers gives them.
ACTIVATIONS: dict[str, Callable[[tf.Tensor], tf.Tensor]] = {
    "gelu": lambda values: _gelu(values, False),
    **dict.fromkeys(("gelu_new", "gelu_fast", "gelu_pytorch_tanh"), lambda x: _gelu(x, True)),
    "relu": tf.nn.relu,
    **dict.fromkeys(("silu", "swish"), lambda values: values * tf.sigmoid(values)),
}


def in_chunks(
    function: Callable[[tf.Tensor], tf.Tensor], lengths: tf.Tensor, width: int
) -> tf.Tensor:
    """``function`` of a few rows of like ``lengths`` at a time, which bounds the memory.

    It gives so many values, its ``width``, for each row.
    """
    order = tf.argsort(lengths, stable=True)
    lengths = tf.cast(tf.gather(lengths, order), tf.int32)

    def read_next(start: tf.Tensor, results: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        fits = tf.cumsum(lengths[start : start + _CHUNK_ROWS]) <= CHUNK_TOKENS
        stop = start + tf.maximum(tf.math.count_nonzero(fits, dtype=tf.int32), 1)
        rows = order[start:stop]
        return stop, tf.tensor_scatter_nd_update(results, rows[:, None], function(rows))

    first = (0, tf.zeros([tf.size(order), width]))
    return tf.while_loop(
        lambda start, _: start < tf.size(order), read_next, first, parallel_iterations=1
    )[1]


def batches_by_length(fields: Fields, lengths: np.ndarray) -> tuple[Iterator[Fields], np.ndarray]:
    """``fields`` as tensors, in small batches of rows of like ``lengths``, and the rows' order."""
    order = np.argsort(lengths, kind="stable")
    batches = batches_by_size(lengths[order], 32, CHUNK_TOKENS)
    return (to_tensors(take(fields, order[batch])) for batch in batches), order


def product_type() -> tf.DType:
    """The precision for large matrix products in training."""
    on_cpu = not tf.config.list_physical_devices("GPU")
    return tf.bfloat16 if on_cpu and has_fast_bfloat16() else tf.float32


def constants(arrays: Sequence[np.ndarray]) -> list[tf.Variable]:
    """As variables, which a SavedModel stores once and outside its graph."""
    return [tf.Variable(array, trainable=False) for array in arrays]
