"""What a label's values mean by themselves."""

import difflib
import re
import unicodedata
from collections.abc import Collection
from typing import Any

from a2text.files.table import is_blank, is_number

SARCASTIC = "sarcastic"

_BLANK = {"na", "n/a", "#n/a", "nan", "null", "<na>"}
_OF_SARCASM = {SARCASTIC, "sarcasm", "sarc", "ironic", "irony", "satire", "satirical"}
_TOPICS = {*_OF_SARCASM, "toxic"}
_PLAIN_YES, _PLAIN_NO = {"1", "true", "t", "yes", "y"}, {"0", "false", "f", "no", "n"}
_NO = {*_PLAIN_NO, "-1", "not", "none", "sincere", "literal", "regular"}
_NO |= {"normal", "serious", "genuine", "neutral", "clean"}
_UNDECIDED = re.compile(r"\W+|unknown|unsure|notsure|unclear|maybe|tbd|todo|skip(ped)?|unlabell?ed")
_NEGATION = re.compile("^(not|non|no|un)")
# What parts two words, but not two numbers, as in 1-2, and not a sign, as in A-.
_JOINT = re.compile(r"(?<=[^\W\d_])([\s_]+|-)(?=[^\W_])|(?<=\d)([\s_]+|-)(?=[^\W\d_])")
_MISSPELT = 0.85


def value_key(value: Any) -> str:
    """One spelling for values that mean the same: ``1``, ``1.0`` and ``" 1"``; any case."""
    if is_blank(value):
        return ""
    if isinstance(value, str):
        value = value.removeprefix("__label__")
    # Fractions are as they were written: 1.1 and 1.10 may be two sections.
    if is_number(value) and (number := float(str(value).replace(",", "."))).is_integer():
        return f"{number:.15g}"
    key = unicodedata.normalize("NFKC", str(value)).strip().casefold()
    return "" if key in _BLANK else _JOINT.sub("", key)


def meaning(key: str, name: str, beside: Collection[str] = ()) -> bool | None:
    """Whether ``key`` says yes or no to the label called ``name``, with other keys ``beside``."""
    # Beside 0, a -1 is no second spelling of it: it tends to mean "not labelled".
    if key == "-1" and "0" in beside:
        return None
    denied = {_NEGATION.sub("", other) for other in beside if _NEGATION.match(other)}
    topics = _TOPICS | {value_key(name)} | denied.intersection(beside)
    if key in _NO or _NEGATION.sub("", key) in topics - {key}:
        return False
    return True if key in _PLAIN_YES | topics else None


def are_synonyms(first: str, second: str, name: str, beside: Collection[str]) -> bool:
    """As ``1`` and ``yes`` are. Beside "sarcasm", "irony" may be a class of its own."""
    said = meaning(first, name, beside)
    if first == second or said is None or said != meaning(second, name, beside):
        return first == second
    return bool({first, second} & (_PLAIN_YES | _PLAIN_NO)) or first[:4] == second[:4]


def names_sarcasm(key: str) -> bool:
    """Whether a value or a column with this ``key`` speaks of sarcasm."""
    return re.sub("^(is|not|non|no|un)", "", key) in _OF_SARCASM


def is_plain(key: str) -> bool:
    """Whether ``key`` is a bare yes or no."""
    return key in _PLAIN_YES | _PLAIN_NO


def is_odd(key: str, positives: Collection[str], keys: Collection[str], name: str) -> bool:
    """Whether ``key``, one of a column's ``keys``, looks like a slip or a doubt and not a class."""
    if meaning(key, name, keys) is not None:
        return False
    if _UNDECIDED.fullmatch(key):
        return True
    is_yes_or_no = bool(_PLAIN_YES.intersection(keys) and _PLAIN_NO.intersection(keys))
    if is_number(key):
        counts_on = key.isdigit() and all(str(n) in keys for n in range(min(int(key), len(keys))))
        return len(keys) > 2 and (not float(key).is_integer() or (is_yes_or_no and not counts_on))
    is_among_numbers = len(keys) > 2 and all(is_number(other) for other in keys if other != key)
    misspelt = key.isalpha() and difflib.get_close_matches(key, positives, 1, _MISSPELT)
    return is_yes_or_no or is_among_numbers or (len(keys) > 2 and bool(misspelt))
