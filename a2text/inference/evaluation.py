"""Scoring a run on labelled rows, apart from those that it was trained on."""

import logging

import numpy as np

from a2text.corpora.columns import Columns
from a2text.corpora.conditions import require_table
from a2text.corpora.corpus import Corpus
from a2text.corpora.loading import Source, load_corpus
from a2text.corpora.sources import TrainingSchema
from a2text.inference.run import Run, RunLike, as_run
from a2text.inference.scoring import corpus_scores
from a2text.store.layout import TRAINED_ROWS
from ensembles.metrics import Scores

log = logging.getLogger(__name__)


def load_for(run: Run, data: Source | Corpus, columns: Columns | None = None) -> Corpus:
    """The labelled rows of ``data``, read as ``columns`` say, or else as ``run`` read its own."""
    require_table(columns, data, "data")
    if isinstance(data, Corpus):
        return data.labelled_as(run.labels)
    return load_corpus(data, columns, TrainingSchema(run.columns, run.labels))


def evaluate(run: RunLike, data: Source | Corpus, columns: Columns | None = None) -> Scores:
    """Score a run on labelled rows, leaving out any that it was trained on.

    Args:
        run: A finished run, a fitted estimator or a run's folder.
        data: A file, a named corpus, a DataFrame or a ``Corpus``.
        columns: How to read a file. The default is as the run read its own.

    Returns:
        ``accuracy``, ``roc_auc``, ``precision``, ``recall``, ``f1`` and ``ece`` on the unseen
        ``rows``. ``seen_rows`` counts those left out, and ``all_rows`` has the scores with them.
        ``seen_rows`` is None if the run's record of its rows was deleted.

    >>> evaluate(run, "test.csv")["f1"]
    """
    run = as_run(run)
    corpus = load_for(run, data, columns)
    run.predictor.note_missing_context(corpus.inputs)
    run.predictor.note_unfamiliar(corpus.texts)
    probability = run.predictor.probabilities(corpus.inputs)

    def score(targets: np.ndarray) -> Scores:
        return corpus_scores(corpus, targets, probability, run.decide(probability), intervals=True)

    targets = corpus.scored_targets
    if (trained_on := run.folder.fingerprints()) is None:
        log.warning(
            "The run's %s was deleted, so rows that it was trained on cannot be left out. Any such "
            "rows inflate these scores.",
            TRAINED_ROWS,
        )
        return score(targets) | {"seen_rows": None, "all_rows": score(targets)}
    seen = trained_on.seen(corpus.word_sets)
    unseen = score(np.where(seen[:, None], np.nan, targets))
    return unseen | {"seen_rows": int(seen.sum()), "all_rows": score(targets)}
