"""The hashed n-grams of a student, from a text pipeline that is as short as it can be."""

from typing import NamedTuple

import numpy as np
import pandas as pd
import tensorflow as tf

from a2text.text import tokens as token_ops
from a2text.text.analysis import MAX_TAGGED_TOKENS
from a2text.text.context import RowAnalysis
from a2text.text.fields import FieldMakers, TextPipeline, corpus_fields
from a2text.text.options import ENGLISH, TextOptions
from a2text.text.sequences import cut
from a2text.text.tagger import shared_tagger

NGRAMS, CONTEXT = "student_ngrams", "student_context"
# Sums of small multiples of such hashes fit 32 bits, in which the work is quicker.
_HASH_RANGE = 2**23
_MAX_PARENT_BYTES = 300
# A class takes one byte. The commonest words have one each, and zero is an unknown word.
_CLASS_BUCKETS, _COMMON_WORDS, _OTHER_CLASSES = 2**20, 100, 150
_MOST_SAMPLED_ROWS = 30_000
# Places further than this from a text's start, or from its end, count as one.
_PLACES = 8
_CLASS_HASHES = np.random.default_rng(0).integers(_HASH_RANGE, size=256, dtype=np.int32)


class _Forms(NamedTuple):
    """Hashes for each of some words."""

    cased: tf.Tensor
    word: tf.Tensor
    stem: tf.Tensor
    suffix: tf.Tensor


def _hashes(strings: tf.Tensor) -> tf.Tensor:
    return tf.cast(tf.strings.to_hash_bucket_fast(strings, _HASH_RANGE), tf.int32)


def _tokens(normalised: tf.Tensor) -> tf.RaggedTensor:
    return token_ops.split(tf.strings.regex_replace(normalised, r"[^\pL\pM\pN ]", r" \0 "))


def _ending(words: tf.Tensor, size: int) -> tf.Tensor:
    lengths = tf.strings.length(words)
    return tf.strings.substr(words, tf.maximum(lengths - size, 0), lengths)


def _forms(words: tf.Tensor) -> _Forms:
    lowered = tf.strings.lower(words)
    stems, suffixes = tf.strings.substr(lowered, 0, 5), _ending(lowered, 3)
    return _Forms(_hashes(words), _hashes(lowered) * 3, _hashes(stems) * 5, _hashes(suffixes) * 7)


def word_classes(texts: np.ndarray, options: TextOptions) -> np.ndarray:
    """By hash, the usual class in ``texts`` of each word, and of each suffix for new words.

    In English it is the part of speech, and otherwise the last byte. Looking a word up is many
    times quicker than tagging it.
    """

    def by_token(rows: RowAnalysis) -> tf.RaggedTensor:
        tokens = cut(_tokens(rows.normalised), MAX_TAGGED_TOKENS)
        if options.language == ENGLISH:
            kinds = shared_tagger()(tokens).values
        else:
            kinds = _hashes(_ending(tokens.values, 1))
        forms, kinds = _forms(tokens.values), kinds % _OTHER_CLASSES + 1
        return tokens.with_values(tf.stack([forms.word, forms.suffix, kinds], 1))

    sample = {"text": texts[:: 1 + len(texts) // _MOST_SAMPLED_ROWS]}
    found = corpus_fields(["met"], sample, TextPipeline(options, {"met": by_token}))["met"]
    met = pd.DataFrame(found.values % _CLASS_BUCKETS, columns=["word", "suffix", "kind"])
    classes = np.zeros(_CLASS_BUCKETS, np.uint8)
    # A new word is like the rare ones, so each word counts once towards its suffix.
    for key, counted in (("suffix", met.drop_duplicates()), ("word", met)):
        usual = counted.value_counts([key, "kind"]).reset_index().drop_duplicates(key)
        classes[usual[key]] = usual["kind"]
    common = met["word"].value_counts().index[:_COMMON_WORDS]
    classes[common] = _OTHER_CLASSES + 1 + np.arange(len(common))
    return classes


class _Ngrams(tf.Module):
    """For each token, the hashes of its forms, and of those with its neighbours and its place."""

    def __init__(self, classes: np.ndarray) -> None:
        super().__init__()
        self._classes = tf.Variable(classes, trainable=False)

    def _class_of(self, hashes: tf.Tensor) -> tf.Tensor:
        return tf.cast(tf.gather(self._classes, hashes & (_CLASS_BUCKETS - 1)), tf.int32)

    def __call__(self, rows: RowAnalysis) -> tf.RaggedTensor:
        tokens = _tokens(rows.normalised)
        distinct, which = tf.unique(tokens.values)
        forms = _forms(distinct)
        known = self._class_of(forms.word)
        kinds = tf.gather(_CLASS_HASHES, tf.where(known > 0, known, self._class_of(forms.suffix)))
        cased, word, stem, suffix, kind = (tf.gather(one, which) for one in (*forms, kinds))
        row, splits = tokens.value_rowids(), tf.cast(tokens.row_splits, tf.int32)
        index = tf.range(tf.size(row))
        behind, ahead = index - tf.gather(splits, row), tf.gather(splits[1:] - 1, row) - index
        has_before, has_after = tf.minimum(behind, 1), tf.minimum(ahead, 1)

        def before(values: tf.Tensor) -> tf.Tensor:
            return tf.pad(values, [[1, 0]])[:-1] * has_before

        kind_before, kind_after = before(kind), tf.pad(kind, [[0, 1]])[1:] * has_after
        columns = [
            cased,
            word,
            stem,
            suffix,
            word * 11 + before(word) * 41,
            word * 13 + kind_before,
            word * 17 + kind_after,
            word * 19 + tf.cast(behind > ahead, tf.int32),
            suffix * 23 + before(suffix) * 9,
            kind * 31 + kind_before * 37 + kind_after,
            kind * 43 + tf.minimum(behind, _PLACES),
            kind * 47 + tf.minimum(ahead, _PLACES),
        ]
        return tokens.with_values(tf.transpose(tf.stack(columns)))


def _context(rows: RowAnalysis) -> tuple[tf.RaggedTensor, tf.RaggedTensor]:
    """The parent's words, and the author and forum."""
    words = _tokens(
        tf.strings.lower(tf.strings.substr(rows.parent.normalised, 0, _MAX_PARENT_BYTES))
    )
    names = tf.stack([rows.author, rows.forum], 1)
    hashes = _hashes(words.values)[:, None] * 29
    named = tf.cast(names + [1, 2], tf.int32)
    return words.with_values(hashes), tf.RaggedTensor.from_row_splits(
        named, tf.range(words.nrows() + 1), validate=False
    )


def feature_makers(classes: np.ndarray) -> FieldMakers:
    """The makers of both fields, for a student with these word ``classes``."""
    return {NGRAMS: _Ngrams(classes), CONTEXT: _context}
