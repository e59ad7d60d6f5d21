"""A fold's word vocabulary and vectors, trained once and shared by its members."""

import numpy as np

from a2text.embeddings.glove import train_glove
from a2text.embeddings.word2vec import train_word2vec
from a2text.text.ragged import Ragged
from a2text.text.vocabulary import most_frequent

WIDTH = 64
MAX_WORDS = 30_000
_TRAINERS = {"word2vec": train_word2vec, "glove": train_glove}


def train_word_vectors(words: Ragged, method: str, seed: int) -> dict[str, np.ndarray]:
    """Sorted word hashes as ``keys``, and their centred ``vectors`` with unit mean square."""
    # Words seen once stay unknown, which is how the unknown token gets trained.
    keys = most_frequent(words.values, min_count=2, limit=MAX_WORDS)
    if len(keys) < 2:
        return {"keys": keys, "vectors": np.zeros((len(keys), WIDTH), np.float32)}
    known = words.where(np.isin(words.values, keys))
    sentences = Ragged(np.searchsorted(keys, known.values).astype(np.int32), known.row_splits)
    vectors = _TRAINERS[method](sentences, len(keys), WIDTH, seed)
    vectors = vectors - vectors.mean(0)
    return {"keys": keys, "vectors": vectors / vectors.std()}
