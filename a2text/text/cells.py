"""The cells of the features beside a text, from strings to numbers and categories."""

import tensorflow as tf

from a2text.text import numerals
from a2text.text.tokens import lower

_MAX_BYTES = 200
_NUMBER = r"-?(\d{1,40}\.?\d{0,40}|\.\d{1,40})" + numerals.EXPONENT
_GROUPED = {
    ",": r"-?([1-9]\d{0,2}(,\d{3})+|[1-9]\d?(,\d\d)+,\d{3})(\.\d*)?",
    r"\.": r"-?[1-9]\d{0,2}(\.\d{3})+(,\d*)?",
}


def trimmed_cells(cells: tf.Tensor) -> tf.Tensor:
    """``cells`` as valid text of a bounded length, without outer spaces."""
    cells = tf.strings.substr(cells, 0, _MAX_BYTES)
    return tf.strings.strip(tf.strings.unicode_transcode(cells, "UTF-8", "UTF-8", errors="replace"))


def cell_categories(cells: tf.Tensor) -> tf.Tensor:
    """The trimmed ``cells`` in lower case. Words for a missing value become blank."""
    flat = lower(tf.reshape(cells, [-1]))
    is_missing = tf.strings.regex_full_match(flat, numerals.MISSING)
    return tf.reshape(tf.where(is_missing, "", flat), tf.shape(cells))


def cell_numbers(cells: tf.Tensor, thousands: list[str]) -> tf.Tensor:
    """The trimmed ``cells`` ``[rows, features]`` as numbers, or NaN. A date counts days.

    ``thousands`` has each feature's thousands separator, for cells that could be read two ways.
    """
    bare = cells
    for pattern, replacement in numerals.REWRITES:
        bare = tf.strings.regex_replace(bare, pattern, replacement)
    is_ambiguous = tf.strings.regex_full_match(bare, numerals.AMBIGUOUS + numerals.EXPONENT)
    has_exponent = tf.strings.regex_full_match(bare, ".*[eE].*")
    plain = bare
    for mark, pattern in _GROUPED.items():
        is_own = tf.constant([one == mark[-1] for one in thousands]) & ~has_exponent
        is_grouped = tf.strings.regex_full_match(bare, pattern + numerals.EXPONENT)
        ungrouped = tf.strings.regex_replace(bare, mark, "")
        plain = tf.where(is_grouped & (is_own | ~is_ambiguous), ungrouped, plain)
    plain = tf.strings.regex_replace(plain, ",", ".")
    plain = tf.where(tf.strings.regex_full_match(plain, _NUMBER), plain, "nan")
    is_date = tf.strings.regex_full_match(cells, numerals.ISO_DATE)
    days = _days(tf.where(is_date, cells, "1970-01"))
    return tf.where(is_date, days, tf.strings.to_number(plain, tf.float64))


def _days(dates: tf.Tensor) -> tf.Tensor:
    """The days from 1970 to each of the ISO ``dates``, in UTC."""

    def part(template: str) -> tf.Tensor:
        found = tf.strings.regex_replace(dates, f"^{numerals.ISO_DATE}$", template)
        return tf.strings.to_number(found, tf.float64)

    year, month, day, hour, minute, second = (part(rf"0\{group}") for group in range(1, 7))
    # A year that starts in March has its leap day last.
    year, month = year + (month - 3) // 12, (month - 3) % 12
    days = 365 * year + year // 4 - year // 100 + year // 400 + (153 * month + 2) // 5
    minutes = 60 * (hour - part(r"\70\8")) + minute - part(r"\70\9") + second / 60
    return days + tf.maximum(day, 1) - 719_469 + minutes / 1440
