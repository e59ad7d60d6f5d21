"""Opening what the user named: a file, standard input or a corpus from the catalogue."""

import dataclasses
import logging
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from a2text.corpora import catalogue, sarc
from a2text.corpora.cells import cell_text
from a2text.corpora.columns import Chosen, Columns
from a2text.corpora.labels import Label
from a2text.exceptions import InputError, several
from a2text.files.header import filled
from a2text.files.reading import open_table
from a2text.files.table import OPENING_ROWS, Row, Table, distinct_names

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class TrainingSchema:
    """How a run read its own data, which is how data to evaluate it on is read."""

    columns: Chosen
    labels: Sequence[Label]
    # The columns of the group and the weight, which are read if a file has them.
    optional: Mapping[str, str] = dataclasses.field(default_factory=dict)
    # The split that a corpus's bare name stands for, if it has one.
    split: str = "test"
    # The conditions on rows, which hold if a file has their columns.
    where: Mapping[str, Sequence[str]] = dataclasses.field(default_factory=dict)

    def names(self) -> list[str]:
        """The columns of the inputs and the labels."""
        inputs = [name for names in self.columns.values() for name in several(names)]
        return inputs + [label.column for label in self.labels]


def open_source(
    source: str, columns: Columns, schema: TrainingSchema | None, expect_table: bool
) -> tuple[Table, Columns]:
    """The table at ``source``, and the columns to read: a named corpus brings its own."""
    if catalogue.is_named(source):
        return catalogue.open_named(
            source, columns, schema.split if schema and schema.labels else ""
        )
    if sarc.is_official(source):
        return sarc.open_official(Path(source)), columns.over(sarc.COLUMNS)
    schema = schema or TrainingSchema({}, ())
    expected = columns.expected(schema.names(), several(schema.columns.get("text")))
    return open_table(
        source, expected, columns.encoding, expect_table or bool(columns.text)
    ), columns


def with_label_file(table: Table, path: str | os.PathLike[str], columns: Columns) -> Table:
    """``table`` with the columns of the file at ``path``, which are matched to it row by row."""
    labels = open_table(os.fspath(path), columns.expected_of_labels(), columns.encoding, False)
    rows, label_rows = _trimmed(list(table.rows())), _trimmed(list(labels.rows()))
    if len(rows) != len(label_rows):
        raise InputError(
            f"{table.name} has {len(rows):,} rows and {labels.name} has {len(label_rows):,}. "
            "They must match row for row."
        )
    pairs = list(zip(rows, label_rows, strict=True))
    titles = ["label"] if labels.columns == ["text"] else labels.columns
    is_keyed = len(titles) > 1 and not labels.is_numbered
    for name in set(titles) & set(table.columns) if is_keyed else ():
        here, there = table.columns.index(name), titles.index(name)
        for (number, cells), (_, more) in pairs:
            if cell_text(cells[here]) != cell_text(more[there]):
                raise InputError(
                    f"{table.name} and {labels.name} differ in {name!r} at row {number:,}. "
                    "They must have the same rows in the same order."
                )
    return dataclasses.replace(
        table,
        columns=distinct_names([*table.columns, *titles]),
        rows=lambda: ((number, cells + more) for (number, cells), (_, more) in pairs),
        opening=[cells + more for (_, cells), (_, more) in pairs[:OPENING_ROWS]],
        rereadable=True,
        typed=labels.typed,
        class_names=labels.class_names,
    )


def _trimmed(rows: list[Row]) -> list[Row]:
    while rows and not filled(rows[-1][1]):
        rows.pop()
    return rows


def report_reading(table: Table) -> None:
    """Say what the reader skipped or doubted in ``table``, once its rows have been read."""
    for note in (*table.doubts, *table.skipped.notes()):
        log.warning("%s: %s", table.name, note)
