"""From rows to an encoder's tokens: the text, and its parent beside it or after it."""

from collections.abc import Mapping
from dataclasses import dataclass

import tensorflow as tf
import tensorflow_text

from a2text.pretrained.checkpoint import Tokens
from a2text.text.context import RowAnalysis
from a2text.text.sequences import cut
from a2text.text.tokens import lower

MAX_TEXT_TOKENS, MAX_PARENT_TOKENS = 128, 48
_CHARACTERS_PER_TOKEN = 8
_MARKERS = 4
_MARKER_NAMES = (("[CLS]", "[SEP]"), ("<s>", "</s>"), ("<|endoftext|>", "<|endoftext|>"))


@dataclass(frozen=True)
class Casing:
    """How a tokenizer folds its texts. It lowers them, where case folding would respell "ß"."""

    lowercase: bool
    strip_accents: bool

    def __call__(self, texts: tf.Tensor) -> tf.Tensor:
        if self.strip_accents:
            texts = tensorflow_text.normalize_utf8(texts, "NFD")
            texts = tf.strings.regex_replace(texts, r"\p{Mn}", "")
        # Tokenizers lower one letter at a time, so a sigma never takes its final form.
        return lower(tf.strings.regex_replace(texts, "Σ", "σ")) if self.lowercase else texts


class Subwords(tf.Module):
    """A tokenizer of normalised texts, which finds its markers in ``vocabulary``."""

    def __init__(self, vocabulary: Mapping[str, int]) -> None:
        super().__init__()
        names = next((pair for pair in _MARKER_NAMES if set(pair) <= vocabulary.keys()), None)
        if names is None:
            raise ValueError("its vocabulary has no markers for a text's start and end")
        self.start, self.end = (vocabulary[name] for name in names)
        self.doubles_the_end = names[0] == "<s>"

    def __call__(self, texts: tf.Tensor) -> tf.RaggedTensor:
        raise NotImplementedError


class PairTokenizer(tf.Module):
    """Gives the field of ``Tokens`` for an encoder with ``subwords`` and so many ``positions``.

    A text keeps ``longest`` tokens at most.
    """

    def __init__(self, subwords: Subwords, positions: int, longest: int = MAX_TEXT_TOKENS) -> None:
        super().__init__()
        self._subwords = subwords
        share = min(1.0, (positions - _MARKERS) / (longest + MAX_PARENT_TOKENS))
        self._limits = max(int(share * longest), 1), int(share * MAX_PARENT_TOKENS)

    def _tokens(self, rows: RowAnalysis) -> list[tf.RaggedTensor]:
        """The ids of the text and of the parent, each from its opening and its ending."""
        both = []
        for texts, limit in zip(
            (rows.normalised, rows.parent.normalised), self._limits, strict=True
        ):
            codes = cut(tf.strings.unicode_decode(texts, "UTF-8"), limit * _CHARACTERS_PER_TOKEN)
            both.append(tf.strings.unicode_encode(codes, "UTF-8"))
        # In one call, since each holds a copy of the vocabulary.
        ids = self._subwords(tf.ensure_shape(tf.concat(both, 0), [None]))
        ids, count = ids.with_row_splits_dtype(tf.int64), tf.size(both[0])
        return [cut(ids[:count], self._limits[0]), cut(ids[count:], self._limits[1])]

    def _framed(
        self, ids: tf.RaggedTensor, opening: list[int], wanted: tf.Tensor
    ) -> tf.RaggedTensor:
        """``ids`` between the ``opening`` and the end marker, in the rows that are ``wanted``."""
        counts = tf.cast(wanted, tf.int64)

        def marker(token: int) -> tf.RaggedTensor:
            values = tf.fill([tf.reduce_sum(counts)], token)
            return tf.RaggedTensor.from_row_lengths(values, counts, validate=False)

        return tf.concat([*map(marker, opening), ids, marker(self._subwords.end)], 1)

    def __call__(self, rows: RowAnalysis) -> Tokens:
        text, parent = self._tokens(rows)
        own = self._framed(text, [self._subwords.start], text.row_lengths() >= 0)
        between = [self._subwords.end] * self._subwords.doubles_the_end
        ids = tf.concat([own, self._framed(parent, between, parent.row_lengths() > 0)], 1)
        row = ids.value_rowids()
        position = tf.range(tf.size(row, tf.int64)) - tf.gather(ids.row_starts(), row)
        return ids, ids.with_values(
            tf.cast(position >= tf.gather(own.row_lengths(), row), tf.int32)
        )


class SeparateTokenizer(PairTokenizer):
    """Gives the ids of the text and of the parent, each as an input of its own."""

    def __call__(self, rows: RowAnalysis) -> tuple[tf.RaggedTensor, tf.RaggedTensor]:
        (text, parent), start = self._tokens(rows), [self._subwords.start]
        return (
            self._framed(text, start, text.row_lengths() >= 0),
            self._framed(parent, start, parent.row_lengths() > 0),
        )
