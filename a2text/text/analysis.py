"""Everything that members read from a text. Nothing here is fitted, so no fold can leak."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
import tensorflow as tf
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

from a2text.text import tokens as token_ops
from a2text.text.counting import count_matches, count_phrases, look_up, word_hashes
from a2text.text.ngrams import count_ngrams
from a2text.text.options import ENGLISH, SIGNAL_FAMILIES, TextOptions
from a2text.text.sequences import cut
from a2text.text.statistics import text_statistics
from a2text.text.tagger import shared_tagger
from a2text.text.tone import Tone
from a2text.text.vocabulary import hashed

# Tagging is sequential, so it covers this many tokens from a text's opening and ending.
MAX_TAGGED_TOKENS = 200
MAX_CHARACTERS = 300
SUFFIX_BUCKETS = 2048

_ABUSIVE_TOKEN = "<abusive>"
_SHAPES = ((r"\p{Ll}+", "a"), (r"\p{Lu}", "A"), ("AA+", "B"), (r"\d+", "0"))


class TextAnalysis:
    """A batch of raw strings. Each property is computed on first use, and only once."""

    def __init__(self, texts: tf.Tensor, options: TextOptions) -> None:
        self._texts, self._options = texts, options

    @cached_property
    def normalised(self) -> tf.Tensor:
        return token_ops.normalise(self._texts, self._options.removed_tags)

    @cached_property
    def tokens(self) -> tf.RaggedTensor:
        return token_ops.tokenise(self.normalised)

    @cached_property
    def _distinct(self) -> tf.Tensor:
        return self._unique.y

    @cached_property
    def _unique(self) -> tf.Tensor:
        return tf.unique(self.tokens.values)

    @cached_property
    def _lowered(self) -> tf.Tensor:
        lowered = token_ops.lower(self._distinct)
        if not self._options.abusive_words:
            return lowered
        return tf.where(_is_among(lowered, self._options.abusive_words), _ABUSIVE_TOKEN, lowered)

    @cached_property
    def _kinds(self) -> tf.Tensor:
        return token_ops.kinds(self._distinct)

    @cached_property
    def _whole(self) -> tf.RaggedTensor:
        """Each token's position among the distinct ones, so that string ops run once per type."""
        return self.tokens.with_values(self._unique.idx)

    @cached_property
    def _tagged(self) -> tf.RaggedTensor:
        return cut(self._whole, MAX_TAGGED_TOKENS)

    @cached_property
    def _all_tags(self) -> tf.RaggedTensor:
        if self._options.language != ENGLISH:
            return tf.zeros_like(self._tagged)
        return shared_tagger()(_spread(self._distinct, self._tagged))

    def _content(self, rows: tf.RaggedTensor, positions: tf.RaggedTensor) -> tf.RaggedTensor:
        """``rows``, less the stop words if they are dropped. The tagger has seen them by then."""
        if not self._options.drop_stop_words:
            return rows
        content = ~_is_among(self._lowered, sorted(ENGLISH_STOP_WORDS))
        return tf.ragged.boolean_mask(rows, _spread(content, positions))

    @cached_property
    def _window(self) -> tf.RaggedTensor:
        return self._content(self._tagged, self._tagged)

    @cached_property
    def _all_words(self) -> tf.RaggedTensor:
        return self._content(_spread(hashed(self._lowered), self._whole), self._whole)

    @cached_property
    def words(self) -> tf.RaggedTensor:
        return _spread(hashed(self._lowered), self._window)

    @cached_property
    def kinds(self) -> tf.RaggedTensor:
        return _spread(self._kinds, self._window)

    @cached_property
    def suffixes(self) -> tf.RaggedTensor:
        return _spread(hashed(token_ops.suffixes(self._lowered)) % SUFFIX_BUCKETS, self._window)

    @cached_property
    def tags(self) -> tf.RaggedTensor:
        return self._content(self._all_tags, self._tagged)

    @cached_property
    def characters(self) -> tf.RaggedTensor:
        return cut(tf.strings.unicode_decode(self.normalised, "UTF-8"), MAX_CHARACTERS)

    @cached_property
    def tone(self) -> Tone:
        return Tone(self._distinct, token_ops.lower(self._distinct), self._whole)

    def _counted_signals(self) -> dict[str, tf.Tensor]:
        """The signals that no one token decides: each text's amount of each, by name."""
        options = self._options
        counts = self.tone.signals() if options.language == ENGLISH else {}
        for name, pattern in options.patterns:
            counts[f"signal {name}"] = count_matches(self.normalised, pattern)
        for name, entries in options.lexicons:
            words = _spread(hashed(token_ops.lower(self._distinct)), self._whole)
            sides = count_phrases(words, entries)
            counts |= {f"lexicon {name}{side}": amounts for side, amounts in sides.items()}
        return counts

    @cached_property
    def _fired(self) -> tuple[tf.RaggedTensor, tf.RaggedTensor]:
        """The names of the signals that each text fires, and the amount of each."""
        fired = tf.gather(token_ops.signals(self._distinct, self._kinds), self._whole.values)
        names = tf.RaggedTensor.from_row_splits(
            fired.values, tf.gather(fired.row_splits, self._whole.row_splits), validate=False
        )
        if self._options.language == ENGLISH:
            tag_names = tf.constant([f"tag {name}" for name in shared_tagger().names])
            names = tf.concat([names, _spread(tag_names, self._all_tags)], 1)
        ones = tf.ones_like(names, tf.float32)
        if not (counts := self._counted_signals()):
            return names, ones
        table = tf.stack([*counts.values()], 1)
        row, column = tf.unstack(places := tf.where(table > 0), 2, 1)
        more = tf.RaggedTensor.from_value_rowids(
            tf.gather([*counts], column), row, names.nrows(), validate=False
        )
        amounts = more.with_values(tf.gather_nd(table, places))
        return tf.concat([names, more], 1), tf.concat([ones, amounts], 1)

    @cached_property
    def signal_names(self) -> tf.RaggedTensor:
        return self._fired[0]

    @cached_property
    def signals(self) -> tf.RaggedTensor:
        return self.signal_names.with_values(hashed(self.signal_names.values))

    @cached_property
    def signal_amounts(self) -> tf.RaggedTensor:
        """How much each of the ``signals`` counts. A token's counts once."""
        return tf.cast(tf.minimum(self._fired[1], tf.float16.max), tf.float16)

    @cached_property
    def signal_families(self) -> tf.RaggedTensor:
        """The place of each of the ``signals`` in ``SIGNAL_FAMILIES``."""
        families = enumerate(SIGNAL_FAMILIES.values())
        places = {word: place for place, words in families for word in words}
        distinct, which = tf.unique(self.signal_names.values)
        opening = hashed(tf.strings.regex_replace(distinct, " .*", ""))
        found = look_up(opening, word_hashes([*places]), np.array([*places.values()]))
        return self.signal_names.with_values(tf.gather(tf.cast(found, tf.uint8), which))

    @cached_property
    def statistics(self) -> tf.Tensor:
        return text_statistics(
            _spread(self._lowered, self._whole),
            tf.gather(self._kinds, self._whole.values),
            tf.strings.length(self.normalised, unit="UTF8_CHAR"),
        )

    @cached_property
    def word_ngrams(self) -> tuple[tf.RaggedTensor, tf.RaggedTensor]:
        return count_ngrams(self._all_words, range(1, 3))

    @cached_property
    def spelt_words(self) -> tf.RaggedTensor:
        """The strings that ``word_ngrams`` hashes, for people to read."""
        return self._content(_spread(self._lowered, self._whole), self._whole)

    @cached_property
    def word_triples(self) -> tuple[tf.RaggedTensor, tf.RaggedTensor]:
        return count_ngrams(self._all_words, range(3, 4))

    @cached_property
    def shape_ngrams(self) -> tuple[tf.RaggedTensor, tf.RaggedTensor]:
        """N-grams of case, spacing and punctuation: "Oh, GREAT 24" has the shape "Aa, B 0"."""
        shapes = self.normalised
        for rewrite in _SHAPES:
            shapes = tf.strings.regex_replace(shapes, *rewrite)
        return count_ngrams(tf.strings.unicode_decode(shapes, "UTF-8"), range(2, 7))

    @cached_property
    def character_ngrams(self) -> tuple[tf.RaggedTensor, tf.RaggedTensor]:
        lowered = token_ops.lower(self.normalised)
        return count_ngrams(tf.strings.unicode_decode(lowered, "UTF-8"), range(2, 6))

    @cached_property
    def tag_ngrams(self) -> tuple[tf.RaggedTensor, tf.RaggedTensor]:
        """N-grams of each token's tag and kind: the shape of a sentence without its words."""
        shapes = hashed(tf.strings.as_string(self.tags.values * 64 + self.kinds.values))
        return count_ngrams(self.tags.with_values(shapes), range(1, 4))

    @cached_property
    def mixed_ngrams(self) -> tuple[tf.RaggedTensor, tf.RaggedTensor]:
        """Each word paired with its own tag, and with the next word's."""
        alternating = tf.reshape(tf.stack([self.tags.values + 5, self.words.values], 1), [-1])
        splits = 2 * self.words.row_splits
        units = tf.RaggedTensor.from_row_splits(alternating, splits, validate=False)
        return count_ngrams(units, range(2, 3))


def _spread(by_type: tf.Tensor, positions: tf.RaggedTensor) -> tf.RaggedTensor:
    return positions.with_values(tf.gather(by_type, positions.values))


def _is_among(tokens: tf.Tensor, words: Sequence[str]) -> tf.Tensor:
    # Distinct strings are numbered as they appear, so the listed ones have the lowest numbers.
    return tf.unique(tf.concat([words, tokens], 0)).idx[len(words) :] < len(set(words))
