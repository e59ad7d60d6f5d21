"""Which column plays which role."""

import ast
import dataclasses
import json
import re
import warnings
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from a2text.errors import InputError, listing, suggestion
from a2text.files.table import Row, Table, is_blank, name_key
from a2text.text.patterns import MAX_TEXT_CHARACTERS, TURN_SEPARATOR

CONTEXT = ("parent", "author", "forum")

# The usual names, and then names to fall back on.
TEXT_NAMES = (
    ("text", "headline", "tweet", "comment", "response", "comment_text"),
    ("tweet_text", "tweets", "headlines", "comments", "sentence", "body", "content", "message"),
)
LABEL_NAMES = (
    ("label", "is_sarcastic", "sarcastic", "class"),
    ("labels", "sarcasm", "is_sarcasm", "irony", "ironic", "target"),
)


@dataclass(frozen=True)
class Columns:
    """How to read a file. A column is given by its name, or by its number counting from 1.

    Args:
        text: The text's column. Usual names are found.
        labels: The column of each label. One with a usual name is found.
        positive: The positive class's value. Usual values such as 1 need none.
        parent: The column of the text that each row answers, or of its list of turns.
        author: The column of authors.
        forum: The column of forums.
        group: Rows that share a value in this column stay in one fold.
        encoding: The encoding of a text file.

    >>> Columns(text="body", labels=("ironic",))
    """

    text: str | None = None
    labels: tuple[str, ...] = ()
    positive: str | None = None
    parent: str | None = None
    author: str | None = None
    forum: str | None = None
    group: str | None = None
    encoding: str = "utf-8"

    def context(self) -> dict[str, str]:
        return {role: getattr(self, role) for role in CONTEXT if getattr(self, role)}

    def over(self, own: "Columns") -> "Columns":
        """A corpus's ``own`` columns, except where these say otherwise."""
        return dataclasses.replace(own, **{k: v for k, v in vars(self).items() if v})

    def expected_names(self, *more: str) -> set[str]:
        """Every name whose presence marks a row as the header."""
        given = [self.text, *self.labels, *self.context().values(), self.group, *more]
        usual = [name for tier in (*TEXT_NAMES, *LABEL_NAMES) for name in tier]
        return {name_key(name) for name in (*given, *usual) if name and not name.isdigit()}


def describe_columns(table: Table) -> str:
    numbered = [f"{number}={name!r}" for number, name in enumerate(table.columns, 1)]
    if all(name.isdigit() for name in table.columns):
        return f"It has no header; its columns are numbered 1 to {len(table.columns)}."
    return f"Its columns are {listing(numbered, 30)}."


def find_column(table: Table, wanted: str) -> int | None:
    """The index of the column with this name or number, if there is one."""
    if wanted.isdecimal() and 1 <= int(wanted) <= len(table.columns):
        return int(wanted) - 1
    # A repeated name was given a suffix when the table was opened.
    alike = [
        index
        for index, name in enumerate(table.columns)
        if name_key(wanted) in (name_key(name), name_key(re.sub(r"\.\d$", "", name)))
    ]
    exact = [index for index in alike if table.columns[index] == wanted]
    if exact and f"{wanted}.2" not in table.columns:
        return exact[0]
    if len(alike) > 1:
        raise InputError(
            f"{table.name} has several columns named {wanted!r}: give the number of the one you "
            f"mean. {describe_columns(table)}"
        )
    return alike[0] if alike else None


def require_column(table: Table, wanted: str) -> int:
    index = find_column(table, wanted)
    if index is None:
        raise InputError(
            f"{table.name} has no column {wanted!r}.{suggestion(wanted, table.columns)} "
            f"{describe_columns(table)}"
        )
    return index


def usual_column(table: Table, tiers: Sequence[Sequence[str]], option: str) -> int | None:
    for names in tiers:
        keys = {name_key(name) for name in names}
        found = [i for i, name in enumerate(table.columns) if name_key(name.split(".")[0]) in keys]
        if len(found) > 1:
            raise InputError(
                f"{table.name} has several columns that could be the {option}: choose one with "
                f"--{option}. {describe_columns(table)}"
            )
        if found:
            return found[0]
    return None


def missing_column(table: Table, option: str) -> InputError:
    return InputError(
        f"Cannot tell which column of {table.name} is the {option}: give its name or number with "
        f"--{option}. {describe_columns(table)}"
    )


def remembered_column(table: Table, name: str | None) -> int | None:
    """A column named in training. A number counts only in another file without a header."""
    if not name or (name.isdigit() and name not in table.columns):
        return None
    return find_column(table, name)


def input_columns(table: Table, columns: Columns, trained: dict[str, str]) -> dict[str, int]:
    """The index of the text and of any context: as given, as in training, or by usual name."""
    found = {role: require_column(table, name) for role, name in columns.context().items()}
    if columns.text:
        found["text"] = require_column(table, columns.text)
    for role, name in trained.items():
        if role not in found and (index := remembered_column(table, name)) is not None:
            found[role] = index
    if "text" not in found:
        if (index := usual_column(table, TEXT_NAMES, "text")) is None:
            raise missing_column(table, "text")
        found["text"] = index
    return {role: found[role] for role in ("text", *CONTEXT) if role in found}


def cell_text(cell: Any) -> str:
    if isinstance(cell, bytes):
        return cell.decode(errors="replace")
    if is_blank(cell):
        return ""
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell))
    text = str(cell)
    # JSON can hold half of an emoji, which no encoder takes.
    return text if text.isascii() else text.encode(errors="replace").decode()


def thread_text(cell: Any) -> str:
    """A parent as one string. It may be a list of turns, oldest first, or such a list as text."""
    if isinstance(cell, str) and re.fullmatch(r"""\[(\s*['"].*['"]\s*)?\]""", cell, re.DOTALL):
        cell = _parsed_list(cell)
    if isinstance(cell, list | tuple):
        return TURN_SEPARATOR.join(filter(None, map(cell_text, cell)))
    return cell_text(cell)


def _parsed_list(text: str) -> Any:
    for parse in (json.loads, ast.literal_eval):
        try:
            with warnings.catch_warnings(action="ignore"):
                return parse(text)
        except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            continue
    return text


def read_inputs(name: str, rows: Iterable[Row], indices: dict[str, int]) -> dict[str, list[str]]:
    """Each role's strings, refusing any that is too long or is not text."""
    inputs: dict[str, list[str]] = {role: [] for role in indices}
    for number, cells in rows:
        for role, index in indices.items():
            cell = cells[index]
            if isinstance(cell, dict) or (isinstance(cell, list) and role != "parent"):
                raise InputError(f"{name}, row {number:,}: the {role} is nested data, not text.")
            text = thread_text(cell) if role == "parent" else cell_text(cell)
            if len(text) > MAX_TEXT_CHARACTERS:
                raise InputError(
                    f"{name}, row {number:,}: the {role} has {len(text):,} characters, and the "
                    f"limit is {MAX_TEXT_CHARACTERS:,}."
                )
            inputs[role].append(text)
    return inputs
