"""The ``X`` and ``y`` of the Python API, read by the same rules as files."""

import dataclasses
import logging
from typing import Any

import pandas as pd

from a2text.corpora.columns import Chosen, Columns, Indices, input_columns
from a2text.corpora.corpus import Corpus
from a2text.corpora.loading import corpus_from_table, require_given_values
from a2text.corpora.sources import TrainingSchema
from a2text.exceptions import InputError, listing
from a2text.files.frames import as_frame, frame_table
from a2text.files.paths import with_paths, with_roots
from a2text.files.table import Table
from a2text.text.roles import CONTEXT, feature_roles

log = logging.getLogger(__name__)


def text_columns(table: Table, columns: Columns, trained: Chosen) -> Indices:
    """``input_columns`` of a ``table`` that came from Python, which may hold feature vectors."""
    if table.columns and all(map(table.holds_numbers, range(len(table.columns)))):
        cells = [cell for row in table.opening for cell in row]
        if not any(isinstance(cell, str) for cell in cells):
            raise InputError(f"{table.name} holds numbers. Pass the texts themselves, as strings.")
        if len(table.columns) == 1:
            return {"text": (0,)}
    return input_columns(table, columns, trained)


def unread_columns(table: Table, indices: Indices) -> str | None:
    """A warning on the columns of ``table`` that are not among ``indices``."""
    used = with_roots(table, {index for places in indices.values() for index in places})
    unread = [repr(name) for index, name in enumerate(table.columns) if index not in used]
    return f"No model reads these columns of {table.name}: {listing(unread)}." if unread else None


def corpus_from_frame(
    X: Any,
    y: Any,
    groups: Any,
    columns: Columns,
    sample_weight: Any = None,
    schema: TrainingSchema | None = None,
) -> Corpus:
    """The rows of ``X`` with the labels ``y``, read as ``columns`` say, or as in ``schema``.

    ``groups`` and ``sample_weight`` have a value for each row, or are None.

    Columns of ``X`` that are named ``parent``, ``author`` or ``forum`` are its context.
    """
    frame, labels = as_frame(X, "X", "text"), as_frame(y, "y", "label")
    named: dict[str, Any] = {role: role for role in CONTEXT if role in frame} | columns.context()
    table = with_paths(frame_table(frame, "X"), columns.names())
    if len(table.columns) > frame.shape[1]:
        frame = pd.DataFrame([row for _, row in table.rows()], columns=table.columns, dtype=object)
    if frame.shape[1] == 1:
        named = dict.fromkeys(("text", *CONTEXT))
    indices = text_columns(table, dataclasses.replace(columns, **named), {})
    if warning := unread_columns(table, indices):
        log.warning("%s", warning)
    parts = {"X": frame.iloc[:, [i for places in indices.values() for i in places]], "y": labels}
    for name, values in (("groups", groups), ("sample_weight", sample_weight)):
        if values is not None:
            parts[name] = (
                as_frame(values, name, name).iloc[:, :1].set_axis([f"a2text:{name}"], axis=1)
            )
    if len({len(part) for part in parts.values()}) > 1:
        lengths = ", ".join(f"{name} has {len(part):,}" for name, part in parts.items())
        raise InputError(f"The numbers of rows differ: {lengths}.")
    # By position, since X and y may both have a column called "0".
    places = iter(range(1, sum(part.shape[1] for part in parts.values()) + 1))
    roles: dict[str, Any] = {role: [next(places) for _ in found] for role, found in indices.items()}
    roles["features"] = [roles.pop(role)[0] for role in feature_roles(indices)]
    roles["labels"] = [next(places) for _ in labels.columns]
    for role, name in (("group", "groups"), ("weight", "sample_weight")):
        roles[role] = next(places) if name in parts else None
    if columns.where:
        log.warning("Every row of X is read: where applies to load_corpus only.")
    columns = dataclasses.replace(columns, where=(), **(named | roles))
    of_y = {n: f"Column {n!r} of y" if labels.shape[1] > 1 else "y" for n in labels.columns}
    whole = dataclasses.replace(
        frame_table(pd.concat(parts.values(), axis=1), "X"),
        arguments=of_y | {"a2text:sample_weight": "sample_weight"},
    )
    corpus = corpus_from_table(whole, columns, schema)
    require_given_values([corpus], columns)
    return corpus
