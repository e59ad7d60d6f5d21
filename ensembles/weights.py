"""Rows that count more or less than others. None stands for equal weights throughout."""

import numpy as np

Weights = np.ndarray | None


def unit_weights(weights: Weights, rows: int) -> np.ndarray:
    """The ``weights`` of so many ``rows``, scaled to a mean of 1, whatever their unit."""
    if weights is None or not len(weights):
        return np.ones(rows)
    return np.asarray(weights, np.float64) / np.mean(weights, dtype=np.float64)


def weights_of(weights: Weights, rows: np.ndarray) -> Weights:
    """The ``weights`` of the ``rows`` that a mask or an array of indices picks."""
    return None if weights is None else weights[rows]
