"""How the files of each public corpus become a table."""

import dataclasses
import json
import statistics
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

from a2text.corpora import sarc
from a2text.corpora.columns import Columns, require_column
from a2text.corpora.downloads import File, HandFetched
from a2text.corpora.label_values import SARCASTIC
from a2text.files.reading import open_table
from a2text.files.table import Row, Table

# An added column that marks the rows fit for scoring.
SCORED = "a2text:scored"

Files = Sequence[File | HandFetched]
Reader = Callable[[Files, str], Table]


def renamed(names: dict[str, str]) -> Reader:
    """Reads one ordinary file, giving some of its columns other names."""

    def read(files: Files, split: str) -> Table:
        table = open_table(files[0].fetch(), Columns().expected())
        return dataclasses.replace(table, columns=[names.get(c, c) for c in table.columns])

    return read


def _lines(files: Files) -> list[str]:
    return [line for file in files for line in Path(file.fetch()).read_text("utf-8").splitlines()]


def _label_table(texts: list[str], labels: list[str], column: str) -> Table:
    rows = [[text, label] for text, label in zip(texts, labels, strict=True)]
    return Table("", ["text", column], lambda: enumerate(rows, 1), typed=False)


def riloff(files: Files, split: str) -> Table:
    """Texts and labels on alternate lines or, in the fourfold copy, in files of their own."""
    if split == "fourfold":
        texts, labels = _lines(files[::2]), _lines(files[1::2])
    else:
        lines = _lines(files)
        texts, labels = lines[::2], lines[1::2]
    return _label_table(texts, labels, SARCASTIC)


def numbered_classes(classes: Sequence[str]) -> Reader:
    """Reads a file of texts, and one that has each line's number among ``classes``."""

    def read(files: Files, split: str) -> Table:
        # Only a line feed ends a line: a tweet may hold Unicode's other line breaks.
        texts, numbers = (
            Path(f.fetch()).read_bytes().decode().removesuffix("\n").split("\n") for f in files
        )
        return _label_table(texts, [classes[int(number)] for number in numbers], "label")

    return read


def rated_replies(files: Files, split: str) -> Table:
    """A reply is sarcastic if its mean rating from 1 to 6 is 3.5 or more. A 0 is no rating."""
    rows = []
    for item in json.loads(Path(files[0].fetch()).read_text("utf-8")).values():
        ratings = list(filter(None, map(int, item["annotations"].values())))
        label = int(statistics.mean(ratings) >= 3.5) if ratings else None
        rows.append([item["text"]["response"], item["text"]["context"], label])
    return Table("", ["response", "context", SARCASTIC], lambda: enumerate(rows, 1))


def politics(files: Files, split: str) -> Table:
    """SARC's own index, or one table that holds both splits."""
    path = files[0].fetch()
    if sarc.is_official(path):
        return sarc.open_official(Path(path))
    table = renamed({"label": SARCASTIC, "post_title": "parent", "pair_id": "thread"})(files, split)
    column = require_column(table, "split")
    return dataclasses.replace(
        table, rows=lambda: (r for r in table.rows() if r[1][column] == split)
    )


def _with_column(table: Table, name: str, value: Callable[[dict[str, Any]], Any]) -> Table:
    def rows() -> Iterator[Row]:
        for number, cells in table.rows():
            yield number, [*cells, value(dict(zip(table.columns, cells, strict=True)))]

    return dataclasses.replace(table, columns=[*table.columns, name], rows=rows)


def jigsaw(files: Files, split: str) -> Table:
    table = renamed({})(files, split)
    return _with_column(table, SCORED, lambda row: row.get("sample") != "toxic_enriched")


def unhealthy_comments(files: Files, split: str) -> Table:
    """It has no label for toxic: hostile or antagonising stands for it."""
    table = renamed({})(files, split)
    return _with_column(table, "toxic", lambda row: max(row["hostile"], row["antagonize"]))
