"""Cutting rows into slices: by what their texts are like, and by the values of a column."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from a2text.corpora.cells import cell_text, value_text
from a2text.corpora.corpus import Corpus
from a2text.corpora.numbers import read_number, shown_convention
from a2text.text import patterns

_BLANK, _RARE = "(blank)", "(other values)"
# A column of numbers is cut into quarters if it has more values than this.
_FEW_NUMBERS, _QUARTERS = 12, 4
_MOST_VALUES = 200


def built_in_slices(corpus: Corpus) -> dict[str, pd.Series]:
    """The slice of each row of ``corpus`` by length, emoji, question, context and source."""
    texts = pa.array(corpus.texts, pa.large_string())

    def has(pattern: str, values: pa.Array = texts) -> pd.Series:
        found = pc.match_substring_regex(values, pattern).to_numpy(zero_copy_only=False)
        return pd.Series(np.where(found, "yes", "no"))

    slices = {
        "length": _ranges(pd.Series(pc.utf8_length(texts).to_numpy())) + " characters",
        "emoji": has(patterns.EMOJI),
        "question": has("[?？؟]"),
        "source": corpus.origins["source"].astype(str),
    }
    if "parent" in corpus.inputs:
        slices["context"] = has(r"\S", pa.array(corpus.inputs["parent"], pa.large_string()))
    return {name: values for name, values in slices.items() if values.nunique() > 1}


def column_slices(cells: Sequence[object]) -> pd.Series:
    """The slice of each of a column's ``cells``: its value in any case, or its range of numbers."""
    exact = pd.Series([value_text(cell).strip() for cell in cells], dtype=object)
    distinct = set(exact) - {""}
    thousands = shown_convention(distinct) or ","
    numbers = {cell: read_number(cell, thousands) for cell in distinct}
    if len(distinct) > _FEW_NUMBERS and None not in numbers.values():
        return _ranges(exact.map(numbers).astype(float)).fillna(_BLANK)
    values = pd.Series([cell_text(cell).strip() or _BLANK for cell in cells], dtype=object)
    values = values.groupby(values.str.casefold()).transform("first")
    return values.where(values.isin(values.value_counts().index[:_MOST_VALUES]), _RARE)


def _ranges(numbers: pd.Series) -> pd.Series:
    edges = np.unique(np.nanquantile(numbers, np.arange(1, _QUARTERS) / _QUARTERS))
    parts = numbers.groupby(pd.Series(np.searchsorted(edges, numbers)).where(numbers.notna()))
    names = {part: f"{some.min():.10g} to {some.max():.10g}" for part, some in parts}
    return parts.ngroup().map(dict(enumerate(names.values())))
