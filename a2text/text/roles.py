"""The names of a model's inputs: the text, its context, and any features beside them."""

import keyword
import re
import zlib
from collections.abc import Iterable, Mapping
from typing import Any

CONTEXT = ("parent", "author", "forum")

# The strings of each role, one a row, as a list or an array.
Inputs = Mapping[str, Any]

# Names that a run's saved rows, or a call to a SavedModel, have another use for.
_TAKEN = re.compile(r"text|parent|author|forum|source|row|group|scored|weight|dev|self|target_\d+")


def feature_role(column: str) -> str:
    """The name of the input for the feature in ``column``: as near to its own as a graph allows."""
    name = re.sub(r"[^a-z0-9]+", "_", column.lower()).strip("_")
    if not column.isascii() or not name:
        return f"feature_{zlib.crc32(column.casefold().encode()):08x}"
    is_free = name[0].isalpha() and not keyword.iskeyword(name) and not _TAKEN.fullmatch(name)
    return name if is_free else f"feature_{name}"


def feature_roles(roles: Iterable[str]) -> list[str]:
    """Those of ``roles`` that are features, in the order that members read them."""
    return sorted(role for role in roles if role not in ("text", *CONTEXT))
