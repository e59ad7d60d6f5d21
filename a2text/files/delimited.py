"""CSV, TSV and their relatives."""

import csv
import itertools
import re
from collections.abc import Collection, Iterable, Iterator
from typing import Any

from a2text.errors import InputError
from a2text.files import header
from a2text.files.source import TextSource
from a2text.files.table import Row, Table

_SEPARATORS = ("\t", ",", ";", "|")
# A table of one column is read with a separator that no text holds.
_NO_SEPARATOR = "\uffff"
_WELL_QUOTED = re.compile(r'[^"]*|"(?:[^"]|"")*"')

csv.field_size_limit(2**27)


def find_separator(source: TextSource, names: Collection[str]) -> tuple[str, bool]:
    """The separator, and whether the file shows itself to be a table by its header or tabs."""
    opening = list(itertools.islice(source.survey(), header.SAMPLE_ROWS))

    def evidence(separator: str) -> tuple[bool, float, bool]:
        sample = header.sample_of(_parse(opening, delimiter=separator))
        named = header.named_header(sample, names)
        width = len(named[1]) if named else header.usual_width(sample)
        if width < 2 and separator != _NO_SEPARATOR:
            return False, 0, False
        regular = sum(len(cells) == width for _, cells in sample) / max(len(sample), 1)
        if separator == _NO_SEPARATOR:
            return named is not None, 0.4, bool(named and named is sample[0])
        sure = len(sample) > 1 and (regular > 0.5 if named else regular > 0.9 and separator == "\t")
        return named is not None, regular + (named is not None), sure

    found = {separator: evidence(separator) for separator in (*_SEPARATORS, _NO_SEPARATOR)}
    best = max(found, key=lambda separator: found[separator][:2])
    return best, found[best][2]


def read_delimited(source: TextSource, separator: str, names: Collection[str]) -> Table:
    dialect: dict[str, Any] = {"delimiter": separator}
    literal = header.sample_of(_parse(source.survey(), **dialect, quoting=csv.QUOTE_NONE))
    if literal:
        titles, first, width = header.locate(literal, names)
        if titles and width > 1 and all(title.startswith(" ") for title in titles[1:]):
            dialect["skipinitialspace"] = True
        if _quotes_are_literal(source, dialect, first, width):
            dialect["quoting"] = csv.QUOTE_NONE

    def grid() -> Iterator[Row]:
        number = 0
        try:
            for number, cells in _parse(source.lines(), **dialect, strict=True):
                yield number, cells
        except csv.Error as error:
            raise InputError(
                f"{source.name}, row {number + 1:,} has a quote that is not closed or not "
                f"doubled ({error})."
            ) from None

    sample = header.sample_of(_parse(source.survey(), **dialect))
    return header.grid_table(source.name, grid, sample, names)


def _parse(lines: Iterable[str], **dialect: Any) -> Iterator[Row]:
    return enumerate(csv.reader(lines, **dialect), 1)


def _quotes_are_literal(
    source: TextSource, dialect: dict[str, Any], first: int, width: int
) -> bool:
    """True if every line is one whole row, and its quotes are not a CSV writer's."""
    stray = False
    for number, cells in _parse(source.survey(), **dialect, quoting=csv.QUOTE_NONE):
        if number >= first and header.filled(cells):
            if len(cells) < width or header.filled(cells[width:]):
                return False
            stray = stray or not all(map(_WELL_QUOTED.fullmatch, cells))
    # With other separators, quotes around a line break can look stray and still be valid.
    if not stray or dialect["delimiter"] == "\t":
        return stray
    try:
        for _ in _parse(source.survey(), **dialect, strict=True):
            pass
    except csv.Error:
        return True
    return False
