"""The averaged perceptron part-of-speech tagger, as TensorFlow ops."""

import functools
import hashlib
import importlib.metadata
import itertools
import pickle
from pathlib import Path

import numpy as np
import tensorflow as tf

from a2text.text import tokens as token_ops
from a2text.text.vocabulary import Vocabulary

TAG_COUNT = 45

_WEIGHTS_FILE = "textblob_aptagger/trontagger-0.1.0.pickle"
_WEIGHTS_SHA256 = "1109164b3d28dce58f96b763128bab2fd8754c3921fd3330de2724ac6d1ada7c"
_BEFORE = ("-START-", "-START2-")
_AFTER = ("-END-", "-END2-")
_HASH_BUCKETS = 2**56

Weights = dict[str, dict[str, float]]


@functools.cache
def published_weights() -> tuple[Weights, dict[str, str], set[str]]:
    """Matthew Honnibal's feature weights, unambiguous words and tag set."""
    path = importlib.metadata.distribution("textblob-aptagger").locate_file(_WEIGHTS_FILE)
    content = Path(str(path)).read_bytes()
    if hashlib.sha256(content).hexdigest() != _WEIGHTS_SHA256:
        raise RuntimeError(f"{path} is not the expected file: reinstall textblob-aptagger 0.2.0.")
    return pickle.loads(content)


def _hashes(strings: tf.Tensor) -> tf.Tensor:
    return tf.strings.to_hash_bucket_fast(strings, _HASH_BUCKETS)


def _context_forms(tokens: tf.Tensor) -> tf.Tensor:
    forms = token_ops.lower(tokens)
    for pattern, form in (
        (r"\p{Nd}.*", "!DIGITS"),
        (r"\p{Nd}{4}", "!YEAR"),
        ("[^-].*-.*", "!HYPHEN"),
    ):
        forms = tf.where(tf.strings.regex_full_match(tokens, pattern), form, forms)
    return forms


class _StringTable:
    """Rows of numbers looked up by string; an unknown string gets ``default``."""

    def __init__(self, strings: list[str], rows: np.ndarray, default: int) -> None:
        keys = _hashes(tf.constant(strings)).numpy()
        order = np.argsort(keys)
        self._vocabulary = Vocabulary(keys[order])
        closing = np.full_like(rows[:1], default)
        self._rows = tf.Variable(np.concatenate([rows[order], closing]), trainable=False)

    def __call__(self, strings: tf.Tensor) -> tf.Tensor:
        return tf.gather(self._rows, self._vocabulary.positions(_hashes(strings)))


class Tagger:
    """Gives the same tags as NLTK's ``PerceptronTagger`` on the same weights."""

    def __init__(self) -> None:
        weights, fixed_tags, tag_set = published_weights()
        # Ties go to the tag that sorts last, and argmax takes the first.
        self.names = sorted(tag_set, reverse=True)
        column = {tag: index for index, tag in enumerate(self.names)}
        # The weights have three decimals, so integers give sums that no batch can change.
        matrix = np.zeros((len(weights), len(column)), np.int32)
        for row, by_tag in zip(matrix, weights.values(), strict=True):
            for tag, weight in by_tag.items():
                row[column[tag]] = round(weight * 1000)
        self._weights = _StringTable(list(weights), matrix, 0)
        fixed = np.array([column[tag] for tag in fixed_tags.values()], np.int32)
        self._fixed_tags = _StringTable(list(fixed_tags), fixed, -1)

        self._previous_tags = [*self.names, *_BEFORE]
        pairs = list(itertools.product(self._previous_tags, repeat=2))
        templates = ("bias", "i-1 tag {0}", "i-2 tag {1}", "i tag+i-2 tag {0} {1}")
        pair_scores = sum(
            self._weights(tf.constant([template.format(*pair) for pair in pairs]))
            for template in templates
        )
        self._pair_scores = tf.Variable(pair_scores, trainable=False)

    def __call__(self, tokens: tf.RaggedTensor) -> tf.RaggedTensor:
        """Positions in ``names``, one for each token."""
        distinct, which = tf.unique(tokens.values)
        forms = tf.concat([_context_forms(distinct), _BEFORE, _AFTER], 0)
        scores = self._word_scores(tokens, distinct, which, forms)
        fixed = tf.gather(self._fixed_tags(distinct), which)
        return tokens.with_values(self._decode(tokens, scores, tf.gather(forms, which), fixed))

    def _word_scores(
        self, tokens: tf.RaggedTensor, distinct: tf.Tensor, which: tf.Tensor, forms: tf.Tensor
    ) -> tf.Tensor:
        """The features that need no earlier tag, looked up once for each distinct token."""
        row = tokens.value_rowids()
        index = tf.range(tf.size(row, tf.int64))
        start, limit = tf.gather(tokens.row_starts(), row), tf.gather(tokens.row_limits(), row)
        edges = tf.size(distinct, tf.int64)
        form_suffixes = token_ops.suffixes(forms)

        own = (
            self._weights("i suffix " + token_ops.suffixes(distinct))
            + self._weights("i pref1 " + tf.strings.substr(distinct, 0, 1, unit="UTF8_CHAR"))
            + self._weights("i word " + forms[:-4])
        )
        scores = tf.gather(own, which)
        for offset in (-2, -1, 1, 2):
            place = index + offset
            inside = tf.gather(tf.cast(which, tf.int64), tf.clip_by_value(place, start, limit - 1))
            neighbour = tf.where(place < start, edges + 2 + place - start, inside)
            neighbour = tf.where(place >= limit, edges + 2 + place - limit, neighbour)
            by_form = self._weights(f"i{offset:+} word " + forms)
            if abs(offset) == 1:
                by_form += self._weights(f"i{offset:+} suffix " + form_suffixes)
            scores += tf.gather(by_form, neighbour)
        return scores

    def _decode(
        self, tokens: tf.RaggedTensor, scores: tf.Tensor, forms: tf.Tensor, fixed: tf.Tensor
    ) -> tf.Tensor:
        """Tag left to right, all rows at once; a row drops out when it ends."""
        slots = len(self._previous_tags)
        prefixes = tf.constant([f"i-1 tag+i word {name} " for name in self._previous_tags])

        def step(
            places: tf.Tensor,
            limits: tf.Tensor,
            last: tf.Tensor,
            earlier: tf.Tensor,
            tags: tf.Tensor,
        ) -> tuple[tf.Tensor, ...]:
            going = tf.where(places < limits)[:, 0]
            places, limits, last, earlier = (
                tf.gather(values, going) for values in (places, limits, last, earlier)
            )
            total = (
                tf.gather(scores, places)
                + tf.gather(self._pair_scores, last * slots + earlier)
                + self._weights(tf.gather(prefixes, last) + tf.gather(forms, places))
            )
            known = tf.gather(fixed, places)
            tag = tf.where(known >= 0, known, tf.argmax(total, 1, tf.int32))
            tags = tf.tensor_scatter_nd_update(tags, places[:, None], tag)
            return places + 1, limits, tag, last, tags

        starts = tokens.row_starts()
        start_tag = tf.fill(tf.shape(starts), len(self.names))
        return tf.while_loop(
            lambda places, limits, *_: tf.reduce_any(places < limits),
            step,
            (starts, tokens.row_limits(), start_tag, start_tag + 1, tf.zeros_like(fixed)),
            shape_invariants=(tf.TensorShape([None]),) * 5,
        )[-1]


@functools.cache
def shared_tagger() -> Tagger:
    with tf.init_scope():
        return Tagger()
