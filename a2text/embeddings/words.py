"""A fold's word vocabulary and vectors, made once and shared by its members."""

import math
from collections.abc import Iterator

import numpy as np

from a2text.embeddings.glove import train_glove
from a2text.text.ragged import Ragged
from a2text.text.vocabulary import most_frequent

# Sorted word hashes as ``keys``, and their centred ``vectors`` with unit mean square.
Vectors = dict[str, np.ndarray]

# Small corpora need many passes and large ones few, so word2vec's work is budgeted in tokens.
_TOKEN_BUDGET = 600_000


def train_word_vectors(words: Ragged, method: str, width: int, most: int, seed: int) -> Vectors:
    """Vectors of this ``width`` for the ``most`` common ``words``, by ``method`` and ``seed``."""
    # Words seen once stay unknown, which is how the unknown token gets trained.
    keys = most_frequent(words.values, min_count=2, limit=most)
    if len(keys) < 2:
        return {"keys": keys, "vectors": np.zeros((len(keys), width), np.float32)}
    known = words.where(np.isin(words.values, keys))
    sentences = Ragged(np.searchsorted(keys, known.values).astype(np.int32), known.row_splits)
    train = {"word2vec": _train_word2vec, "glove": train_glove}[method]
    return {"keys": keys, "vectors": _standardise(train(sentences, len(keys), width, seed))}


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
    vectors[places] = _standardise(published["vectors"][rows])
    return {"keys": keys, "vectors": vectors}


def _standardise(vectors: np.ndarray) -> np.ndarray:
    vectors = vectors - vectors.mean(0)
    return vectors / (vectors.std() or 1)


class _Sentences:
    def __init__(self, rows: Ragged) -> None:
        self._rows = rows

    def __iter__(self) -> Iterator[list[int]]:
        return (row.tolist() for row in self._rows)


def _train_word2vec(sentences: Ragged, words: int, width: int, seed: int) -> np.ndarray:
    """Train a skip-gram vector for each of the ids ``0 .. words - 1`` in ``sentences``."""
    from gensim.models import Word2Vec  # Slow to import, and most workers never need it.

    # The networks tune the vectors further, so a few passes with long steps do as well as many.
    # More than one worker thread would make the result vary from run to run.
    model = Word2Vec(
        vector_size=width, window=3, sg=1, negative=3, alpha=0.05, min_count=1, workers=1, seed=seed
    )
    model.build_vocab_from_freq(dict(enumerate(np.bincount(sentences.values).tolist())))
    epochs = min(math.ceil(_TOKEN_BUDGET / len(sentences.values)), 20)
    # Lists are quicker to go through again, and a corpus that is read again is a small one.
    listed = list(_Sentences(sentences)) if epochs > 1 else _Sentences(sentences)
    model.train(listed, total_examples=len(sentences), epochs=epochs)
    return model.wv.vectors[[model.wv.key_to_index[word] for word in range(words)]]
