"""The copy of its rows that a run keeps, for its report and for distilling."""

from pathlib import Path

import numpy as np
import pandas as pd

from a2text.corpora.copies import Fingerprints
from a2text.corpora.corpus import Corpus
from a2text.ragged import Ragged
from a2text.runs import folder
from a2text.runs.run import Run


def write_rows(path: Path, corpus: Corpus, trained_on: Fingerprints) -> None:
    targets = {f"target_{i}": target for i, target in enumerate(corpus.targets.T)}
    corpus.origins.assign(**corpus.inputs, **targets).to_parquet(
        path / folder.ROWS, compression="zstd"
    )
    words = trained_on.words
    np.savez(
        path / folder.TRAINED_ROWS,
        keys=trained_on.keys,
        words=words.values,
        row_splits=words.row_splits,
    )


def read_rows(run: Run) -> Corpus:
    try:
        rows = pd.read_parquet(run.path / folder.ROWS)
    except (OSError, ValueError):
        raise folder.damaged(run.path, folder.ROWS) from None
    inputs = {role: rows.pop(role).to_numpy(object) for role in run.columns}
    targets = np.column_stack([rows.pop(f"target_{i}") for i in range(len(run.labels))])
    return Corpus(
        inputs, targets, tuple(run.labels), rows, run.columns, rows[[]], {"text": 0, "label": 0}
    )


def trained_fingerprints(run: Run) -> Fingerprints:
    stored = folder.read_arrays(run.path / folder.TRAINED_ROWS)
    return Fingerprints(stored["keys"], Ragged(stored["words"], stored["row_splits"]))
