"""A weight for each hashed n-gram, read by a text path that is as short as it can be."""

from collections.abc import Sequence

import numpy as np
import tensorflow as tf
from scipy import sparse
from scipy.sparse.linalg import lsqr

from a2text.fields import Fields, TextPath
from a2text.members.protocol import Scorer, State
from a2text.ragged import Ragged
from a2text.text import tokens as token_ops
from a2text.text.context import NOBODY, RowAnalysis

NGRAMS, CONTEXT = "student_ngrams", "student_context"
# Half-precision weights in all, so that the model is 16 MB however many labels it has.
_WEIGHTS = 2**23
_MASK = 2**31 - 1
_MAX_PARENT_BYTES = 300
_PARENT_SHARE, _NAME_SHARE = 0.3, 0.7
_DAMPING, _ITERATIONS = 0.7, 60


def _hashes(strings: tf.Tensor) -> tf.Tensor:
    return tf.strings.to_hash_bucket_fast(strings, _MASK)


def _tokens(normalised: tf.Tensor) -> tf.RaggedTensor:
    return token_ops.split(tf.strings.regex_replace(normalised, r"[^\pL\pM\pN ]", r" \0 "))


def _ngrams(rows: RowAnalysis) -> tf.RaggedTensor:
    """For each token, the hashes of it, its two ends, and pairs of those with its neighbours'."""
    tokens = _tokens(rows.normalised)
    distinct, which = tf.unique(tokens.values)
    lowered = tf.strings.lower(distinct)
    lengths = tf.strings.length(lowered)

    def ending(size: int) -> tf.Tensor:
        return tf.strings.substr(lowered, tf.maximum(lengths - size, 0), lengths)

    forms = (distinct, lowered, tf.strings.substr(lowered, 0, 5), ending(3), ending(1))
    cased, word, stem, suffix, last = (tf.gather(_hashes(form), which) for form in forms)
    # A short word is most often a function word. A longer one is known by its last letter.
    shape = tf.where(tf.gather(lengths, which) <= 3, word, last)
    row = tokens.value_rowids()

    def shifted(values: tf.Tensor, by: int) -> tf.Tensor:
        inside = tf.roll(row, by, 0) == row
        place = tf.range(tf.size(row)) - by
        return tf.where(inside & (place >= 0) & (place < tf.size(row)), tf.roll(values, by, 0), 1)

    word_before, shape_before, shape_after = shifted(word, 1), shifted(shape, 1), shifted(shape, -1)
    columns = [
        cased,
        word * 3,
        stem * 5,
        suffix * 7,
        word * 11 + word_before * 1_000_003,
        word * 13 + shape_before * 1_000_033,
        word * 17 + shape_after * 1_000_037,
        shape * 19 + shape_before * 1_000_039 + shape_after * 1_000_000_007,
        suffix * 23 + shifted(suffix, 1) * 1_000_081,
    ]
    hashes = tf.cast(tf.bitwise.bitwise_and(tf.stack(columns, 1), _MASK), tf.int32)
    splits = tokens.row_splits * len(columns)
    return tf.RaggedTensor.from_row_splits(tf.reshape(hashes, [-1]), splits, validate=False)


def _context(rows: RowAnalysis) -> tuple[tf.RaggedTensor, tf.Tensor]:
    """The parent's words, and the author and forum."""
    words = _tokens(
        tf.strings.lower(tf.strings.substr(rows.parent.normalised, 0, _MAX_PARENT_BYTES))
    )
    names = tf.stack([rows.author, rows.forum], 1)
    names = tf.where(names == NOBODY, tf.zeros_like(names), names % _MASK) + [1, 2]
    hashes = tf.cast(tf.bitwise.bitwise_and(_hashes(words.values) * 29, _MASK), tf.int32)
    return words.with_values(hashes), tf.cast(tf.bitwise.bitwise_and(names, _MASK), tf.int32)


TEXT_PATH = TextPath(modules={NGRAMS: _ngrams, CONTEXT: _context})


class Student:
    """Logits are a sum of weights. Each bag's sum is divided by the root of its size."""

    def __init__(self, with_context: bool) -> None:
        self.reads = (NGRAMS, CONTEXT) if with_context else (NGRAMS,)

    def fit(self, fields: Fields, logits: np.ndarray) -> State:
        """Ridge regression on the teacher's logits."""
        buckets = min(_WEIGHTS // logits.shape[1], 2**22) - 1
        matrix = _bag_matrix(fields[NGRAMS], buckets)
        if CONTEXT in self.reads:
            parent, names = fields[CONTEXT]
            named = Ragged.from_lengths(names.ravel(), np.full(len(names), 2))
            matrix += _PARENT_SHARE * _bag_matrix(parent, buckets) + _NAME_SHARE * _bag_matrix(
                named, buckets
            )
        bias = logits.mean(0)
        used, matrix.indices = np.unique(matrix.indices, return_inverse=True)
        matrix = sparse.csr_array(
            (matrix.data, matrix.indices, matrix.indptr), (len(logits), len(used))
        )
        weights = np.zeros((buckets, len(bias)), np.float16)
        for label, wanted in enumerate((logits - bias).T):
            weights[used, label] = lsqr(matrix, wanted, _DAMPING, iter_lim=_ITERATIONS)[0]
        return {"weights": weights, "bias": bias.astype(np.float32)}

    def scorer(self, states: Sequence[State]) -> Scorer:
        (state,) = states
        table = tf.Variable(state["weights"], trainable=False)

        def bag(hashes: tf.RaggedTensor) -> tf.Tensor:
            weights = tf.cast(tf.gather(table, hashes.values % len(state["weights"])), tf.float32)
            return tf.sparse.segment_sqrt_n(
                weights, tf.range(tf.size(hashes.values)), hashes.value_rowids(), hashes.nrows()
            )

        def score(fields: Fields) -> tf.Tensor:
            logits = bag(fields[NGRAMS]) + state["bias"]
            if CONTEXT in self.reads:
                parent, names = fields[CONTEXT]
                logits += _PARENT_SHARE * bag(parent) + _NAME_SHARE * bag(
                    tf.RaggedTensor.from_tensor(names)
                )
            return logits

        return score


def _bag_matrix(hashes: Ragged, buckets: int) -> sparse.csr_array:
    lengths = hashes.lengths()
    shares = np.repeat(np.maximum(lengths, 1).astype(np.float32) ** -0.5, lengths)
    return sparse.csr_array(
        (shares, hashes.values % buckets, hashes.row_splits), (len(lengths), buckets)
    )
