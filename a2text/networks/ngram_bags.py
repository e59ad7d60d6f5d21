"""A direct path from a text's n-grams to a network's logits."""

from collections.abc import Callable, Sequence

import keras
import numpy as np
import tensorflow as tf
from keras import layers

from a2text.features.regression import leaning_scale
from a2text.features.tfidf import tfidf_matrix
from a2text.text.fields import Fields
from a2text.text.vocabulary import Vocabulary
from ensembles.weights import Weights, weights_of

_MAX_NGRAMS, _MAX_ROWS = 100_000, 100_000

Arrays = dict[str, np.ndarray]


def adapt_bags(
    families: Sequence[str], fields: Fields, targets: np.ndarray, weights: Weights
) -> Arrays:
    """For each of the ``families`` in ``fields``: its n-grams, their IDF, and how far they lean."""
    rows = np.arange(len(targets)) % (1 + len(targets) // _MAX_ROWS) == 0
    sample = [(tuple(part[rows] for part in fields[name]), 1.0) for name in families]
    matrix, keys, idfs = tfidf_matrix(sample, _MAX_NGRAMS)
    counts = weights_of(weights, rows)
    scales = [
        leaning_scale(matrix, t, np.flatnonzero(np.isfinite(t)), counts) for t in targets[rows].T
    ]
    by_family = np.split(np.stack(scales, 1), np.cumsum([len(idf) for idf in idfs]))
    return {
        f"{name}_{kind}": arrays[index]
        for index, name in enumerate(families)
        for kind, arrays in (("keys", keys), ("idf", idfs), ("leaning", by_family))
    }


def bag_vectoriser(name: str, state: Arrays) -> Callable[[Fields], dict[str, tf.RaggedTensor]]:
    """Ops from the family ``name`` to the ids of its known n-grams, and their TF-IDF."""
    vocabulary = Vocabulary(state[f"{name}_keys"])
    idf = tf.Variable(state[f"{name}_idf"], trainable=False)

    def vectorise(fields: Fields) -> dict[str, tf.RaggedTensor]:
        ngrams, counts = fields[name]
        distinct, which = tf.unique(ngrams.values)
        ids = tf.gather(vocabulary.positions(distinct), which)
        known = tf.where(ids < vocabulary.size)[:, 0]
        ids, row, count = (tf.gather(v, known) for v in (ids, ngrams.value_rowids(), counts.values))
        weights = (1 + tf.math.log(tf.cast(count, tf.float32))) * tf.gather(idf, ids)
        squares = tf.math.unsorted_segment_sum(weights**2, row, ngrams.nrows())
        bag = tf.RaggedTensor.from_value_rowids(ids, row, ngrams.nrows(), validate=False)
        unit = weights * tf.math.rsqrt(tf.gather(squares, row))
        return {name: bag, f"{name}_tfidf": bag.with_values(unit)}

    return vectorise


def bag_inputs(name: str) -> dict[str, keras.KerasTensor]:
    """The inputs that ``bag_vectoriser`` fills for the family ``name``."""
    kinds = {name: "int32", f"{name}_tfidf": "float32"}
    return {
        key: keras.Input((None,), dtype=kind, ragged=True, name=key) for key, kind in kinds.items()
    }


class BagLogits(layers.Layer):
    """A weight for each n-gram and label. ``scale`` sets how fast each of them moves."""

    def __init__(self, scale: np.ndarray) -> None:
        super().__init__()
        # One spare row, since a table may not be empty.
        scale = np.pad(scale, [(0, 1), (0, 0)])
        self._scale = tf.Variable(scale, trainable=False)
        self.table = self.add_weight(scale.shape, "zeros", name="table")

    def call(self, ids: tf.RaggedTensor, tfidf: tf.RaggedTensor) -> tf.Tensor:
        weights = tf.gather(self.table.value, ids.values) * tf.gather(self._scale, ids.values)
        weighted = weights * tfidf.values[:, None]
        return tf.math.unsorted_segment_sum(weighted, ids.value_rowids(), ids.nrows())

    def compute_output_shape(self, *_: object, **__: object) -> tuple[None, int]:
        return (None, self.table.shape[1])
