"""Counting patterns and phrases in the graph."""

from collections.abc import Sequence

import numpy as np
import tensorflow as tf

from a2text.text import tokens as token_ops
from a2text.text.ngrams import extended
from a2text.text.own_signals import Entries
from a2text.text.vocabulary import hashed

# Normalised text has no control characters.
_FOUND = "\x01"


def count_matches(normalised: tf.Tensor, pattern: str) -> tf.Tensor:
    """How often ``pattern`` matches each of the ``normalised`` texts, without overlaps."""
    marks = tf.strings.regex_replace(
        tf.strings.regex_replace(normalised, pattern, _FOUND), f"[^{_FOUND}]+", ""
    )
    return tf.cast(tf.strings.length(marks), tf.float32)


def look_up(wanted: tf.Tensor, keys: np.ndarray, values: np.ndarray) -> tf.Tensor:
    """Of the ``values`` of these ``keys``, that of each of the ``wanted`` ones, or zeros."""
    keys, first = np.unique(keys, return_index=True)
    table = tf.constant(keys, wanted.dtype)
    place = tf.minimum(tf.searchsorted(table, wanted), len(keys) - 1)
    place = tf.where(tf.gather(table, place) == wanted, place, len(keys))
    return tf.gather(np.concatenate([values[first], values[:1] * 0], dtype=np.float32), place)


def word_hashes(words: Sequence[str]) -> np.ndarray:
    """The hashes of fixed ``words``, even while a graph is being built."""
    with tf.init_scope():
        return hashed(tf.constant(words)).numpy()


def count_phrases(words: tf.RaggedTensor, entries: Entries) -> dict[str, tf.Tensor]:
    """Each row's summed score for the ``entries`` among the hashes of its lower-case ``words``.

    Positive and negative scores are summed apart, each in units of the entries' mean size. If there
    are both, they are under " +" and " -", and otherwise under "".
    """
    scores = np.array([score for _, score in entries])
    sides = {" +": scores.clip(0), " -": (-scores).clip(0)}
    sides = sides if scores.min() < 0 < scores.max() else {"": np.abs(scores)}
    values = np.column_stack([*sides.values()]) / np.abs(scores).mean()
    with tf.init_scope():
        tokens = token_ops.tokenise(token_ops.normalise(tf.constant([one for one, _ in entries])))
        phrases = tokens.with_values(hashed(token_ops.lower(tokens.values)))
        sizes, padded = phrases.row_lengths().numpy(), phrases.to_tensor().numpy().astype(np.int64)

    row, count = words.value_rowids(), tf.size(words.values)
    ahead = tf.pad(tf.cast(words.values, tf.int64), [[0, sizes.max()]])
    left = tf.gather(words.row_limits(), row) - tf.range(tf.size(row, tf.int64))
    keys, ngrams, found = np.ones(len(sizes), np.int64), tf.ones_like(row), []
    for size in range(1, sizes.max() + 1):
        keys = extended(keys, padded[:, size - 1])
        ngrams = extended(ngrams, ahead[size - 1 : size - 1 + count])
        if (is_this_long := sizes == size).any():
            whole = tf.where(left >= size, ngrams, -1)
            found.append(look_up(whole, keys[is_this_long], values[is_this_long]))
    each = sum(found, tf.zeros([count, len(sides)]))
    sums = tf.math.unsorted_segment_sum(each, row, words.nrows())
    return dict(zip(sides, tf.unstack(sums, len(sides), 1), strict=True))
