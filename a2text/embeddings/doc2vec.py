"""Paragraph vectors, through gensim."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from a2text.text.ragged import Ragged
from a2text.text.vocabulary import most_frequent

_TOKEN_BUDGET = 3_000_000
# gensim ignores the rest of a longer document.
_PIECE = 10_000


class _Documents:
    def __init__(self, documents: Ragged) -> None:
        self._documents = documents

    def __iter__(self) -> Iterator[Any]:
        from gensim.models.doc2vec import TaggedDocument

        for tag, words in enumerate(self._documents):
            for start in range(0, len(words), _PIECE):
                yield TaggedDocument(words[start : start + _PIECE].tolist(), [tag])


def train_doc2vec(documents: Ragged, width: int, seed: int) -> np.ndarray:
    """A centred vector of unit length for each document; zeros for one with no common word."""
    from gensim.models import Doc2Vec  # Slow to import, and most workers never need it.
    from sklearn.preprocessing import normalize

    keys = most_frequent(documents.values, min_count=2, limit=50_000)
    known = documents.where(np.isin(documents.values, keys))
    filled = known.lengths() > 0
    vectors = np.zeros((len(documents), width), np.float32)
    if filled.sum() < 2:
        return vectors
    ids = Ragged(np.searchsorted(keys, known.values), known.row_splits)[filled]
    epochs = int(np.clip(_TOKEN_BUDGET // len(ids.values), 2, 20))
    # More than one worker thread would make the result vary from run to run.
    model = Doc2Vec(
        _Documents(ids), vector_size=width, dm=0, min_count=1, epochs=epochs, workers=1, seed=seed
    )
    vectors[filled] = normalize(model.dv.vectors - model.dv.vectors.mean(0))
    return vectors
