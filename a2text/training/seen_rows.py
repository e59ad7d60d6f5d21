"""Rows whose labels a start has seen. They may be trained on, but they never score it."""

import numpy as np
import pandas as pd

from a2text.corpora.corpus import Corpus
from ensembles.weights import unit_weights

# Stock phrases and chance alone make the ready models' fingerprints match up to 3% of any corpus.
_CHANCE_SHARE, _CHANCE_ROWS = 0.05, 5
# A start is used if it leaves so many rows of each class to score, or most of a smaller class.
_ENOUGH_ROWS = 50
# By how much a class's share of those rows may differ from its share of all.
_LIKE_THE_REST = 1.1


def unscored_rows(corpus: Corpus, seen: np.ndarray) -> np.ndarray:
    """The rows of ``corpus`` that no score may come from, when a start has ``seen`` some.

    A few are no reason to leave any out: it is enough that the start has no say on them.
    """
    judged = np.isfinite(corpus.judged_targets).any(1)
    parts = (seen, seen[judged])
    if all(part.sum() <= max(_CHANCE_ROWS, _CHANCE_SHARE * len(part)) for part in parts):
        return np.zeros_like(seen)
    # What it learned of a group would flatter it on the group's other rows.
    shares = pd.Series(seen).groupby(corpus.groups).transform("mean").to_numpy()
    return seen | (shares > 2 * _CHANCE_SHARE)


def leaves_too_few(corpus: Corpus, seen: np.ndarray) -> bool:
    """Whether a start that has ``seen`` some rows of ``corpus`` leaves too few for a score."""
    classes = np.hstack(corpus.task.outcomes(corpus.judged_targets)) == 1
    left = classes[~unscored_rows(corpus, seen)].sum(0)
    return bool((left < np.minimum(_ENOUGH_ROWS, 0.8 * classes.sum(0))).any())


def scored_rows(corpus: Corpus, seen: np.ndarray) -> Corpus:
    """``corpus``, with only those rows scored that can judge a start that has ``seen`` some.

    If it has seen more of one class, the rest are weighted back to the corpus's base rates.
    """
    if not (unscored := unscored_rows(corpus, seen)).any():
        return corpus
    judged = np.isfinite(corpus.judged_targets).any(1)
    kept, weights = judged & ~unscored, unit_weights(corpus.weights, len(corpus))
    kind = np.unique(np.nan_to_num(corpus.targets, nan=-1), axis=0, return_inverse=True)[1]
    before, after = (np.bincount(kind, weights * x / (weights @ x)) for x in (judged, kept))
    ratios = np.divide(before, after, out=np.ones_like(before), where=after > 0)
    changes = {"scored": corpus.origins["scored"] & ~unscored}
    if np.abs(np.log(ratios)).max() > np.log(_LIKE_THE_REST):
        changes["weight"] = weights * ratios[kind]
    return corpus.with_origins(**changes)
