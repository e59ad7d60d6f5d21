"""Statistics of a whole, uncut text."""

import tensorflow as tf
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

from a2text.text.tokens import Kind

_TOKEN_CLASSES = (
    "|".join(sorted(ENGLISH_STOP_WORDS)),
    "i|me|my|mine|we|us|our",
    "you|your|yours|u|ur",
    "not|n't|no|never",
    "a|an|the",
    "oh|ah|wow|yeah|yay|gee|ugh|hmm|well|lol",
    ".+ly",
    ".+ing",
    ".+ed",
    ".{1,3}",
    ".{9,}",
    r"\.",
    r"\.{2,}",
    "!+",
    r"[!?]*\?[!?]*",
    ",",
    "[:;]",
    "[\"']+",
    r"\*+",
    "-+",
    "[()]",
)


def text_statistics(words: tf.RaggedTensor, kinds: tf.Tensor, characters: tf.Tensor) -> tf.Tensor:
    """Lengths, then for each class of token its count, share, and whether it opens or ends."""
    row, rows = words.value_rowids(), words.nrows()
    distinct, which = tf.unique(words.values, tf.int64)
    matches = [tf.strings.regex_full_match(distinct, pattern) for pattern in _TOKEN_CLASSES]
    classes = tf.gather(tf.cast(tf.stack(matches, 1), tf.float32), which)
    classes = tf.concat([classes, tf.one_hot(kinds, len(Kind))], 1)
    counts = tf.math.unsorted_segment_sum(classes, row, rows)

    lengths = tf.cast(words.row_lengths(), tf.float32)
    divisor = tf.maximum(lengths, 1)
    types = tf.size(distinct, tf.int64)
    row_of_type = tf.unique(row * types + which).y // tf.maximum(types, 1)
    unique = tf.math.unsorted_segment_sum(tf.ones_like(row_of_type, tf.float32), row_of_type, rows)
    sizes = tf.gather(tf.cast(tf.strings.length(distinct, unit="UTF8_CHAR"), tf.float32), which)
    letters = tf.math.unsorted_segment_sum(sizes, row, rows)
    longest = tf.maximum(tf.math.unsorted_segment_max(sizes, row, rows), 0)
    overall = [
        lengths,
        tf.cast(characters, tf.float32),
        letters / divisor,
        longest,
        unique / divisor,
    ]

    # Row 0 of the padded table stands for the missing first and last token of a blank text.
    padded = tf.pad(classes, [[1, 0], [0, 0]])
    filled = tf.cast(lengths > 0, tf.int64)
    first = tf.gather(padded, (words.row_starts() + 1) * filled)
    last = tf.gather(padded, words.row_limits() * filled)
    logged = tf.math.log1p(tf.concat([tf.stack(overall, 1), counts], 1))
    return tf.concat([logged, counts / divisor[:, None], first, last], 1)
