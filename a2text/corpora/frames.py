"""Lists, arrays and DataFrames, read by the same rules as files."""

import dataclasses
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from a2text.corpora.columns import CONTEXT, Columns, input_columns
from a2text.corpora.corpus import Corpus
from a2text.corpora.loading import corpus_from_table
from a2text.errors import InputError
from a2text.files.table import Row, Table


def _frame(values: Any, what: str, name: str) -> pd.DataFrame:
    if values is None or isinstance(values, str | bytes):
        raise InputError(f"{what} must be a sequence with one item a row; got {values!r:.40}.")
    if isinstance(values, pd.DataFrame):
        return values.reset_index(drop=True).rename(columns=str)
    frame = pd.DataFrame(list(values), dtype=object)
    if frame.shape[1] <= 1:
        return frame.reindex(columns=frame.columns if frame.shape[1] else [0]).set_axis(
            [name], axis=1
        )
    return frame.rename(
        columns=lambda column: f"{name}_{column}" if isinstance(column, int) else column
    )


def frame_table(X: Any) -> Table:
    """Rows are numbered from 0, as they are in Python."""
    frame = _frame(X, "X", "text").astype(object)
    frame = frame.where(frame.notna(), None)

    def rows() -> Iterator[Row]:
        for number, cells in enumerate(frame.itertuples(index=False)):
            yield number, [c.tolist() if isinstance(c, np.ndarray) else c for c in cells]

    return Table("X", list(frame.columns), rows)


def corpus_from_frame(X: Any, y: Any, groups: Any, columns: Columns) -> Corpus:
    """Columns of ``X`` that are named ``parent``, ``author`` or ``forum`` are its context."""
    frame, labels = _frame(X, "X", "text"), _frame(y, "y", "label")
    named = {role: role for role in CONTEXT if role in frame} | columns.context()
    if frame.shape[1] == 1:
        named = {"text": frame.columns[0]}
    columns = dataclasses.replace(columns, **named)  # type: ignore[arg-type]
    indices = input_columns(Table("X", list(frame.columns), lambda: iter(())), columns, {})
    parts = {"X": frame.iloc[:, list(indices.values())], "y": labels}
    if groups is not None:
        parts["groups"] = _frame(groups, "groups", "a2text:group")
    if len({len(part) for part in parts.values()}) > 1:
        lengths = ", ".join(f"{name} has {len(part):,}" for name, part in parts.items())
        raise InputError(f"The numbers of rows differ: {lengths}.")
    columns = dataclasses.replace(
        columns,
        text=frame.columns[indices["text"]],
        labels=tuple(labels.columns),
        group="a2text:group" if groups is not None else None,
    )
    return corpus_from_table(frame_table(pd.concat(parts.values(), axis=1)), columns)
