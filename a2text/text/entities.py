"""Decoding HTML's entities in the graph."""

import tensorflow as tf

from a2text.text import patterns

_DIGITS = 7
_CUT = "\x01"


def decode_entities(texts: tf.Tensor) -> tf.Tensor:
    """Valid UTF-8 ``texts`` with a character in place of each entity such as ``&#x27;``."""
    rows = tf.where(tf.strings.regex_full_match(texts, "(?s).*&.*"))
    some = tf.strings.regex_replace(tf.gather(texts, rows[:, 0]), *patterns.ESCAPED_AMPERSAND)
    some = tf.strings.regex_replace(some, _CUT, " ")
    some = tf.strings.regex_replace(some, patterns.ENTITY, rf"{_CUT}\0{_CUT}")
    pieces = tf.raw_ops.StringSplit(input=some, delimiter=_CUT, skip_empty=True)
    codes = tf.maximum(_named(pieces.values), _numbered(pieces.values))
    decoded = tf.strings.unicode_encode(tf.maximum(codes, 0)[:, None], "UTF-8")
    joined = tf.strings.unsorted_segment_join(
        tf.where(codes >= 0, decoded, pieces.values), pieces.indices[:, 0], pieces.shape[0]
    )
    return tf.tensor_scatter_nd_update(texts, rows, joined)


def _named(pieces: tf.Tensor) -> tf.Tensor:
    names, codes = list(patterns.NAMED_ENTITIES), list(patterns.NAMED_ENTITIES.values())
    # Distinct strings are numbered as they appear, so the names have the lowest numbers.
    places = tf.unique(tf.concat([names, pieces], 0)).idx[len(names) :]
    return tf.gather([*codes, -1], tf.minimum(places, len(names)))


def _numbered(pieces: tf.Tensor) -> tf.Tensor:
    is_number = tf.strings.regex_full_match(pieces, patterns.ENTITY) & (
        tf.strings.substr(pieces, 0, 2) == "&#"
    )
    entities = tf.strings.lower(tf.where(is_number, pieces, ""))
    base = tf.where(tf.strings.substr(entities, 0, 3) == "&#x", 16, 10)
    padded = "0" * _DIGITS + tf.strings.regex_replace(entities, "[&#x;]", "")
    last = tf.strings.substr(padded, -_DIGITS, _DIGITS)
    letters = tf.reshape(tf.strings.unicode_decode(last, "UTF-8").values, [-1, _DIGITS])
    digits = letters - tf.where(letters >= ord("a"), ord("a") - 10, ord("0"))
    codes = tf.reduce_sum(digits * base[:, None] ** tf.range(_DIGITS - 1, -1, -1), 1)
    windows = tf.gather(patterns.WINDOWS_CODES, (codes - 128) % 32)
    codes = tf.where(codes // 32 == 4, windows, codes)
    is_character = (codes < 0xD800) | ((codes > 0xDFFF) & (codes < 0x110000))
    return tf.where(is_number & is_character, codes, -1)
