"""From a file or a corpus's name to a ``Corpus``."""

import dataclasses
import logging
import os
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from a2text.corpora.columns import (
    LABEL_NAMES,
    Columns,
    cell_text,
    find_column,
    input_columns,
    missing_column,
    read_inputs,
    remembered_column,
    require_column,
    usual_column,
)
from a2text.corpora.corpus import Corpus, merge_corpora
from a2text.corpora.labels import SARCASTIC, learn_label
from a2text.corpora.layouts import SCORED
from a2text.corpora.sources import TrainingSchema, open_source
from a2text.errors import InputError, listing
from a2text.files.table import Table, name_key

log = logging.getLogger(__name__)

Source = str | os.PathLike[str]


def load_corpus(
    data: Source | Sequence[Source],
    columns: Columns | None = None,
    schema: TrainingSchema | None = None,
    need_labels: bool = True,
) -> Corpus:
    """Read rows from files or named corpora.

    Args:
        data: A file, a corpus's name such as "headlines" or "reddit:test", or a list of those.
        columns: How to read them. The default finds the usual columns.
        schema: How a run read its own data, if these rows are for that run.
        need_labels: Whether to refuse a file with no label column.

    Returns:
        One corpus. A label that some source lacks is unknown on that source's rows.

    >>> corpus = load_corpus("tweets.csv", Columns(text="body"))
    """
    sources = [os.fspath(one) for one in ([data] if isinstance(data, str | os.PathLike) else data)]
    columns = columns or Columns()
    opened = [open_source(source, columns, schema, need_labels) for source in sources]
    tables = [table for table, _ in opened]
    for name in (*columns.labels, *columns.context().values(), *filter(None, [columns.group])):
        if all(find_column(table, name) is None for table in tables):
            require_column(tables[0], name)
    return merge_corpora(
        [
            corpus_from_table(table, _present(table, own), schema, need_labels)
            for table, own in opened
        ]
    )


def _present(table: Table, columns: Columns) -> Columns:
    """Of several files, each takes those of the named columns that it has."""
    labels = tuple(name for name in columns.labels if find_column(table, name) is not None)
    if columns.labels and not labels:
        require_column(table, columns.labels[0])
    named = columns.context() | ({"group": columns.group} if columns.group else {})
    absent: dict[str, Any] = {r: None for r, n in named.items() if find_column(table, n) is None}
    return dataclasses.replace(columns, labels=labels, **absent)


def corpus_from_table(
    table: Table, columns: Columns, schema: TrainingSchema | None = None, need_labels: bool = True
) -> Corpus:
    indices = input_columns(table, columns, schema.columns if schema else {})
    label_indices = _label_columns(table, columns, schema)
    if need_labels and not label_indices:
        raise missing_column(table, "label")
    if both := set(indices.values()) & set(label_indices.values()):
        name = table.columns[both.pop()]
        raise InputError(f"Column {name!r} of {table.name} cannot be both an input and a label.")
    rows = list(table.rows())
    if not rows:
        raise InputError(f"{table.name} has no rows.")
    inputs = {r: np.array(v, object) for r, v in read_inputs(table.name, rows, indices).items()}
    cells = [list(column) for column in zip(*(row for _, row in rows), strict=True)]
    has_text = inputs["text"] != ""

    known = {label.name: label for label in schema.labels} if schema else {}
    labels, targets = [], np.full((len(rows), len(known or label_indices)), np.nan, np.float32)
    for position, name in enumerate(known or label_indices):
        label = known.get(name)
        if name in label_indices:
            column = table.columns[label_indices[name]]
            values = [
                v if ok else None
                for v, ok in zip(cells[label_indices[name]], has_text, strict=True)
            ]
            where = f"Column {column!r} of {table.name}"
            if label is None or columns.positive is not None:
                label = learn_label(name, column, values, columns.positive, where)
            targets[:, position] = label.read(values, where)
            log.info("%s: label %r, where %r is positive.", table.name, column, label.positive)
        labels.append(known.get(name) or label)
    chosen = {role: table.columns[index] for role, index in indices.items()}
    log.info("%s: %s.", table.name, ", ".join(f"{role} {name!r}" for role, name in chosen.items()))

    used = {*indices.values(), *label_indices.values()}
    origins = pd.DataFrame(
        {"source": table.name, "row": [n for n, _ in rows], "group": "", "scored": True}
    )
    if columns.group:
        used.add(index := require_column(table, columns.group))
        origins["group"] = [cell_text(cell).strip().casefold() for cell in cells[index]]
    others = {name: cells[i] for i, name in enumerate(table.columns) if i not in used}
    if SCORED in others:
        origins["scored"] = others.pop(SCORED)

    unlabelled = has_text & np.isnan(targets).all(1) & bool(label_indices)
    blanks = {"text": ~has_text, "label": unlabelled}
    for kind, skipped in blanks.items():
        if skipped.any():
            count, which = skipped.sum(), listing(origins["row"][skipped].tolist())
            rows_word = "row" if count == 1 else "rows"
            log.warning(
                "%s: skipped %d %s with no %s: %s.", table.name, count, rows_word, kind, which
            )
    if not (has_text & ~unlabelled).any():
        raise InputError(f"{table.name} has no row with both a text and a label.")
    return Corpus(
        inputs,
        targets,
        tuple(filter(None, labels)),
        origins,
        chosen,
        pd.DataFrame(others, index=origins.index, dtype=object),
        {kind: int(skipped.sum()) for kind, skipped in blanks.items()},
    ).take(has_text & ~unlabelled)


def _label_columns(table: Table, columns: Columns, schema: TrainingSchema | None) -> dict[str, int]:
    """Each label's name and its column."""
    given = {name: require_column(table, name) for name in columns.labels}
    if schema is None:
        if len(given) > 1 or (given and not _is_usual(table.columns[min(given.values())])):
            return {table.columns[index]: index for index in given.values()}
        index = min(given.values()) if given else usual_column(table, LABEL_NAMES, "label")
        return {} if index is None else {SARCASTIC: index}
    if len(schema.labels) == len(given) == 1:
        return {schema.labels[0].name: min(given.values())}
    found = {}
    for label in schema.labels:
        index = remembered_column(table, label.name)
        if index is None:
            index = remembered_column(table, label.column)
        if index is None and (label.name == SARCASTIC or len(schema.labels) == 1):
            index = usual_column(table, LABEL_NAMES, "label")
        if index is not None:
            found[label.name] = index
    return found


def _is_usual(column: str) -> bool:
    return column.isdigit() or name_key(column) in map(name_key, LABEL_NAMES[0])
