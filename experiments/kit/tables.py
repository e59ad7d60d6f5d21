"""Rows of results as Markdown or LaTeX."""

import re
from collections.abc import Sequence
from typing import Any

from tabulate import tabulate

Row = dict[str, Any]


def with_margin(value: float, margin: float) -> dict[str, float]:
    """A cell that reads "0.901 ±0.004" in a table, and stays two numbers in JSON."""
    return {"value": float(value), "margin": float(margin)}


def markdown(rows: Sequence[Row]) -> str:
    cells = [
        {key: re.sub(r"([|<*`\[\\])", r"\\\1", cell) for key, cell in row.items()}
        for row in _cells(rows)
    ]
    return tabulate(cells, "keys", "github", disable_numparse=True)


def latex(rows: Sequence[Row]) -> str:
    table = tabulate(_cells(rows), "keys", "latex_booktabs", disable_numparse=True)
    return table.replace("±", r"$\pm$")


def _cells(rows: Sequence[Row]) -> list[dict[str, str]]:
    keys = dict.fromkeys(key for row in rows for key in row)
    return [{key: _cell(row.get(key), key) for key in keys} for row in rows]


def _cell(value: Any, column: str) -> str:
    if isinstance(value, dict):
        return " ±".join(_cell(part, column) for part in value.values())
    if isinstance(value, list | tuple):
        return " to ".join(_cell(part, column) for part in value)
    if isinstance(value, float):
        if column.split()[0] == "p" and value < 0.001:
            return "<0.001"
        if column.endswith(("gain", "change")):
            return f"{value:z.4f}"
        return f"{value:z,.{0 if abs(value) >= 100 else 1 if abs(value) >= 10 else 3}f}"
    if isinstance(value, int):
        return f"{value:,}"
    return "" if value is None else str(value)
