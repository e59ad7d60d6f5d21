"""The copy of its rows that a run keeps, for distilling."""

import io
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from a2text.corpora.corpus import Corpus
from a2text.corpora.labels import Label
from a2text.errors import InputError
from a2text.store import layout


def rows_bytes(corpus: Corpus) -> bytes:
    """The rows of ``corpus`` as the content of a Parquet file."""
    targets = {f"target_{i}": target for i, target in enumerate(corpus.targets.T)}
    return corpus.origins.assign(**corpus.inputs, **targets).to_parquet(compression="zstd")


def read_rows(folder: Path, columns: dict[str, Any], labels: Sequence[Label]) -> Corpus:
    """The rows of the run in ``folder``, which has these ``columns`` and ``labels``."""
    if not (folder / layout.ROWS).exists():
        raise InputError(
            f"This needs the run's rows, and {folder} has no {layout.ROWS}. It was deleted, or "
            "the model came from a pickle, which leaves the rows out."
        )
    try:
        rows = pd.read_parquet(io.BytesIO((folder / layout.ROWS).read_bytes()))
        inputs = {role: rows.pop(role).to_numpy(object) for role in columns}
        targets = np.column_stack([rows.pop(f"target_{i}") for i in range(len(labels))])
    except (OSError, ValueError, KeyError):
        raise layout.damaged(folder, layout.ROWS) from None
    return Corpus(inputs, targets, tuple(labels), rows, columns, rows[[]], {"text": 0, "label": 0})
