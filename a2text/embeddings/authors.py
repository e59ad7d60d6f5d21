"""Vectors for authors and forums, from the comments that each holds."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy import linalg, sparse
from sklearn.neighbors import NearestNeighbors
from sklearn.preprocessing import normalize

from a2text.text.context import NOBODY
from a2text.text.ragged import Ragged
from a2text.text.vocabulary import most_frequent

ENOUGH_COMMENTS = 5
_NEIGHBOURS, _MAX_LENDERS = 10, 5000
_RIDGE = 0.1
_TOKEN_BUDGET = 3_000_000
# gensim ignores the rest of a longer document.
_PIECE = 10_000


class Owners:
    """The distinct authors or forums of some comments, without the blank and the deleted."""

    def __init__(self, hashes: np.ndarray) -> None:
        self._named = hashes != NOBODY
        self.keys, self._owner, self.comments = np.unique(
            hashes[self._named], return_inverse=True, return_counts=True
        )

    def doc2vec(self, words: Ragged, width: int, seed: int) -> np.ndarray:
        """A paragraph vector of this ``width`` for each owner, from each comment's ``words``."""
        return _train_doc2vec(words[self._named].joined(self._owner, len(self.keys)), width, seed)

    def mean(self, features: np.ndarray) -> np.ndarray:
        """The mean of the comments' ``features`` for each owner."""
        shares = 1 / self.comments[self._owner].astype(np.float32)
        places = (self._owner, np.flatnonzero(self._named))
        return sparse.csr_array((shares, places), (len(self.keys), len(features))) @ features


class _Documents:
    def __init__(self, documents: Ragged) -> None:
        self._documents = documents

    def __iter__(self) -> Iterator[Any]:
        from gensim.models.doc2vec import TaggedDocument

        for tag, words in enumerate(self._documents):
            for start in range(0, len(words), _PIECE):
                yield TaggedDocument(words[start : start + _PIECE].tolist(), [tag])


def _train_doc2vec(documents: Ragged, width: int, seed: int) -> np.ndarray:
    """Train a centred unit vector for each document, or zeros if it has no common word."""
    from gensim.models import Doc2Vec  # Slow to import, and most workers never need it.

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


def fuse_by_cca(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """The sum of two views' canonical variates, which keeps what the views agree on.

    scikit-learn's CCA has no ridge, and fails when there are fewer authors than columns.
    """
    whitened = []
    for view in (first, second):
        view = view - view.mean(0)
        spreads, axes = linalg.eigh(view.T @ view / len(view))
        whitened.append(view @ axes / np.sqrt(spreads + _RIDGE * spreads.mean() + 1e-9))
    left, correlations, right = linalg.svd(whitened[0].T @ whitened[1], full_matrices=False)
    return (whitened[0] @ left + whitened[1] @ right.T) * correlations / len(first)


def concatenate_views(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return np.hstack([normalize(view - view.mean(0)) for view in (first, second)])


def borrow_from_similar(vectors: np.ndarray, comments: np.ndarray) -> np.ndarray:
    """Move each author with few comments towards the nearest authors who have enough."""
    few = comments < ENOUGH_COMMENTS
    lenders = vectors[np.argsort(-comments, kind="stable")[: min((~few).sum(), _MAX_LENDERS)]]
    if not len(lenders) or not few.any():
        return vectors
    search = NearestNeighbors(n_neighbors=min(_NEIGHBOURS, len(lenders))).fit(lenders)
    borrowed = search.kneighbors_graph(vectors[few]) @ lenders / search.n_neighbors
    own = (comments[few] / ENOUGH_COMMENTS)[:, None]
    result = vectors.copy()
    result[few] = own * vectors[few] + (1 - own) * borrowed
    return result
