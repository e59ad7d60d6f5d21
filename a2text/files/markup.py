"""Rows of results as plain text, HTML, Markdown or LaTeX."""

import re
from collections.abc import Sequence
from typing import Any

from tabulate import tabulate

Row = dict[str, Any]


def with_margin(value: float, margin: float) -> dict[str, float]:
    """A cell that reads "0.901 ±0.004" in a table, and stays two numbers in JSON."""
    return {"value": float(value), "margin": float(margin)}


def tabulated(rows: Sequence[Row], style: str = "simple") -> str:
    """The ``rows``, each a dict by column, in one of tabulate's styles."""
    return tabulate(_cells(rows), "keys", style, disable_numparse=True)


def shortened(text: str, most: int) -> str:
    """``text`` on one line. Past the ``most`` characters, it ends in an ellipsis after a word."""
    text = " ".join(text.split())
    if len(text) <= most:
        return text
    # textwrap.shorten would leave nothing of a script that has no spaces.
    end = text.rfind(" ", most // 2, most)
    return text[: end if end > 0 else most - 1] + "…"


def escaped(text: object) -> str:
    """``text`` on one line, with nothing left in it that Markdown would obey."""
    return re.sub(r"([|<*`\[\\])", r"\\\1", " ".join(str(text).split()))


def markdown(rows: Sequence[Row]) -> str:
    """The ``rows`` as a Markdown table."""
    cells = [{escaped(key): escaped(text) for key, text in row.items()} for row in _cells(rows)]
    return tabulate(cells, "keys", "github", disable_numparse=True)


def latex(rows: Sequence[Row]) -> str:
    """The ``rows`` as a LaTeX table, for the package booktabs."""
    table = tabulated(rows, "latex_booktabs").replace("±", r"$\pm$").replace("|", r"\textbar{}")
    # At the start of a row, LaTeX would take these for a part of the line break before it.
    return re.sub(r"(?m)^ ([\[*])", r" {}\1", table)


def _cells(rows: Sequence[Row]) -> list[dict[str, str]]:
    keys = dict.fromkeys(key for row in rows for key in row)
    return [{key: cell(row.get(key), key) for key in keys} for row in rows]


def cell(value: Any, column: str) -> str:
    """A ``value`` as a table shows it in the ``column`` with this title."""
    if isinstance(value, dict):
        return " ±".join(cell(part, column) for part in value.values())
    if isinstance(value, list | tuple):
        return " to ".join(cell(part, column) for part in value)
    if isinstance(value, float):
        if column.split()[0] == "p" and value < 0.001:
            return "<0.001"
        if column.endswith(("gain", "change", "difference")):
            return f"{value:z.4f}"
        return f"{value:z,.{0 if abs(value) >= 100 else 1 if abs(value) >= 10 else 3}f}"
    if isinstance(value, int):
        return f"{value:,}"
    return "" if value is None else str(value)
