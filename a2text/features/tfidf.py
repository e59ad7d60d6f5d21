"""TF-IDF matrices from hashed n-gram counts."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.preprocessing import normalize

from a2text.features.packed import Matrix, PackedMatrix
from a2text.text.batching import batches_by_size
from a2text.text.ragged import Ragged

# The commonest n-grams of a larger corpus show in an even sample of this many.
_MOST_COUNTED = 80_000_000
# Past this many values, memory matters more than their last digits.
_MOST_UNPACKED = 50_000_000
_BATCH_VALUES = 4_000_000


def tfidf_matrix(
    families: Sequence[tuple[tuple[Ragged, ...], float]], max_ngrams: int
) -> tuple[Matrix, list[np.ndarray], list[np.ndarray]]:
    """Sublinear TF-IDF, and the sorted hashes and IDF of each family's columns.

    A family is its n-grams, their counts, and the length that its part of each row is given.
    """
    # TfidfTransformer needs all the counts as one matrix, which a large corpus has no room for.
    sizes = np.sum([ngrams.lengths() for (ngrams, _), _ in families], 0)
    counted = np.arange(len(sizes)) % (1 + sizes.sum() // _MOST_COUNTED) == 0
    frequencies = [_document_frequency(ngrams[counted], max_ngrams) for (ngrams, _), _ in families]
    idfs = [
        (np.log((1 + counted.sum()) / (1 + f.to_numpy())) + 1).astype(np.float32)
        for f in frequencies
    ]
    keys = [f.index.to_numpy(np.int32) for f in frequencies]

    def block(rows: slice) -> sparse.csr_array:
        parts = [
            np.float32(length) * _unit_rows(ngrams[rows], counts[rows], frequency.index, idf)
            for ((ngrams, counts), length), frequency, idf in zip(
                families, frequencies, idfs, strict=True
            )
        ]
        # One spare column, because scikit-learn refuses a matrix with none.
        spare = sparse.csr_array((rows.stop - rows.start, 1), dtype=np.float32)
        return sparse.hstack([*parts, spare], "csr")

    batches = batches_by_size(sizes, most_rows=len(sizes), most_size=_BATCH_VALUES)
    if sizes.sum() <= _MOST_UNPACKED:
        return sparse.vstack([block(rows) for rows in batches], "csr"), keys, idfs
    shape = (len(sizes), sum(map(len, idfs)) + 1)
    matrix = PackedMatrix(shape, sizes.sum(), max(length for _, length in families))
    for rows in batches:
        matrix.fill(rows, block(rows))
    return matrix, keys, idfs


def _document_frequency(ngrams: Ragged, most: int) -> pd.Series:
    frequency = pd.Series(np.asarray(ngrams.values), copy=False).value_counts(sort=False)
    return frequency[frequency >= 2].sort_index().nlargest(most).sort_index()


def _unit_rows(ngrams: Ragged, counts: Ragged, keys: pd.Index, idf: np.ndarray) -> sparse.csr_array:
    columns = keys.get_indexer(ngrams.values).astype(np.int32)
    known = columns >= 0
    weights = (1 + np.log(counts.values[known], dtype=np.float32)) * idf[columns[known]]
    splits = ngrams.where(known).row_splits.astype(np.int32)
    matrix = sparse.csr_array((weights, columns[known], splits), (len(ngrams), len(idf)))
    return normalize(matrix, copy=False) if len(idf) else matrix
