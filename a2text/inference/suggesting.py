"""Choosing the rows that are most worth labelling."""

import logging
from contextlib import nullcontext
from pathlib import Path

import numpy as np
import pandas as pd

from a2text.corpora.columns import Columns
from a2text.corpora.corpus import Corpus
from a2text.corpora.loading import Source, load_corpus
from a2text.corpora.sources import TrainingSchema
from a2text.errors import InputError, several
from a2text.files.frames import frame_table
from a2text.files.table import name_key
from a2text.files.writing import write_rows
from a2text.inference.run import Run, RunLike, as_run
from a2text.store.replacing import replacing_file

log = logging.getLogger(__name__)


def choose_rows(probability: np.ndarray, count: int, seed: int = 0) -> np.ndarray:
    """``count`` rows, drawn with ``seed``: likelier, the nearer their ``probability`` is to a half.

    Taking just the most doubtful rows would give many that are alike.
    """
    doubt = ((probability * (1 - probability)).astype(np.float64) ** 2).max(1) + 1e-12
    size = min(count, len(doubt))
    return np.random.default_rng(seed).choice(len(doubt), size, False, doubt / doubt.sum())


def suggest(run: RunLike, data: Source, rows: int, columns: Columns | None = None) -> pd.DataFrame:
    """The rows of ``data`` whose labels would teach a model most.

    Args:
        run: A finished run, a fitted estimator, a run's folder, or "general".
        data: A file, a named corpus or a DataFrame.
        rows: How many to choose. Copies, and rows that the run was trained on, are never chosen.
        columns: How to read a file. The default is as the run read its own.

    Returns:
        The chosen rows with all of their columns, and an empty column for each label.

    >>> suggest("general", "tweets.csv", 200).to_csv("to_label.csv", index=False)
    """
    if not isinstance(rows, int | np.integer) or rows < 1:
        raise InputError(f"--rows must be a whole number from 1; got {rows!r}.")
    run = as_run(run)
    pool = load_corpus(data, columns, TrainingSchema(run.columns, ()), need_labels=False)
    fit = np.zeros(len(pool), bool)
    fit[np.unique(pool.copies, return_index=True)[1]] = True
    if trained_on := run.folder.fingerprints():
        fit &= ~trained_on.seen(pool.word_sets)
    if not fit.any():
        raise InputError("The run was trained on all of these rows already.")
    if fit.sum() < rows:
        log.warning("Only %s rows are distinct and new to the run.", f"{fit.sum():,}")
    pool = pool.take(fit)
    run.predictor.note_missing_context(pool.inputs)
    return _to_label(run, pool.take(choose_rows(run.predictor.probabilities(pool.inputs), rows)))


def _to_label(run: Run, chosen: Corpus) -> pd.DataFrame:
    inputs = {
        name if len(several(name)) == 1 and not name.isdigit() else role: chosen.inputs[role]
        for role, name in chosen.columns.items()
    }
    is_one = len(run.record.task.questions(len(run.labels))) == 1
    labels = ["label"] if is_one else [label.name for label in run.labels]
    # Any other column that train could take for the text or a label would make it ask.
    taken = Columns(labels=labels).expected().names
    others = chosen.others.rename(columns=lambda n: f"input_{n}" if name_key(n) in taken else n)
    return others.assign(**inputs, **dict.fromkeys(labels))


def write_suggestions(frame: pd.DataFrame, out: Path | None) -> None:
    """Write ``frame`` to the file ``out``, or as CSV to standard output."""
    table = frame_table(frame, "")
    with replacing_file(out) if out else nullcontext() as partial:
        write_rows(partial, table.columns, (cells for _, cells in table.rows()), table, [])
