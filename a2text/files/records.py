"""JSON and JSON Lines."""

import itertools
import json
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from a2text.errors import InputError, listing
from a2text.files.source import TextSource
from a2text.files.table import OPENING_ROWS, Expected, Row, Table, distinct_names, name_key

Records = Iterator[tuple[int, dict[str, Any]]]

# The keys under which exports and web services put their rows.
_WRAPPERS = ("data", "rows", "records", "items", "results", "examples")


def opens_with_record(source: TextSource) -> bool:
    """Whether the first line is a JSON object, as in JSON Lines."""
    try:
        return isinstance(json.loads(next(filter(str.strip, source.survey()), "")), dict)
    except (ValueError, RecursionError):
        return False


def read_json(source: TextSource, by_line: bool, expected: Expected) -> Table:
    """The table in ``source``, which is one document or, if ``by_line``, a record a line."""
    opening = list(itertools.islice(filter(str.strip, source.survey()), 2))
    if not opening:
        raise InputError(f"{source.name} is empty.")
    by_line = by_line and opening[0].strip() not in ("[", "{") and opening[0].lstrip()[0] != "["
    if by_line or (len(opening) > 1 and opens_with_record(source)):
        return _table(
            source.name,
            _line_records(source.survey(), source.name),
            lambda: _line_records(source.lines(), source.name),
        )
    document = _decode("".join(source.lines()), source.name, 1)
    items = _items(document, expected, source.name)
    records = [(n, _record(item, source.name, n)) for n, item in enumerate(items, 1)]
    return _table(source.name, iter(records), lambda: iter(records))


def _decode(text: str, name: str, line: int) -> Any:
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        where = f"{name}, line {line + error.lineno - 1:,}"
        raise InputError(f"{where} is not valid JSON: {error.msg}.") from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"{name}, line {line:,} cannot be read as JSON: {error}") from None


def _line_records(lines: Iterable[str], name: str) -> Records:
    for number, line in enumerate(lines, 1):
        if line := line.removeprefix("\ufeff").strip():
            yield number, _record(_decode(line, name, number), name, number)


def _record(item: Any, name: str, number: int) -> dict[str, Any]:
    if item is None:
        return {}
    if isinstance(item, str):
        return {"text": item}
    if not isinstance(item, dict):
        raise InputError(f"{name}, row {number:,} is not an object with named fields.")
    return item


def _items(document: Any, expected: Expected, name: str) -> list[Any]:
    """The rows of a document: one record, a list, a list under one key, or pandas's layouts."""
    if not isinstance(document, dict):
        return document if isinstance(document, list) else [document]
    wrapped = [document[key] for key in _WRAPPERS if isinstance(document.get(key), list)]
    if wrapped and isinstance(document.get("columns"), list):
        return _under_columns(document["columns"], wrapped[0], name)
    values = list(document.values())
    texts = [value for key, value in document.items() if name_key(key) in expected.alone]
    if not wrapped and any(isinstance(text, str) for text in texts):
        return [document]
    lists = [v for v in values if isinstance(v, list) and any(isinstance(x, dict) for x in v[:1])]
    has_text_column = any(isinstance(text, list) and text not in lists for text in texts)
    if len(lists) == 1 and not has_text_column:
        return lists[0]
    if len(lists) > 1 and not has_text_column:
        keys = [key for key, value in document.items() if value in lists]
        raise InputError(
            f"{name} has several lists that could hold the rows: {listing(keys)}. "
            "Save the one you mean as a file of its own."
        )
    if values and all(isinstance(v, list) and len(v) == len(values[0]) for v in values):
        return [dict(zip(document, row, strict=True)) for row in zip(*values, strict=True)]
    if values and all(isinstance(v, dict) for v in values):
        if not all(key.isdigit() for key in values[0]):
            return values
        return [{name: column.get(key) for name, column in document.items()} for key in values[0]]
    return [document]


def _under_columns(columns: list[Any], rows: list[Any], name: str) -> list[Any]:
    """Records from a list of ``columns``, each a name or an object with one, and their ``rows``."""

    def title(column: Any) -> Any:
        if not isinstance(column, dict):
            return column
        keys = ("name", "field", "title", "label", "text", "id")
        return next((column[key] for key in keys if key in column), None)

    titles = distinct_names(map(title, columns))
    for number, row in enumerate(rows, 1):
        if isinstance(row, list) and len(row) != len(titles):
            raise InputError(
                f"{name}, row {number:,} has {len(row)} cells where the table has "
                f"{len(titles)} columns."
            )
    return [dict(zip(titles, row, strict=True)) if isinstance(row, list) else row for row in rows]


def _table(name: str, survey: Records, records: Callable[[], Records]) -> Table:
    columns: dict[str, None] = {}
    opening = list(itertools.islice(survey, OPENING_ROWS))
    for _, record in itertools.chain(opening, survey):
        columns.update(dict.fromkeys(record))
    if not columns:
        raise InputError(f"{name} is empty.")

    def rows() -> Iterator[Row]:
        for number, record in records():
            if late := record.keys() - columns.keys():
                raise InputError(
                    f"{name}, row {number:,} brings a new field, {min(late)!r}. "
                    "Pass a file, which is checked whole, in place of a stream."
                )
            yield number, [record.get(column) for column in columns]

    cells = [[record.get(column) for column in columns] for _, record in opening]
    return Table(name, list(columns), rows, opening=cells)
