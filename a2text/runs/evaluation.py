"""Scoring a run on labelled rows, apart from those that it was trained on."""

import numpy as np

from a2text.corpora.columns import Columns
from a2text.corpora.copies import overlap
from a2text.corpora.corpus import Corpus
from a2text.corpora.loading import Source, load_corpus
from a2text.corpora.sources import Trained
from a2text.runs.rows import trained_fingerprints
from a2text.runs.run import Run
from ensembles.metrics import Scores, pairwise_scores, scores


def load_for(run: Run, data: Source, columns: Columns | None = None) -> Corpus:
    """Read labelled rows with the run's columns and label values."""
    return load_corpus(data, columns, Trained(run.columns, run.labels))


def evaluate(run: Run, data: Source | Corpus, columns: Columns | None = None) -> Scores:
    """Scores on unseen rows; ``seen_rows`` were left out, and ``all_rows`` includes them."""
    corpus = data if isinstance(data, Corpus) else load_for(run, data, columns)
    run.note_missing_context(corpus.inputs)
    probability = run.probabilities(corpus.inputs)
    seen = overlap(corpus.fingerprints, trained_fingerprints(run))

    def score(targets: np.ndarray) -> Scores:
        alone = scores(targets, probability, probability >= run.thresholds, corpus.label_names)
        return alone | pairwise_scores(corpus.pairs, targets, probability)

    targets = corpus.scored_targets
    unseen = score(np.where(seen[:, None], np.nan, targets))
    return unseen | {"seen_rows": int(seen.sum()), "all_rows": score(targets)}
