"""Hashed n-gram counts."""

from typing import Any

import tensorflow as tf

from a2text.text.vocabulary import HASH_MODULUS

_MULTIPLIER = 1_000_003
_BOUNDARY = 2


def extended(ngram_hashes: Any, units: Any) -> Any:
    """The hashes of n-grams one unit longer, in 64 bits. The empty n-gram's hash is 1."""
    return (ngram_hashes * _MULTIPLIER + units) % HASH_MODULUS


def count_ngrams(units: tf.RaggedTensor, sizes: range) -> tuple[tf.RaggedTensor, tf.RaggedTensor]:
    """Each row's distinct n-gram hashes, and how often each occurs.

    Rows are wrapped in a boundary unit, so that n-grams can tell how a text opens and ends.
    """
    row_of_unit = units.value_rowids()
    row = tf.ragged.row_splits_to_segment_ids(units.row_splits + 2 * tf.range(units.nrows() + 1))
    places = tf.range(tf.size(row_of_unit, tf.int64)) + 2 * row_of_unit + 1
    wrapped = tf.tensor_scatter_nd_update(
        tf.zeros_like(row) + _BOUNDARY, places[:, None], tf.cast(units.values, tf.int64)
    )
    ahead = tf.pad(wrapped, [[0, sizes.stop]])
    row_ahead = tf.pad(row, [[0, sizes.stop]], constant_values=-1)
    total = tf.size(row)
    hashes, keys = tf.ones_like(row), []
    for size in range(1, sizes.stop):
        last = slice(size - 1, size - 1 + total)
        hashes = extended(hashes, ahead[last])
        if size in sizes:
            keys.append(tf.where(row_ahead[last] == row, row * HASH_MODULUS + hashes, -1))
    # Position by position, the keys are already in row order, and tf.unique keeps it.
    ordered = tf.reshape(tf.stack(keys, 1), [-1])
    distinct, _, counts = tf.unique_with_counts(tf.gather(ordered, tf.where(ordered >= 0)[:, 0]))
    ngrams = tf.RaggedTensor.from_value_rowids(
        tf.cast(distinct % HASH_MODULUS, tf.int32),
        distinct // HASH_MODULUS,
        nrows=units.nrows(),
        validate=False,
    )
    return ngrams, ngrams.with_values(tf.cast(tf.minimum(counts, 255), tf.uint8))
