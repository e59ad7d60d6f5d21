"""Finding rows that are copies of one another.

Two texts are copies if they are the same apart from case, spacing, punctuation, emoji, mentions,
URLs and label markers. They are near copies if most of their words are the same.
"""

import hashlib
import zlib
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from a2text.corpora.cleaning import clean, distinct_words, rewrite
from a2text.text import patterns
from a2text.text.ragged import Ragged
from ensembles.folds import link_rows

MIN_SHARED_WORDS = 0.75
MIN_WORDS = 4
_BANDS, _HASHES_PER_BAND = 14, 4
# A larger family of near copies is a template, like "thanks for watching episode N".
_FAMILY_SHARE, _FAMILY_FLOOR = 0.02, 10

_ONLY_WORDS = (
    (rf"^rt {patterns.MENTION_TOKEN}|{patterns.URL_TOKEN}|{patterns.MENTION_TOKEN}", " "),
    (r"['\x{FE0E}\x{FE0F}\x{20E3}]", ""),
    (r"[^\pL\pM\pN]+", " "),
)


@dataclass(frozen=True)
class WordSets:
    """Hashes of each text's letters and of its words. A word list reads them, so none is saved."""

    keys: np.ndarray
    words: Ragged

    def __add__(self, other: "WordSets") -> "WordSets":
        keys = np.concatenate([self.keys, other.keys])
        return WordSets(keys, Ragged.concatenate([self.words, other.words]))


def _words_and_keys(texts: np.ndarray) -> tuple[pa.Array, pa.Array]:
    lowered = pc.utf8_lower(clean(texts))
    words = rewrite(lowered, _ONLY_WORDS)
    letters = pc.replace_substring(words, " ", "")
    # A text of emoji or punctuation alone is known by those.
    return words, pc.if_else(pc.equal(letters, ""), pc.replace_substring(lowered, " ", ""), letters)


def text_keys(texts: np.ndarray) -> pd.Series:
    """A string that copies share."""
    return _words_and_keys(texts)[1].to_pandas()


def word_sets(texts: np.ndarray) -> WordSets:
    spaced, keys = _words_and_keys(texts)
    digests = (hashlib.blake2b(key.encode(), digest_size=8).digest() for key in keys.to_pylist())
    words, vocabulary = distinct_words(spaced)
    hashes = np.array([zlib.crc32(word.encode()) for word in vocabulary], np.uint32)
    return WordSets(
        np.frombuffer(b"".join(digests), "<u8"), Ragged(hashes[words.values], words.row_splits)
    )


def copy_groups(texts: WordSets) -> np.ndarray:
    """A number for each row, shared by copies and near copies."""
    _, first, text_of_row = np.unique(texts.keys, return_index=True, return_inverse=True)
    long_enough = np.flatnonzero(texts.words.lengths()[first] >= MIN_WORDS)
    left, right = _near_pairs(texts.words[first[long_enough]])
    family = link_rows(long_enough[left], long_enough[right], len(first))
    template = np.bincount(family)[family] > max(_FAMILY_FLOOR, _FAMILY_SHARE * len(first))
    return np.where(template, len(first) + np.arange(len(first)), family)[text_of_row]


def overlap(rows: WordSets, others: WordSets) -> np.ndarray:
    """Which of ``rows`` have a copy or a near copy among ``others``."""
    groups = copy_groups(rows + others)
    return np.isin(groups[: len(rows.keys)], groups[len(rows.keys) :])


def _near_pairs(words: Ragged) -> tuple[np.ndarray, np.ndarray]:
    """Pairs that MinHash proposes and the exact Jaccard similarity confirms, in linear time."""
    if not len(words):
        return np.zeros(0, int), np.zeros(0, int)
    columns, vocabulary = pd.factorize(words.values, sort=True)
    random = np.random.default_rng(0)
    candidates = []
    for _ in range(_BANDS):
        band = np.zeros(len(words), np.uint64)
        for _ in range(_HASHES_PER_BAND):
            ranks = random.integers(0, 2**32, len(vocabulary), np.uint32)
            smallest = np.minimum.reduceat(ranks[columns], words.row_splits[:-1])
            band = band * np.uint64(0x9E3779B97F4A7C15) + smallest
        order = np.argsort(band, kind="stable")
        alike = np.flatnonzero(band[order][1:] == band[order][:-1])
        candidates.append(order[alike] * len(words) + order[alike + 1])
    left, right = np.divmod(pd.unique(np.concatenate(candidates)), len(words))

    sets = sparse.csr_array((np.ones(len(columns), np.int32), columns, words.row_splits))
    sets.sum_duplicates()
    chunks = np.array_split(np.arange(len(left)), 1 + len(left) // 100_000)
    shared = np.concatenate([(sets[left[chunk]] * sets[right[chunk]]).sum(1) for chunk in chunks])
    sizes = words.lengths()
    near = shared >= MIN_SHARED_WORDS * (sizes[left] + sizes[right] - shared)
    return left[near], right[near]
