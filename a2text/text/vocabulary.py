"""Vocabularies as sorted arrays of hashes, which need no table to be saved or initialised."""

import numpy as np
import tensorflow as tf

PADDING, UNKNOWN, START, END = range(4)
RESERVED = 4

HASH_MODULUS = 2**31 - 1


def hashed(strings: tf.Tensor) -> tf.Tensor:
    return tf.cast(tf.strings.to_hash_bucket_fast(strings, HASH_MODULUS), tf.int32)


def most_frequent(keys: np.ndarray, min_count: int, limit: int) -> np.ndarray:
    """The sorted vocabulary of the ``limit`` commonest keys."""
    distinct, counts = np.unique(keys, return_counts=True)
    commonest = np.argsort(-counts, kind="stable")[:limit]
    return np.sort(distinct[commonest[counts[commonest] >= min_count]])


class Vocabulary:
    """Maps hashes to their position among sorted keys, in the graph."""

    def __init__(self, sorted_keys: np.ndarray) -> None:
        self.size = len(sorted_keys)
        # A closing key keeps every search result inside the array, even an empty one.
        closing = np.array([np.iinfo(sorted_keys.dtype).max], sorted_keys.dtype)
        self._keys = tf.Variable(np.concatenate([sorted_keys, closing]), trainable=False)

    def positions(self, keys: tf.Tensor) -> tf.Tensor:
        """Each key's position, or ``size`` for one that is not in the vocabulary."""
        found = tf.raw_ops.LowerBound(sorted_inputs=self._keys[None], values=keys[None])[0]
        return tf.where(tf.gather(self._keys, found) == keys, found, self.size)

    def token_ids(self, keys: tf.Tensor) -> tf.Tensor:
        """Ids that leave room for the reserved tokens."""
        positions = self.positions(keys)
        return tf.where(positions == self.size, UNKNOWN, positions + RESERVED)
