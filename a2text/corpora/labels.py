"""Reading label values. The positive class is never chosen by sort order."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from a2text.errors import InputError, listing
from a2text.files.table import is_blank, is_number

SARCASTIC = "sarcastic"

_BLANK = {"na", "n/a", "#n/a", "nan", "null", "<na>"}
_TOPICS = {SARCASTIC, "sarcasm", "sarc", "ironic", "irony", "satire", "satirical", "toxic"}
_YES = {"1", "true", "t", "yes", "y", *_TOPICS}
_NO = {"0", "-1", "false", "f", "no", "n", "not", "none", "sincere", "literal", "regular"}
_NO |= {"normal", "serious", "genuine", "neutral", "clean"}


def value_key(value: Any) -> str:
    """One spelling for values that mean the same: ``1``, ``1.0`` and ``" 1"``; any case."""
    if is_blank(value):
        return ""
    if is_number(value):
        return f"{float(str(value).replace(',', '.')):.15g}"
    key = str(value).strip().casefold()
    return "" if key in _BLANK else re.sub(r"[\s_]+|(?<=\w)-", "", key)


def _meaning(key: str, name: str) -> bool | None:
    topics = _TOPICS | {value_key(name)}
    if key in _NO or re.sub("^(not|non|no|un)", "", key) in topics - {key}:
        return False
    return True if key in _YES | topics else None


@dataclass(frozen=True)
class Label:
    """One label, with its two values as the user writes them."""

    name: str
    column: str
    positive: Any
    negative: Any
    # With three or more values, the keys of all that count as negative.
    rest: Sequence[str] = ()

    def is_usual(self) -> bool:
        """Whether its values show by themselves which is positive."""
        sides = [_meaning(value_key(value), self.name) for value in (self.positive, self.negative)]
        return sides == [True, False] and not self.rest

    def is_opposite(self, other: "Label") -> bool:
        """Whether its positive class is the negative class of ``other``."""
        try:
            return bool(other.read([self.positive], "")[0] == 0)
        except InputError:
            return False

    def read(self, values: Sequence[Any], where: str) -> np.ndarray:
        """1, 0 or NaN for each value. Usual words for yes and no may stand in for the label's."""
        keys = _keys(values, where)
        positive = value_key(self.positive)
        numbers = {"": np.nan, value_key(self.negative): 0.0, **dict.fromkeys(self.rest, 0.0)}
        numbers[positive] = 1.0
        others = set(keys.values()) - numbers.keys()
        sense = _meaning(positive, self.name)
        for key in others:
            meaning = _meaning(key, self.name)
            # Beside 0 and 1, a -1 is no second spelling of 0: it tends to mean "not labelled".
            third = key == "-1" and "0" in keys.values()
            if meaning is None or sense is None or third or (self.rest and not sense):
                raise InputError(
                    f"{where} has the value {key!r}, and the model knows {self.positive!r} and "
                    f"{self.negative!r}. Say which value is positive with --positive."
                )
            numbers[key] = float(meaning == sense)
        return np.array([numbers[keys[value]] for value in values], np.float32)


def _keys(values: Sequence[Any], where: str) -> dict[Any, str]:
    try:
        return {value: value_key(value) for value in set(values)}
    except TypeError:
        raise InputError(f"{where} holds nested data, not labels.") from None


def learn_label(name: str, column: str, values: Sequence[Any], positive: Any, where: str) -> Label:
    """Work out which of a column's values is the positive class."""
    keys = _keys(values, where)
    spelling: dict[str, Any] = {}
    for value, _ in Counter(values).most_common():
        if keys[value]:
            spelling.setdefault(keys[value], _plain(value))
    shown = listing([repr(value) for value in spelling.values()])
    if not spelling:
        raise InputError(f"{where} is empty.")
    meanings = {key: _meaning(key, name) for key in spelling}
    clear = None not in meanings.values() and not {"0", "-1"} <= spelling.keys()
    if positive is not None:
        wanted = value_key(positive)
        if wanted not in spelling:
            raise InputError(f"{where} has no value {positive!r}; it has {shown}.")
        others = [key for key in spelling if key != wanted]
        if len(others) == 1:
            return Label(name, column, spelling[wanted], spelling[others[0]])
        return Label(name, column, spelling[wanted], f"not {spelling[wanted]}", others)
    yes = [key for key in spelling if meanings[key]]
    no = [key for key in spelling if not meanings[key]]
    # Beside "sarcasm", "irony" may be a class of its own and not another spelling.
    if not clear or len({key[:4] for key in yes if key in _TOPICS}) > 1:
        if len(spelling) == 1:
            raise InputError(f"{where} has one class only, {shown}. Training needs two.")
        raise InputError(
            f"{where} has the values {shown}. Say which is the positive class with --positive."
        )
    return Label(name, column, spelling[yes[0]] if yes else 1, spelling[no[0]] if no else 0)


def _plain(value: Any) -> Any:
    if isinstance(value, np.generic):
        return value.item()
    return value if isinstance(value, bool | int | float) else str(value).strip()
