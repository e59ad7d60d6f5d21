"""Excel workbooks."""

import functools
import io
import re
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from typing import Any

import openpyxl
from openpyxl.utils.escape import unescape

from a2text.exceptions import InputError, listing
from a2text.files import header
from a2text.files.archives import DAMAGE, open_bytes
from a2text.files.table import Expected, Row, Table

_ERROR = re.compile(r"#[A-Z/0]+[!?]?")
_NEVER_CALCULATED = re.compile(rb'fullCalcOnLoad="(1|true)"')


@contextmanager
def _workbook(path: str, results: bool = False) -> Iterator[Any]:
    """With formulas as they are written, or with their saved ``results``."""
    # openpyxl warns about styles and extensions, none of which affect a cell's value.
    warnings.filterwarnings("ignore", module="openpyxl")
    try:
        content = _content(path)
        with closing(openpyxl.load_workbook(content, read_only=True, data_only=results)) as book:
            yield book
    except (KeyError, SyntaxError, *DAMAGE) as error:
        raise InputError(f"{path} is not a readable xlsx workbook: {error}") from None


def _content(path: str) -> io.BytesIO:
    with open_bytes(path) as file:
        return io.BytesIO(file.read())


def _raw_rows(sheet: Any) -> Iterator[tuple[int, tuple[Any, ...]]]:
    # Some writers state a wrong size, which would cut rows off.
    sheet.reset_dimensions()
    return enumerate(sheet.iter_rows(values_only=True), 1)


def _cells(path: str, sheet: Any) -> Iterator[Row]:
    """The saved results are read only once a formula turns up."""
    with ExitStack() as stack:
        results = None
        for number, cells in _raw_rows(sheet):
            formulas = [_formula(cell) for cell in cells]
            if any(formulas):
                if results is None:
                    results = _raw_rows(stack.enter_context(_workbook(path, True))[sheet.title])
                    with zipfile.ZipFile(_content(path)) as parts:
                        uncalculated = bool(_NEVER_CALCULATED.search(parts.read("xl/workbook.xml")))
                saved = next(row for place, row in results if place == number)
                cells = tuple(
                    formula if formula and _is_no_result(result, uncalculated) else result
                    for formula, result in zip(formulas, saved, strict=True)
                )
            yield number, [_unescaped(cell) if isinstance(cell, str) else cell for cell in cells]


def _formula(cell: Any) -> str | None:
    text = getattr(cell, "text", cell)
    return text if isinstance(text, str) and text.startswith("=") else None


def _is_no_result(result: Any, uncalculated: bool) -> bool:
    """Writers take a text such as "=) so happy" for a formula, and save 0 or nothing for it."""
    if isinstance(result, str):
        return bool(_ERROR.fullmatch(result))
    return uncalculated and not result


def _unescaped(text: str) -> str:
    # An emoji may be escaped as two halves.
    return unescape(text).encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def _grid(path: str, title: str, width: int) -> Iterator[Row]:
    with _workbook(path) as workbook:
        yield from _padded(_cells(path, workbook[title]), width)


def _padded(rows: Iterator[Row], width: int) -> Iterator[Row]:
    return ((number, cells + [None] * (width - len(cells))) for number, cells in rows)


def read_workbook(path: str, expected: Expected) -> Table:
    """The one visible sheet that has the expected columns, or else the only one with cells."""
    with _workbook(path) as workbook:
        visible = [sheet for sheet in workbook.worksheets if sheet.sheet_state == "visible"]
        samples = {sheet.title: header.sample_of(_cells(path, sheet)) for sheet in visible}
    titles = [title for title, sample in samples.items() if header.named_header(sample, expected)]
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
    return header.grid_table(
        path, functools.partial(_grid, path, titles[0], width), sample, expected
    )
