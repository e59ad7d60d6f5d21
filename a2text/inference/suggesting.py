"""Choosing the rows that are most worth labelling."""

import logging

import numpy as np
import pandas as pd

from a2text.corpora.columns import SAMPLING_WEIGHT, Columns
from a2text.corpora.corpus import Corpus
from a2text.corpora.loading import Source, load_corpus
from a2text.corpora.sources import TrainingSchema
from a2text.exceptions import InputError
from a2text.files.table import name_key
from a2text.inference.run import Run, RunLike, as_run
from a2text.store.record import Kind

log = logging.getLogger(__name__)

# Of the chance to be chosen, this much is shared alike, so that no row's weight is very large.
_EVEN_SHARE = 1 / 3


def choose_rows(
    probability: np.ndarray, count: int, seed: int = 0
) -> tuple[np.ndarray, np.ndarray]:
    """``count`` rows drawn with ``seed``, and the weights that make them a fair sample.

    A row is likelier, the nearer its ``probability`` is to a half. Taking just the most doubtful
    rows would give many that are alike.
    """
    doubt = ((probability * (1 - probability)).astype(np.float64) ** 2).max(1) + 1e-12
    appeal, count = _EVEN_SHARE + (1 - _EVEN_SHARE) * doubt / doubt.mean(), min(count, len(doubt))
    chances = np.zeros(len(doubt))
    while (spare := count - chances.sum()) > 1e-6:
        is_open = chances < 1
        chances = np.minimum(chances + is_open * appeal * spare / appeal[is_open].sum(), 1)
    # Systematic sampling gives each row exactly its chance.
    random = np.random.default_rng(seed)
    order, marks = random.permutation(len(doubt)), np.arange(count) + random.uniform(1e-5, 1 - 1e-5)
    rows = order[np.searchsorted(chances[order].cumsum(), marks)]
    return rows, 1 / chances[rows] / np.mean(1 / chances[rows])


def suggest(run: RunLike, data: Source, rows: int, columns: Columns | None = None) -> pd.DataFrame:
    """The rows of ``data`` whose labels would teach a model most.

    Args:
        run: A finished run, a fitted estimator, a run's folder, or "general".
        data: A file, a named corpus or a DataFrame.
        rows: How many to choose. Copies, and rows that the run was trained on, are never chosen.
        columns: How to read a file. The default is as the run read its own.

    Returns:
        The chosen rows with all of their columns, an empty column for each label, and a
        ``sampling_weight``, with which training makes up for how they were chosen.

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
    run.predictor.note_unfamiliar(pool.texts)
    chosen, weights = choose_rows(run.predictor.probabilities(pool.inputs), rows)
    return _to_label(run, pool.take(chosen), weights.round(2))


def _to_label(run: Run, chosen: Corpus, weights: np.ndarray) -> pd.DataFrame:
    inputs, labels = chosen.input_columns(), [label.name for label in run.labels]
    if len(run.record.task.questions(len(labels))) == 1:
        # As in the run's own file, so that the same command reads both.
        column, is_users = run.labels[0].column, run.record.kind is not Kind.READY
        labels = [column if is_users and column[:1].isalpha() and column not in inputs else "label"]
    # Any other column that train could take for the text or a label would make it ask.
    taken = Columns(labels=labels).expected().names
    others = chosen.others.rename(columns=lambda n: f"input_{n}" if name_key(n) in taken else n)
    return others.assign(**inputs, **{SAMPLING_WEIGHT: weights}, **dict.fromkeys(labels))
