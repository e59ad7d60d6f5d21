"""Python's containers as tables: lists, arrays, tensors, datasets, dicts and DataFrames."""

import itertools
from collections.abc import Iterable, Iterator, Mapping, Set
from typing import Any

import numpy as np
import pandas as pd

from a2text.exceptions import InputError
from a2text.files.table import OPENING_ROWS, Row, Table

# What tf.data gives as the size of a dataset that repeats for ever.
_INFINITE = -1


def as_frame(values: Any, parameter: str, name: str) -> pd.DataFrame:
    """``values``, the argument for ``parameter``. Columns without names are called ``name``."""
    if hasattr(values, "to_pandas"):
        values = values.to_pandas()
    if isinstance(values, pd.DataFrame):
        return values.reset_index(drop=True).rename(columns=str)
    if hasattr(values, "as_numpy_iterator"):
        values = _dataset_rows(values, parameter)
    if isinstance(values, Mapping):
        columns = {str(key): _items(one, f"{parameter}[{key!r}]") for key, one in values.items()}
        if len({len(column) for column in columns.values()}) > 1:
            raise InputError(f"The columns of {parameter} differ in length.")
        return pd.DataFrame(columns, dtype=object)
    items = _items(values, parameter)
    if not any(isinstance(item, list | tuple | dict) for item in items[:1]):
        return pd.DataFrame({name: pd.Series(items, dtype=object)})
    frame = pd.DataFrame(items, dtype=object)
    if frame.shape[1] == 1:
        return frame.rename(columns={0: name})
    return frame.rename(columns=lambda c: f"{name}_{c}" if isinstance(c, int) else c)


def _plain(value: Any) -> Any:
    """A tensor or an array as lists, and bytes as text."""
    if type(value) is str:
        return value
    value = value.numpy() if hasattr(value, "numpy") else value
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    return value.decode(errors="replace") if isinstance(value, bytes) else value


def _items(values: Any, parameter: str) -> list[Any]:
    if hasattr(values, "numpy") or isinstance(values, np.ndarray):
        values = _plain(values)
    is_sparse = hasattr(values, "tocsr")
    if not isinstance(values, Iterable) or isinstance(values, str | bytes | Set) or is_sparse:
        raise InputError(f"{parameter} must be a sequence with one item a row; got {values!r:.40}.")
    return [_plain(item) for item in values]


def _dataset_rows(dataset: Any, parameter: str) -> list[Any]:
    spec = dataset.element_spec
    if isinstance(spec, tuple) or dataset.cardinality() == _INFINITE:
        raise InputError(
            f"{parameter} must be a finite dataset of strings, or of dicts of columns. For one of "
            "(text, label) pairs, pass each part by itself."
        )
    if (next(iter(spec.values())) if isinstance(spec, Mapping) else spec).shape.rank:
        dataset = dataset.unbatch()
    rows = dataset.as_numpy_iterator()
    return [{k: _plain(v) for k, v in r.items()} if isinstance(r, Mapping) else r for r in rows]


def frame_table(frame: pd.DataFrame, name: str) -> Table:
    """The table called ``name``. Its rows are numbered from 0, as they are in Python."""
    frame = frame.astype(object)
    frame = frame.where(frame.notna(), None)

    def rows() -> Iterator[Row]:
        for number, cells in enumerate(frame.itertuples(index=False, name=None)):
            yield number, [_plain(cell) for cell in cells]

    opening = [cells for _, cells in itertools.islice(rows(), OPENING_ROWS)]
    return Table(name, list(frame.columns), rows, opening=opening)
