"""Labels that come as a list, or as several annotators' votes."""

from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from typing import Any

from a2text.corpora.columns import describe_columns
from a2text.corpora.label_values import names_sarcasm, value_key
from a2text.exceptions import InputError
from a2text.files.paths import as_list, parse_nested
from a2text.files.table import Table


def read_votes(table: Table, column: str, cells: Sequence[Any]) -> list[list[Any]] | None:
    """The votes in each of the ``cells`` of a ``column`` of ``table``, or None if all are plain."""
    try:
        if all(parse_nested(cell) is cell for cell in set(cells)):
            return None
    except TypeError:
        pass
    votes = []
    for cell in map(parse_nested, cells):
        found = list(cell.values()) if isinstance(cell, dict) else as_list(cell)
        # An object may also give each class a share, or each of several labels a value.
        is_by_class = isinstance(cell, dict) and any(
            (isinstance(value, float) and value == value) or names_sarcasm(value_key(key))
            for key, value in cell.items()
        )
        if is_by_class or not all(isinstance(vote, Hashable) for vote in found):
            raise InputError(
                f"{table.describe_column(column)} holds nested data, not labels or votes. "
                f"Give the label's path with --label. {describe_columns(table)}"
            )
        votes.append([v if table.typed else str(v) for v in found if value_key(v)])
    return votes


def majority(votes: Iterable[Hashable], unanimous: bool = False) -> Any:
    """The commonest of ``votes``. None for a tie or, if it must be ``unanimous``, any dissent."""
    ranked = Counter(votes).most_common(2)
    is_open = len(ranked) == 2 and (unanimous or ranked[0][1] == ranked[1][1])
    return None if is_open or not ranked else ranked[0][0]
