"""A column of exclusive classes, as one label for each."""

import logging
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from a2text.corpora.label_values import are_synonyms, value_key
from a2text.corpora.labels import Label, spellings, value_keys
from a2text.exceptions import InputError, listing

log = logging.getLogger(__name__)

MAX_CLASSES = 100


def learn_classes(
    column: str, values: Sequence[Any], where: str, names: Sequence[str] = ()
) -> list[Label]:
    """The classes among the ``values`` of ``column``, which is ``where``.

    A file that numbers its classes may have their ``names``.
    """
    spelling, named = spellings(values, where), dict(enumerate(names))
    found = list(spelling.values())
    if len(found) > MAX_CLASSES:
        raise InputError(
            f"{where} has {len(found):,} values, and the limit is {MAX_CLASSES} classes."
        )
    merged = [
        f"{value!r} as {spelling[key]!r}"
        for value, key in value_keys(values, where).items()
        if key and str(value).strip() != str(spelling[key])
    ]
    if merged:
        log.warning("%s: reading %s.", where, listing(sorted(merged)))
    titles = [named.get(value, str(value)) for value in found]
    return in_order(
        Label(title, column, value, f"not {title}", is_class=True)
        for title, value in zip(titles, found, strict=True)
    )


def in_order(classes: Iterable[Label]) -> list[Label]:
    """The distinct ``classes``, sorted by their values as scikit-learn sorts them."""
    distinct = {value_key(one.name): one for one in reversed(list(classes))}
    return sorted(distinct.values(), key=lambda one: (isinstance(one.positive, str), one.positive))


def read_classes(classes: Sequence[Label], values: Sequence[Any], where: str) -> np.ndarray:
    """A one-hot row over ``classes`` for each of ``values`` in ``where``, or NaN for a blank."""
    place = {value_key(v): i for i, one in enumerate(classes) for v in (one.name, one.positive)}
    keys = value_keys(values, where)
    if unknown := [value for value, key in keys.items() if key and key not in place]:
        raise InputError(
            f"{where} has the value {unknown[0]!r}, and the model's classes are "
            f"{listing([repr(one.positive) for one in classes], 30)}."
        )
    rows = np.vstack([np.eye(len(classes)), np.full(len(classes), np.nan)]).astype(np.float32)
    return rows[[place.get(keys[value], -1) for value in values]]


def has_several_classes(values: Sequence[Any], where: str) -> bool:
    """Whether ``values``, which are in ``where``, are more than two apart from their spellings."""
    keys = list(spellings(values, where))
    kinds: list[str] = []
    for key in keys:
        if not any(are_synonyms(key, other, "label", keys) for other in kinds):
            kinds.append(key)
        if len(kinds) > 2:
            return True
    return False
