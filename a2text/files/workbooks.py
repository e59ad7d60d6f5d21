"""Excel workbooks."""

import functools
import warnings
import zipfile
from collections.abc import Collection, Iterator
from contextlib import closing, contextmanager
from typing import Any

import openpyxl
from openpyxl.utils.escape import unescape

from a2text.errors import InputError, listing
from a2text.files import header
from a2text.files.table import Row, Table


@contextmanager
def _workbook(path: str) -> Iterator[Any]:
    # openpyxl warns about styles and extensions, none of which affect a cell's value.
    warnings.filterwarnings("ignore", module="openpyxl")
    try:
        with closing(openpyxl.load_workbook(path, read_only=True, data_only=True)) as workbook:
            yield workbook
    except (zipfile.BadZipFile, KeyError, SyntaxError, OSError) as error:
        raise InputError(f"{path} is not a readable xlsx workbook: {error}") from None


def _cells(sheet: Any) -> Iterator[Row]:
    # Some writers state a wrong size, which would cut rows off.
    sheet.reset_dimensions()
    for number, cells in enumerate(sheet.iter_rows(values_only=True), 1):
        yield number, [unescape(cell) if isinstance(cell, str) else cell for cell in cells]


def _grid(path: str, title: str, width: int) -> Iterator[Row]:
    with _workbook(path) as workbook:
        yield from _padded(_cells(workbook[title]), width)


def _padded(rows: Iterator[Row], width: int) -> Iterator[Row]:
    return ((number, cells + [None] * (width - len(cells))) for number, cells in rows)


def read_workbook(path: str, names: Collection[str]) -> Table:
    """The one visible sheet that has the expected columns, or else the only one with cells."""
    with _workbook(path) as workbook:
        visible = [sheet for sheet in workbook.worksheets if sheet.sheet_state == "visible"]
        samples = {sheet.title: header.sample_of(_cells(sheet)) for sheet in visible}
    titles = [title for title, sample in samples.items() if header.named_header(sample, names)]
    titles = titles or [title for title, sample in samples.items() if sample]
    if not titles:
        raise InputError(f"{path} is empty.")
    if len(titles) > 1:
        raise InputError(
            f"{path} has several sheets that could hold the data: {listing(titles)}. "
            "Save the one you mean as a file of its own."
        )
    width = max(len(cells) for _, cells in samples[titles[0]])
    sample = list(_padded(iter(samples[titles[0]]), width))
    return header.grid_table(path, functools.partial(_grid, path, titles[0], width), sample, names)
