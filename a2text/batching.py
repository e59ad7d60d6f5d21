"""Batches bounded in rows and in size, so that a few long texts cannot exhaust memory."""

from collections.abc import Iterator, Mapping

import numpy as np


def row_sizes(columns: Mapping[str, np.ndarray]) -> np.ndarray:
    """The characters in each row, over all columns."""
    return np.sum([np.fromiter(map(len, values), np.int64) for values in columns.values()], 0)


def batches_by_size(sizes: np.ndarray, most_rows: int, most_size: int) -> Iterator[slice]:
    """Consecutive slices that cover ``sizes``. A row over ``most_size`` is a batch of its own."""
    start = 0
    while start < len(sizes):
        totals = np.cumsum(sizes[start : start + most_rows])
        stop = start + max(1, int(np.searchsorted(totals, most_size, side="right")))
        yield slice(start, stop)
        start = stop
