"""The numbers in a column. Only a whole column shows whether 7,867 is in the thousands."""

import math
import re
from collections.abc import Iterable
from contextlib import suppress

from babel.numbers import NumberFormatError, parse_decimal

from a2text.exceptions import InputError
from a2text.text.numerals import AMBIGUOUS, EXPONENT, REWRITES

# A convention is named by its thousands separator, which is blank if it has only decimal marks.
CONVENTIONS = {
    ",": "a decimal point, and any commas between thousands",
    ".": "a decimal comma, and points between thousands",
    "": "a decimal comma",
}
USUAL = ","
_LOCALES = {".": ("en_US", "en_IN"), ",": ("de_DE",)}


def _bare(cell: str) -> str:
    cell = cell.strip()
    for pattern, replacement in REWRITES:
        cell = re.sub(pattern, replacement, cell)
    return cell


def _readings(cell: str) -> dict[str, float]:
    """The value of ``cell`` under each decimal mark that it may have."""
    found: dict[str, float] = {}
    if parts := re.fullmatch("(-?[0-9.,]{1,40})" + EXPONENT, _bare(cell)):
        digits, exponent = parts.groups("")
        for mark, locales in _LOCALES.items():
            for locale in locales:
                with suppress(NumberFormatError, ArithmeticError):
                    value = parse_decimal(digits, locale, strict=True)
                    found[mark] = float(f"{value:f}{exponent}")
                    break
    # Nobody groups the digits before a K or an exponent.
    if len(set(found.values())) > 1 and not is_ambiguous(cell):
        return {mark: value for mark, value in found.items() if mark in cell}
    return found


def is_ambiguous(cell: str) -> bool:
    """Whether the value of ``cell`` depends on its column's convention."""
    return bool(re.search(r"[.,]\d{3}(?!\d)", cell) and re.fullmatch(AMBIGUOUS, _bare(cell)))


def read_number(cell: str, thousands: str) -> float | None:
    """The number in ``cell``, if it has one. ``thousands`` is its column's convention."""
    found = _readings(cell)
    if is_ambiguous(cell):
        is_grouped = bool(thousands) and thousands in cell
        return next(value for mark, value in found.items() if (mark in cell) != is_grouped)
    return next(filter(math.isfinite, found.values()), None)


def number_text(number: object) -> str:
    """A ``number`` as text that has the same value in every convention."""
    text = str(number)
    return text + "0" * is_ambiguous(text)


def shown_convention(cells: Iterable[str]) -> str | None:
    """The convention that a column's ``cells`` prove, if they prove just one."""
    bare = {_bare(cell) for cell in set(cells)}
    unsure = {cell for cell in bare if re.fullmatch(AMBIGUOUS, cell)}
    marked = {cell: _readings(cell) for cell in bare - unsure if "," in cell or "." in cell}
    marks = {mark for found in marked.values() for mark in found}
    if not marks and any(re.fullmatch(r"-?\d{1,3}", cell) for cell in bare):
        # Whatever wrote 1,200 for 1.2 would have written 240,000 for 240.
        marks = {"," if "." in cell else "." for cell in unsure if cell.endswith("0")}
    if marks == {","}:
        return "." * any("." in cell for cell in bare if cell in unsure or marked.get(cell))
    return USUAL if marks == {"."} else None


def settle_convention(where: str, cells: Iterable[str]) -> str:
    """The convention of the ``cells`` of the column that messages call ``where``.

    Raises:
        InputError: If a cell has two values, and the others do not show which is meant.
    """
    cells = set(cells)
    if (shown := shown_convention(cells)) is not None:
        return shown
    if cell := min(filter(is_ambiguous, cells), default=None):
        small, large = sorted(_readings(cell).values(), key=abs)
        raise InputError(
            f"{where}: {cell!r} may be {large:.0f} or {small:g}, and the rest of the column does "
            f"not show which. Write its numbers like {large:.0f} or {small:.4f}."
        )
    return USUAL
