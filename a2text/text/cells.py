"""The cells of the features beside a text, from strings to numbers and categories."""

import tensorflow as tf

from a2text.text.tokens import lower

_MAX_BYTES = 200
_BLANK = "(|na|n/a|#n/a|nan|null|<na>)"
_NUMBER = r"[-+]?(\d{1,18}\.?\d{0,20}|\.\d{1,20})(e[-+]?\d{1,2})?"
_WITH_THOUSANDS = r"[-+]?[1-9]\d{0,2}(%s\d{3})+(%s\d*)?"


def plain_cells(cells: tf.Tensor) -> tf.Tensor:
    """``cells`` in lower case and without outer spaces. Words for a missing value become blank."""
    flat = tf.strings.substr(tf.reshape(cells, [-1]), 0, _MAX_BYTES)
    flat = lower(
        tf.strings.strip(tf.strings.unicode_transcode(flat, "UTF-8", "UTF-8", errors="replace"))
    )
    return tf.reshape(
        tf.where(tf.strings.regex_full_match(flat, _BLANK), "", flat), tf.shape(cells)
    )


def cell_numbers(cells: tf.Tensor) -> tf.Tensor:
    """Each of the plain ``cells`` as a number, or NaN: with a decimal point, and a decimal comma.

    Only a whole column shows which it has, so a fold chooses.
    """
    cells = tf.strings.regex_replace(cells, r"^[$€£] ?| ?[%$€£]$", "")
    readings = []
    for thousands, point in ((",", r"\."), (r"\.", ",")):
        grouped = tf.strings.regex_full_match(cells, _WITH_THOUSANDS % (thousands, point))
        bare = tf.where(grouped, tf.strings.regex_replace(cells, thousands, ""), cells)
        bare = tf.strings.regex_replace(bare, point, ".")
        number = tf.where(tf.strings.regex_full_match(bare, _NUMBER), bare, "nan")
        readings.append(tf.strings.to_number(number, tf.float64))
    return tf.stack(readings, -1)
