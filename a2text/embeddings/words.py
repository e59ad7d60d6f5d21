"""A fold's word vocabulary and vectors, made once and shared by its members."""

import numpy as np

from a2text.embeddings.glove import train_glove
from a2text.embeddings.word2vec import train_word2vec
from a2text.text.ragged import Ragged
from a2text.text.vocabulary import most_frequent

# Sorted word hashes as ``keys``, and their centred ``vectors`` with unit mean square.
Vectors = dict[str, np.ndarray]

_TRAINERS = {"word2vec": train_word2vec, "glove": train_glove}


def train_word_vectors(words: Ragged, method: str, width: int, most: int, seed: int) -> Vectors:
    """Vectors of this ``width`` for the ``most`` common ``words``, by ``method`` and ``seed``."""
    # Words seen once stay unknown, which is how the unknown token gets trained.
    keys = most_frequent(words.values, min_count=2, limit=most)
    if len(keys) < 2:
        return {"keys": keys, "vectors": np.zeros((len(keys), width), np.float32)}
    known = words.where(np.isin(words.values, keys))
    sentences = Ragged(np.searchsorted(keys, known.values).astype(np.int32), known.row_splits)
    return {
        "keys": keys,
        "vectors": _standard(_TRAINERS[method](sentences, len(keys), width, seed)),
    }


def choose_word_vectors(words: Ragged, published: Vectors, most: int) -> Vectors:
    """The ``published`` vectors of the ``most`` common ``words``, and of the file's first words.

    A word that the file lacks starts from zero, if it is there twice.
    """
    in_file = words.values[np.isin(words.values, published["keys"])]
    own = most_frequent(np.concatenate([words.values, np.unique(in_file)]), min_count=2, limit=most)
    spare = published["first_keys"][~np.isin(published["first_keys"], own)]
    keys = np.union1d(own, spare[: most - len(own)])
    _, places, rows = np.intersect1d(keys, published["keys"], return_indices=True)
    vectors = np.zeros((len(keys), published["vectors"].shape[1]), np.float32)
    vectors[places] = _standard(published["vectors"][rows])
    return {"keys": keys, "vectors": vectors}


def _standard(vectors: np.ndarray) -> np.ndarray:
    vectors = vectors - vectors.mean(0)
    return vectors / (vectors.std() or 1)
