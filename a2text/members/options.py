"""What an option may be: ``Annotated[type, "meaning", Within(...), Search(...)]``."""

import math
import numbers
import typing
from dataclasses import dataclass
from typing import Any, TypeVar

from a2text.errors import InputError

Note = TypeVar("Note")


@dataclass(frozen=True)
class Within:
    """The values that are allowed, from ``low`` to ``high``. Without it, any above zero are."""

    low: float
    high: float = math.inf


@dataclass(frozen=True)
class Search:
    """The values that ``tune`` tries, from ``low`` to ``high``. Above zero, the scale is log."""

    low: float
    high: float


SHARE, ZERO_OR_MORE = Within(0, 0.95), Within(0)

_KINDS = {bool: "true or false", int: "a whole number", float: "a number", str: "a string"}


def note_of(hint: Any, kind: type[Note]) -> Note | None:
    """The note of this ``kind`` in an option's ``hint``. Its meaning is of the kind ``str``."""
    return next((note for note in typing.get_args(hint)[1:] if isinstance(note, kind)), None)


def checked_value(name: str, value: Any, hint: Any, may_be_empty: bool = False) -> Any:
    """``value``, which may be text, as the type that ``hint`` gives the option called ``name``."""
    kind = typing.get_args(hint)[0]
    is_list = typing.get_origin(kind) is tuple
    kind = typing.get_args(kind)[0] if is_list else kind
    if kind not in _KINDS:
        return value
    bounds = note_of(hint, Within)
    try:
        if not is_list:
            return _scalar(value, kind, bounds)
        parts = value.strip("[]() ").replace(",", " ").split() if isinstance(value, str) else value
        parts = parts if isinstance(parts, list | tuple) else [parts]
        if not parts and not may_be_empty:
            raise ValueError
        return tuple(_scalar(part, kind, bounds) for part in parts)
    except (ValueError, OverflowError):
        rule = _KINDS[kind]
        if kind in (int, float):
            rule += f" from {bounds.low:g}" if bounds else " above 0"
            rule += f" to {bounds.high:g}" if bounds and bounds.high < math.inf else ""
        each = "a list, each " if is_list else ""
        raise InputError(f"{name} must be {each}{rule}; got {value!r:.40}.") from None


def _scalar(value: Any, kind: type, bounds: Within | None) -> Any:
    if kind is str:
        return str(value)
    if kind is bool:
        return bool(["false", "true"].index(str(value).lower()))
    if isinstance(value, bool) or not isinstance(value, str | numbers.Real):
        raise ValueError
    number = float(value)
    is_allowed = bounds.low <= number <= bounds.high if bounds else number > 0
    if not (is_allowed and math.isfinite(number)) or kind(number) != number:
        raise ValueError
    return kind(number)
