"""The one reader behind every command."""

import dataclasses
from collections.abc import Collection, Iterator
from pathlib import Path

from a2text.errors import InputError
from a2text.files.delimited import find_separator, read_delimited
from a2text.files.records import opens_with_record, read_json
from a2text.files.source import COMPRESSIONS, TextSource
from a2text.files.table import Row, Table

_UNSUPPORTED = (".xls", ".ods", ".numbers", ".zip", ".xz", ".zst", ".pkl")


def format_of(path: str | Path) -> str:
    """A file's suffix in lower case, under any compression."""
    name = Path(str(path).lower())
    return name.with_suffix("").suffix if name.suffix in COMPRESSIONS else name.suffix


def open_table(
    path: str, names: Collection[str], encoding: str = "utf-8", expect_table: bool = True
) -> Table:
    """Open a file, or standard input for ``-``. ``names`` are the column names to look for.

    Unless ``expect_table``, input that does not show itself to be a table is one text a line.
    """
    if path != "-" and not Path(path).exists():
        raise InputError(f"{path} does not exist.")
    if Path(path).is_dir():
        raise InputError(f"{path} is a folder, not a file.")
    suffix = format_of(path)
    if suffix in _UNSUPPORTED:
        raise InputError(f"{path}: {suffix} files are not read. Use CSV, JSON, Parquet or xlsx.")
    if suffix in (".parquet", ".pq"):
        return _read_parquet(path)
    if suffix in (".xlsx", ".xlsm"):
        from a2text.files.workbooks import read_workbook  # openpyxl is slow to import.

        return read_workbook(path, names)
    source = TextSource(path, encoding)
    table = _read_text(source, suffix, names, expect_table)
    return dataclasses.replace(table, rereadable=not source.is_stream)


def _read_text(
    source: TextSource, suffix: str, names: Collection[str], expect_table: bool
) -> Table:
    if suffix in (".json", ".jsonl", ".ndjson") or opens_with_record(source):
        return read_json(source, by_line=suffix != ".json")
    separator, is_table = find_separator(source, names)
    if is_table or expect_table or suffix in (".csv", ".tsv"):
        return read_delimited(source, separator, names)
    return Table(
        source.name,
        ["text"],
        lambda: ((n, [line.rstrip("\r\n")]) for n, line in enumerate(source.lines(), 1)),
    )


def _read_parquet(path: str) -> Table:
    import pyarrow as pa
    from pyarrow import parquet

    def unreadable(error: Exception) -> InputError:
        return InputError(f"{path} is not a readable Parquet file: {error}")

    def rows() -> Iterator[Row]:
        try:
            with parquet.ParquetFile(path, buffer_size=2**20, pre_buffer=False) as file:
                cells = (
                    list(row)
                    for batch in file.iter_batches(2048)
                    for row in zip(*(column.to_pylist() for column in batch.columns), strict=True)
                )
                yield from enumerate(cells, 1)
        except (pa.ArrowException, OSError) as error:
            raise unreadable(error) from None

    try:
        schema = parquet.read_schema(path)
    except (pa.ArrowException, OSError) as error:
        raise unreadable(error) from None
    return Table(path, schema.names, rows, schema=schema)
