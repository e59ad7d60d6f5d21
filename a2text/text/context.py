"""A text with its context: the thread that it answers, its author and its forum."""

from collections.abc import Mapping
from functools import cached_property

import tensorflow as tf

from a2text.text import patterns
from a2text.text import tokens as token_ops
from a2text.text.analysis import TextAnalysis
from a2text.text.cells import cell_categories, cell_numbers, trimmed_cells
from a2text.text.ngrams import count_ngrams
from a2text.text.options import ENGLISH, TextOptions
from a2text.text.roles import feature_roles
from a2text.text.sequences import cut
from a2text.text.vocabulary import HASH_MODULUS, hashed

MAX_TURNS, MAX_TURN_WORDS = 6, 40
# The hash of an author or forum that is blank or deleted.
NOBODY = 0


class RowAnalysis(TextAnalysis):
    """Adds the fields of the context. A role that is not given counts as blank."""

    def __init__(self, inputs: Mapping[str, tf.Tensor], options: TextOptions) -> None:
        super().__init__(inputs["text"], options)
        self._inputs = inputs

    def _role(self, role: str) -> tf.Tensor:
        return self._inputs[role] if role in self._inputs else tf.zeros_like(self._texts)

    @cached_property
    def author(self) -> tf.Tensor:
        return _name_hashes(self._role("author"))

    @cached_property
    def forum(self) -> tf.Tensor:
        return _name_hashes(self._role("forum"))

    @cached_property
    def _cells(self) -> tf.Tensor:
        """``[rows, features]``, and a blank column last, so that there is always one."""
        columns = [self._inputs[role] for role in feature_roles(self._inputs)]
        return trimmed_cells(tf.stack([*columns, tf.zeros_like(self._texts)], 1))

    @cached_property
    def feature_numbers(self) -> tf.Tensor:
        unusual = dict(self._options.thousands)
        thousands = [unusual.get(role, ",") for role in feature_roles(self._inputs)]
        return cell_numbers(self._cells, [*thousands, ""])

    @cached_property
    def feature_keys(self) -> tf.Tensor:
        return hashed(cell_categories(self._cells))

    @cached_property
    def _turns(self) -> tf.RaggedTensor:
        """The latest turns, oldest first."""
        thread = self._role("parent")
        lengths = tf.strings.length(thread)
        start = tf.maximum(lengths - 4 * patterns.MAX_TEXT_CHARACTERS, 0)
        turns = token_ops.split(tf.strings.substr(thread, start, lengths), patterns.TURN_SEPARATOR)
        kept = tf.where(_places_from_end(turns) < MAX_TURNS)[:, 0]
        return tf.RaggedTensor.from_row_lengths(
            tf.gather(turns.values, kept),
            tf.minimum(turns.row_lengths(), MAX_TURNS),
            validate=False,
        )

    @cached_property
    def parent(self) -> TextAnalysis:
        """The turn that the text answers. Its fields are named like ``parent.words``."""
        last = self._turns.row_limits() * tf.minimum(self._turns.row_lengths(), 1)
        return TextAnalysis(
            tf.gather(tf.concat([[""], self._turns.values], 0), last), self._options
        )

    def _counted_signals(self) -> dict[str, tf.Tensor]:
        is_reply = "parent" in self._inputs and self._options.language == ENGLISH
        return super()._counted_signals() | (
            self.tone.against(self.parent.tone) if is_reply else {}
        )

    @cached_property
    def _turn_words(self) -> tf.RaggedTensor:
        return cut(TextAnalysis(self._turns.values, self._options).words, MAX_TURN_WORDS)

    @cached_property
    def thread_words(self) -> tf.RaggedTensor:
        splits = tf.gather(self._turn_words.row_splits, self._turns.row_splits)
        return tf.RaggedTensor.from_row_splits(self._turn_words.values, splits, validate=False)

    @cached_property
    def thread_ngrams(self) -> tuple[tf.RaggedTensor, tf.RaggedTensor]:
        """The words and word pairs of all its turns."""
        return count_ngrams(self.thread_words, range(1, 3))

    @cached_property
    def thread_distances(self) -> tf.RaggedTensor:
        """For each of the thread's words, zero if it is the parent's and one if it is earlier.

        Counting further would show a thread's depth, which says more about how rows were sampled
        than about sarcasm.
        """
        distances = tf.cast(_places_from_end(self._turns) > 0, tf.int32)
        return self.thread_words.with_values(tf.gather(distances, self._turn_words.value_rowids()))

    @cached_property
    def echoes(self) -> tf.RaggedTensor:
        """One for each of the text's words that the thread has too, and otherwise zero."""
        said, heard = (
            words.value_rowids() * HASH_MODULUS + tf.cast(words.values, tf.int64)
            for words in (self.words, self.thread_words)
        )
        which = tf.unique(tf.concat([heard, said], 0)).idx
        # Distinct values are numbered as they appear, so the thread's have the lowest numbers.
        highest = tf.reduce_max(which[: tf.size(heard)])
        return self.words.with_values(tf.cast(which[tf.size(heard) :] <= highest, tf.int32))

    @cached_property
    def echo_ngrams(self) -> tuple[tf.RaggedTensor, tf.RaggedTensor]:
        """N-grams of tags, each marked by whether its word is an echo."""
        marked = self.tags.values * 2 + self.echoes.values + 5
        return count_ngrams(self.tags.with_values(marked), range(1, 3))


def _places_from_end(rows: tf.RaggedTensor) -> tf.Tensor:
    row = rows.value_rowids()
    return tf.gather(rows.row_limits(), row) - 1 - tf.range(tf.size(row, tf.int64))


def _name_hashes(names: tf.Tensor) -> tf.Tensor:
    """Wide enough that no two of a million names are likely to share one."""
    names = tf.strings.substr(names, 0, 1000)
    names = tf.strings.unicode_transcode(names, "UTF-8", "UTF-8", errors="replace")
    names = tf.strings.regex_replace(token_ops.lower(tf.strings.strip(names)), "^(/?[ur]/|@)", "")
    hashes = tf.strings.to_hash_bucket_fast(names, 2**62) + 1
    return tf.where(
        tf.strings.regex_full_match(names, patterns.DELETED), tf.zeros_like(hashes), hashes
    )
