"""Finding the header in a grid of cells, under any title and among any empty rows."""

import itertools
import re
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from typing import Any

from a2text.errors import InputError
from a2text.files.table import Row, Table, distinct_names, is_blank, is_number, name_key

SAMPLE_ROWS = 1000
_MAX_TITLE_ROWS = 30
_YES_OR_NO = {"true", "false", "yes", "no"}
_CLASS_WORD = re.compile(r"(not|non)?(sarcas|iron)\w*|sincere|literal|regular")


def filled(cells: Sequence[Any]) -> int:
    return sum(not is_blank(cell) for cell in cells)


def sample_of(rows: Iterator[Row]) -> list[Row]:
    return list(itertools.islice((row for row in rows if filled(row[1])), SAMPLE_ROWS))


def usual_width(sample: list[Row]) -> int:
    widths = Counter(len(cells) for _, cells in sample)
    return max(widths, key=lambda width: (widths[width], width), default=0)


def named_header(sample: list[Row], names: Collection[str]) -> Row | None:
    """The leading row that holds most of the expected column names, if any holds one."""

    def expected(cells: list[Any]) -> int:
        # A name that also fills other rows of its column, like "sarcastic", is a value.
        return sum(
            name_key(cell) in names
            and not any(other != cells and other[i : i + 1] == [cell] for _, other in sample)
            for i, cell in enumerate(cells)
        )

    def fit(row: Row) -> tuple[int, int]:
        return expected(row[1]), filled(row[1])

    leading = [row for row in sample[:_MAX_TITLE_ROWS] if not _has_data(row[1], sample, names)]
    best = max(leading, key=fit, default=None)
    return best if best and expected(best[1]) else None


def _is_value(cell: object) -> bool:
    return is_number(cell) or str(cell).strip().casefold() in _YES_OR_NO


def _is_class_word(cell: object) -> bool:
    return bool(_CLASS_WORD.fullmatch(name_key(cell)))


def _has_data(cells: list[Any], sample: list[Row], names: Collection[str]) -> bool:
    """Whether a row's numbers or labels mark it as data, and no column of them has a title here."""
    values = (_is_value(c) or (_is_class_word(c) and name_key(c) not in names) for c in cells)
    return any(values) and not _heads_values(cells, sample)


def _heads_values(cells: list[Any], sample: list[Row]) -> bool:
    below = [other for _, other in sample[-len(sample) // 2 :] if other != cells]
    for i, cell in enumerate(cells):
        column = [other[i] for other in below if i < len(other) and not is_blank(other[i])]
        if column and not is_blank(cell) and not _is_value(cell):
            words = all(map(_is_class_word, column)) and not _is_class_word(cell)
            if words or all(map(_is_value, column)):
                return True
    return False


def locate(sample: list[Row], names: Collection[str]) -> tuple[list[Any] | None, int, int]:
    """The header's cells or None, the number of the first row of data, and the table's width."""
    header = named_header(sample, names)
    if header is None:
        width = usual_width(sample)
        enough = min(2, max(filled(cells) for _, cells in sample))
        full = (row for row in sample if len(row[1]) >= width and filled(row[1]) >= enough)
        header = next(full, sample[0])
        if not _heads_values(header[1], sample):
            return None, header[0], width
    return header[1], header[0] + 1, len(header[1])


def grid_table(
    name: str, grid: Callable[[], Iterator[Row]], sample: list[Row], names: Collection[str]
) -> Table:
    """A table from rows of cells. Without a header, its columns are named 1, 2, 3 and so on."""
    if not sample:
        raise InputError(f"{name} is empty.")
    header, first, width = locate(sample, names)

    def rows() -> Iterator[Row]:
        for number, cells in grid():
            # A lone empty string is how CSV writes an empty text in a table of one column.
            empty = not filled(cells) and not (width == 1 and cells == [""])
            if number < first or empty or cells == header:
                continue
            if len(cells) != width:
                if filled(cells[width:]):
                    raise InputError(
                        f"{name}, row {number:,} has {len(cells)} cells where the table has "
                        f"{width} columns. A text that contains the separator needs quotes."
                    )
                cells = (cells + [None] * width)[:width]
            yield number, cells

    return Table(name, distinct_names(header or [None] * width), rows)
