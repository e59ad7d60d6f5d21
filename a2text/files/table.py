"""A table that can be read a row at a time."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any

# A row's number as a spreadsheet would show it, and one cell per column.
Row = tuple[int, list[Any]]


@dataclass(frozen=True)
class Table:
    name: str
    columns: list[str]
    rows: Callable[[], Iterator[Row]]
    # Standard input can be read only once.
    rereadable: bool = True
    # The file's own Arrow schema, if it has one.
    schema: Any = None


def name_key(name: object) -> str:
    """Column names match whatever their case, spacing, quotes or underscores."""
    return re.sub(r"[\s_\-\"\ufeff]+", "", str(name)).casefold()


def is_blank(cell: object) -> bool:
    if isinstance(cell, str):
        return not cell or cell.isspace()
    return cell is None or (isinstance(cell, float) and cell != cell)


def is_number(cell: object) -> bool:
    return bool(re.fullmatch(r"[-+]?(\d+([.,]\d*)?|\.\d+)([eE][-+]?\d+)?", str(cell).strip()))


def distinct_names(names: Iterable[object]) -> list[str]:
    """Names for output: a blank one becomes its number, and a repeat gets ``.2``."""
    result: list[str] = []
    for number, cell in enumerate(names, 1):
        name = base = str(number) if is_blank(cell) else str(cell).strip()
        repeat = 1
        while name in result:
            repeat += 1
            name = f"{base}.{repeat}"
        result.append(name)
    return result
