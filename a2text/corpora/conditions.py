"""Choosing rows with ``--where``, and noticing those that an annotator rejected."""

import dataclasses
import logging
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from a2text.corpora.cells import cell_text
from a2text.corpora.columns import Columns, require_column
from a2text.exceptions import InputError, listing
from a2text.files.paths import as_list, with_paths
from a2text.files.table import Row, Table, name_key

log = logging.getLogger(__name__)

_VERDICT_COLUMN = re.compile(r"(answer|status|state|decision|verdict|review)$")
_REJECTIONS = {"reject", "rejected", "ignore", "ignored", "discarded", "skipped"}
_PRODIGY_ANSWERS = {"accept", "reject", "ignore", ""}
_LISTED_VALUES = 10


def _key(cell: Any) -> str:
    # Not a label's key, which rounds long ids and takes "NA" for a blank.
    return re.sub(r"^(-?\d+)\.0+$", r"\1", cell_text(cell).strip().casefold())


def select_rows(table: Table, conditions: Mapping[str, Sequence[str]]) -> Table:
    """The rows of ``table`` that have one of the values of each column in ``conditions``."""
    if not conditions:
        return table
    wide = with_paths(table, conditions)
    wanted = {require_column(wide, name): set(map(_key, v)) for name, v in conditions.items()}
    shown = " and ".join(f"{name}={' or '.join(values)}" for name, values in conditions.items())
    is_reported = False

    def rows() -> Iterator[Row]:
        nonlocal is_reported
        kept = total = 0
        seen: dict[int, set[str]] = {index: set() for index in wanted}
        for number, cells in wide.rows():
            keys = {index: set(map(_key, as_list(cells[index]) or [""])) for index in wanted}
            total += 1
            if all(keys[index] & values for index, values in wanted.items()):
                kept += 1
                yield number, cells[: len(table.columns)]
            for index, values in seen.items():
                if len(values) < _LISTED_VALUES:
                    values |= keys[index]
        if not kept:
            found = (
                f"Values of {wide.columns[index]!r} include {listing(sorted(map(repr, values)))}."
                for index, values in seen.items()
            )
            raise InputError(f"No row of {table.name} has {shown}. {' '.join(found)}")
        if not is_reported:
            log.info("%s: %s of %s rows have %s.", table.name, f"{kept:,}", f"{total:,}", shown)
        is_reported = True

    return dataclasses.replace(table, rows=rows)


def require_table(columns: Columns | None, data: object, option: str) -> None:
    """Refuse conditions in ``columns`` if ``data``, which ``option`` gives, is not a table."""
    if columns and columns.where and (data is None or hasattr(data, "targets")):
        raise InputError(f"--where chooses rows as a table is read. Give one with --{option}.")


def check_rejections(name: str, unread: Mapping[str, Sequence[Any]], refuse: bool) -> None:
    """Warn of rows that the ``unread`` columns of the table called ``name`` mark as rejected.

    With ``refuse``, Prodigy's are an error: there, a rejected label is known to be wrong.
    """
    for column, cells in unread.items():
        if not _VERDICT_COLUMN.search(name_key(column)):
            continue
        counts = Counter(str(cell or "").strip().casefold() for cell in cells)
        if rejections := sorted(_REJECTIONS & counts.keys()):
            kept = next((v for v, _ in counts.most_common() if v and v not in rejections), "accept")
            message = (
                f"{name}: {column!r} is {' or '.join(map(repr, rejections))} in "
                f"{sum(counts[one] for one in rejections):,} of {len(cells):,} rows, whose labels "
                f"may be wrong. Choose the rows to read, as in --where {column}={kept}."
            )
            if refuse and column == "answer" and counts.keys() <= _PRODIGY_ANSWERS:
                raise InputError(message)
            log.warning("%s", message)
