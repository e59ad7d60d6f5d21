"""A model's scores on some rows of a corpus."""

import numpy as np

from a2text.corpora.corpus import Corpus
from ensembles.metrics import METRICS, Scores, pairwise_scores


def scored(
    corpus: Corpus,
    targets: np.ndarray,
    probability: np.ndarray,
    decision: np.ndarray,
    intervals: bool = False,
) -> Scores:
    """The metrics of each row's ``probability`` and ``decision``, with 95% ``intervals`` if asked.

    ``targets`` are those of ``corpus``, with NaN for the rows that do not count.
    """
    task, weights = corpus.task, corpus.weights
    found = task.scores(targets, probability, decision, corpus.label_names, weights)
    if intervals:
        estimates = task.estimates(targets, probability, decision, weights)
        found["intervals"] = {
            name: list(one.interval(corpus.groups))
            for name, one in estimates.items()
            if name in METRICS
        }
    return found | pairwise_scores(corpus.pairs, targets, probability)
