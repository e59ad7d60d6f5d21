"""A pretrained tokenizer in the graph: the text, then its parent as a second segment."""

import unicodedata
from typing import Any

import numpy as np
import tensorflow as tf

from a2text.text.context import RowAnalysis
from a2text.text.sequences import cut
from a2text.text.vocabulary import Vocabulary

MAX_TEXT_TOKENS, MAX_PARENT_TOKENS = 128, 48
_CHARACTERS_PER_TOKEN = 8
_MARKERS = 4
_RESPELT = (
    range(0xA1, 0x3400),
    range(0xFE00, 0xFE10),
    range(0x1F000, 0x1FB00),
    range(0xE0020, 0xE0080),
)


def respellings(vocabulary: set[str], lowercase: bool) -> dict[int, str]:
    """What WordPiece can read in place of each character that would make a word unknown."""
    found = {}
    for code in (code for block in _RESPELT for code in block):
        character = chr(code).lower() if lowercase else chr(code)
        category = unicodedata.category(chr(code))
        plain = "".join(
            c for c in unicodedata.normalize("NFD", character) if not unicodedata.combining(c)
        )
        name = unicodedata.name(chr(code), "")
        if category in ("Cf", "Me") or name.startswith(("VARIATION", "EMOJI MODIFIER")):
            found[code] = ""
        elif category == "So":
            found[code] = f" {name.lower()} "
        elif plain != character and f"##{character}" not in vocabulary:
            found[code] = plain
    return found


class PairTokenizer(tf.Module):
    """Gives the field of token ids and their segments."""

    def __init__(self, tokenizer: Any, positions: int) -> None:
        super().__init__()
        self._tokenizer = tokenizer
        share = min(1.0, (positions - _MARKERS) / (MAX_TEXT_TOKENS + MAX_PARENT_TOKENS))
        self._limits = int(share * MAX_TEXT_TOKENS), int(share * MAX_PARENT_TOKENS)
        # Byte-pair tokenizers, such as RoBERTa's, can spell anything.
        self._is_word_piece = hasattr(tokenizer, "oov_token")
        table = (
            respellings(set(tokenizer.get_vocabulary()), tokenizer.lowercase)
            if self._is_word_piece
            else {}
        )
        self._respelt = Vocabulary(np.array(sorted(table), np.int32))
        self._spellings = tf.constant([table[code] for code in sorted(table)] + [""])

    def tokens(self, texts: tf.Tensor, limit: int) -> tf.RaggedTensor:
        codes = cut(tf.strings.unicode_decode(texts, "UTF-8"), limit * _CHARACTERS_PER_TOKEN)
        places = self._respelt.positions(codes.values)
        own = tf.strings.unicode_encode(codes.values[:, None], "UTF-8")
        pieces = tf.where(places < self._respelt.size, tf.gather(self._spellings, places), own)
        joined = tf.strings.unsorted_segment_join(pieces, codes.value_rowids(), codes.nrows())
        ids = self._tokenizer(tf.ensure_shape(joined, [None]))
        return cut(ids.with_row_splits_dtype(tf.int64), limit)

    def __call__(self, rows: RowAnalysis) -> tuple[tf.RaggedTensor, tf.RaggedTensor]:
        text = self.tokens(rows.normalised, self._limits[0])
        parent = self.tokens(rows.parent.normalised, self._limits[1])
        once, if_parent = tf.ones_like(text.row_lengths()), tf.minimum(parent.row_lengths(), 1)

        def marker(token: int, counts: tf.Tensor) -> tf.RaggedTensor:
            values = tf.fill([tf.reduce_sum(counts)], token)
            return tf.RaggedTensor.from_row_lengths(values, counts, validate=False)

        start, end = self._tokenizer.start_token_id, self._tokenizer.end_token_id
        first = [marker(start, once), text, marker(end, once)]
        second = [
            marker(end, if_parent * int(not self._is_word_piece)),
            parent,
            marker(end, if_parent),
        ]
        ids = tf.concat(first + second, 1)
        row = ids.value_rowids()
        position = tf.range(tf.size(row, tf.int64)) - tf.gather(ids.row_starts(), row)
        return ids, ids.with_values(
            tf.cast(position >= tf.gather(text.row_lengths() + 2, row), tf.int32)
        )
