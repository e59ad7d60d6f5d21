"""A weight for each hashed n-gram, read by a text pipeline that is as short as it can be."""

from collections.abc import Collection, Sequence
from typing import Any

import numpy as np
import pandas as pd
import tensorflow as tf
from scipy import sparse
from scipy.sparse.linalg import lsqr

from a2text.features.levels import CHOSEN, FEATURE_FIELDS, fit_levels, level_reader
from a2text.members.protocol import Scorer, State
from a2text.text import roles as text_roles
from a2text.text import tokens as token_ops
from a2text.text.context import RowAnalysis
from a2text.text.fields import Fields
from a2text.text.ragged import Ragged

NGRAMS, CONTEXT = "student_ngrams", "student_context"
# Half-precision weights in all, so that the model is at most 16 MB however many labels it has.
_WEIGHTS = 2**23
# A larger table is no more accurate, and looking weights up in it takes twice as long.
_MOST_BUCKETS = 2**21
_HASH_RANGE = 2**31 - 1
_MAX_PARENT_BYTES = 300
# How much the parent's bag and the names' count beside the text's.
_CONTEXT_SHARES = (0.3, 0.7)
_DAMPING, _ITERATIONS = 0.55, 60


def _hashes(strings: tf.Tensor) -> tf.Tensor:
    return tf.strings.to_hash_bucket_fast(strings, _HASH_RANGE)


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
    bounded = tf.pad(row, [[1, 1]], constant_values=-1)
    has_before, has_after = (
        tf.cast(bounded[side] == row, tf.int64) for side in (np.s_[:-2], np.s_[2:])
    )

    def before(values: tf.Tensor) -> tf.Tensor:
        return tf.pad(values, [[1, 0]])[:-1] * has_before

    word_before, shape_before = before(word), before(shape)
    shape_after = tf.pad(shape, [[0, 1]])[1:] * has_after
    columns = [
        cased,
        word * 3,
        stem * 5,
        suffix * 7,
        word * 11 + word_before * 1_000_003,
        word * 13 + shape_before * 1_000_033,
        word * 17 + shape_after * 1_000_037,
        shape * 19 + shape_before * 1_000_039 + shape_after * 1_000_000_007,
        suffix * 23 + before(suffix) * 1_000_081,
    ]
    return tokens.with_values(tf.transpose(tf.cast(tf.stack(columns), tf.int32)))


def _context(rows: RowAnalysis) -> tuple[tf.RaggedTensor, tf.RaggedTensor]:
    """The parent's words, and the author and forum."""
    words = _tokens(
        tf.strings.lower(tf.strings.substr(rows.parent.normalised, 0, _MAX_PARENT_BYTES))
    )
    names = tf.stack([rows.author, rows.forum], 1)
    hashes = tf.cast(_hashes(words.values)[:, None] * 29, tf.int32)
    named = tf.cast(names + [1, 2], tf.int32)
    return words.with_values(hashes), tf.RaggedTensor.from_row_splits(
        named, tf.range(words.nrows() + 1), validate=False
    )


MAKERS = {NGRAMS: _ngrams, CONTEXT: _context}


class NgramStudent:
    """Logits are sums of weights over bags of hashes, each divided by the root of its size."""

    def __init__(self, roles: Collection[str]) -> None:
        self.reads: tuple[str, ...] = (NGRAMS,)
        self.reads += (CONTEXT,) if set(roles) & set(text_roles.CONTEXT) else ()
        self.reads += FEATURE_FIELDS if text_roles.feature_roles(roles) else ()

    def _bags(self, fields: Fields) -> list[tuple[Any, float]]:
        context = (
            zip(fields[CONTEXT], _CONTEXT_SHARES, strict=True) if CONTEXT in self.reads else ()
        )
        return [(fields[NGRAMS], 1.0), *context]

    def fit(self, fields: Fields, logits: np.ndarray, row_weights: np.ndarray) -> State:
        """Weighted ridge regression on the teacher's logits."""
        buckets = min(2 ** int(np.log2(_WEIGHTS / logits.shape[1])), _MOST_BUCKETS)
        matrix = sparse.csr_array((len(logits), buckets), dtype=np.float32)
        for bag, share in self._bags(fields):
            matrix += share * _bag_matrix(bag, buckets)
        state = fit_levels(fields) if FEATURE_FIELDS[0] in self.reads else {}
        for place, level in enumerate(level_reader(state)(fields) if state else ()):
            ids = _level_ids(level, place).numpy()[:, None]
            matrix += _bag_matrix(Ragged(ids, np.arange(len(ids) + 1)), buckets)
        columns, used = pd.factorize(matrix.indices)
        roots = np.sqrt(row_weights)
        values = matrix.data * np.repeat(roots, np.diff(matrix.indptr))
        matrix = sparse.csr_array((values, columns, matrix.indptr), (len(logits), len(used)))
        bias = logits.mean(0)
        weights = np.zeros((buckets, len(bias)), np.float16)
        for label, wanted in enumerate((logits - bias).T):
            weights[used, label] = lsqr(matrix, roots * wanted, _DAMPING, iter_lim=_ITERATIONS)[0]
        return state | {"weights": weights, "bias": bias.astype(np.float32)}

    def scorer(self, states: Sequence[State]) -> Scorer:
        (state,) = states
        # gather_nd, which is quicker than gather, tells a graph only of trainable variables.
        table = tf.Variable(state["weights"], trainable=True)

        def bag_sum(bag: tf.RaggedTensor) -> tf.Tensor:
            places = tf.bitwise.bitwise_and(tf.transpose(bag.values), len(state["weights"]) - 1)
            found = tf.gather_nd(table, places[:, :, None])
            by_token = tf.reduce_sum(tf.cast(found, tf.float32), 0)
            sums = tf.math.unsorted_segment_sum(by_token, bag.value_rowids(), bag.nrows())
            sizes = tf.cast(tf.maximum(bag.row_lengths() * bag.values.shape[1], 1), tf.float32)
            return sums * tf.math.rsqrt(sizes)[:, None]

        read_levels = level_reader(state) if CHOSEN in state else lambda _: []

        def score(fields: Fields) -> tf.Tensor:
            parts = [share * bag_sum(bag) for bag, share in self._bags(fields)]
            for place, level in enumerate(read_levels(fields)):
                ids = _level_ids(level, place) % len(state["weights"])
                parts.append(tf.cast(tf.gather(table, ids), tf.float32))
            return tf.add_n(parts) + state["bias"]

        return score


def _level_ids(level: tf.Tensor, place: int) -> tf.Tensor:
    return level + 1000 * (place + 1)


def _bag_matrix(bag: Ragged, buckets: int) -> sparse.csr_array:
    width = bag.values.shape[1]
    sizes = bag.lengths() * width
    shares = np.repeat(np.maximum(sizes, 1).astype(np.float32) ** -0.5, sizes)
    places = bag.values.ravel() & (buckets - 1)
    return sparse.csr_array((shares, places, bag.row_splits * width), (len(bag), buckets))
