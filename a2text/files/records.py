"""JSON and JSON Lines."""

import itertools
import json
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from a2text.errors import InputError
from a2text.files.source import TextSource
from a2text.files.table import Row, Table

Records = Iterator[tuple[int, dict[str, Any]]]


def opens_with_record(source: TextSource) -> bool:
    """Whether the first line is a JSON object, as in JSON Lines."""
    try:
        return isinstance(json.loads(next(filter(str.strip, source.survey()), "")), dict)
    except (ValueError, RecursionError):
        return False


def read_json(source: TextSource, by_line: bool) -> Table:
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
    records = [(n, _record(item, source.name, n)) for n, item in enumerate(_items(document), 1)]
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


def _items(document: Any) -> list[Any]:
    """The rows of a document: a list, a list under one key, or one of pandas's layouts."""
    if not isinstance(document, dict):
        return document if isinstance(document, list) else [document]
    if {"columns", "data"} <= document.keys():
        return [dict(zip(document["columns"], row, strict=False)) for row in document["data"]]
    values = list(document.values())
    lists = [v for v in values if isinstance(v, list) and v and isinstance(v[0], dict)]
    if len(lists) == 1:
        return lists[0]
    if values and all(isinstance(v, list) and len(v) == len(values[0]) for v in values):
        return [dict(zip(document, row, strict=True)) for row in zip(*values, strict=True)]
    if values and all(isinstance(v, dict) for v in values):
        if not all(key.isdigit() for key in values[0]):
            return values
        return [{name: column.get(key) for name, column in document.items()} for key in values[0]]
    return [document]


def _table(name: str, survey: Records, records: Callable[[], Records]) -> Table:
    columns: dict[str, None] = {}
    for _, record in survey:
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
            if record:
                yield number, [record.get(column) for column in columns]

    return Table(name, list(columns), rows)
