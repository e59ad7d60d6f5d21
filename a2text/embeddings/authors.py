"""Vectors for authors and forums, from the comments that each holds."""

import numpy as np
from scipy import linalg, sparse
from sklearn.neighbors import NearestNeighbors
from sklearn.preprocessing import normalize

from a2text.embeddings.doc2vec import train_doc2vec
from a2text.text.context import NOBODY
from a2text.text.ragged import Ragged

ENOUGH_COMMENTS = 5
_NEIGHBOURS, _MAX_LENDERS = 10, 5000
_RIDGE = 0.1


class Owners:
    """The distinct authors or forums of some comments, without the blank and the deleted."""

    def __init__(self, hashes: np.ndarray) -> None:
        self._named = hashes != NOBODY
        self.keys, self._owner, self.comments = np.unique(
            hashes[self._named], return_inverse=True, return_counts=True
        )

    def doc2vec(self, words: Ragged, width: int, seed: int) -> np.ndarray:
        return train_doc2vec(words[self._named].joined(self._owner, len(self.keys)), width, seed)

    def mean(self, features: np.ndarray) -> np.ndarray:
        shares = 1 / self.comments[self._owner].astype(np.float32)
        places = (self._owner, np.flatnonzero(self._named))
        return sparse.csr_array((shares, places), (len(self.keys), len(features))) @ features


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
