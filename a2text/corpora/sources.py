"""Opening what the user named: a file, standard input or a corpus from the catalogue."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from a2text.corpora import catalogue, sarc
from a2text.corpora.columns import Columns
from a2text.corpora.labels import Label
from a2text.files.reading import open_table
from a2text.files.table import Table


@dataclass(frozen=True)
class TrainingSchema:
    """How a run read its own data, which is how data to evaluate it on is read."""

    columns: dict[str, str]
    labels: Sequence[Label]


def open_source(
    source: str, columns: Columns, schema: TrainingSchema | None, expect_table: bool
) -> tuple[Table, Columns]:
    """The table, and the columns to read: a named corpus brings its own."""
    if catalogue.is_named(source):
        return catalogue.open_named(source, columns, prefer_test=bool(schema and schema.labels))
    if sarc.is_official(source):
        return sarc.open_official(Path(source)), columns.over(sarc.COLUMNS)
    remembered = [*schema.columns.values(), *(x.column for x in schema.labels)] if schema else []
    names = columns.expected_names(*remembered)
    return open_table(source, names, columns.encoding, expect_table or bool(columns.text)), columns
