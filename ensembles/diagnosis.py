"""Where a model fails, and which labels may be wrong, from its scores on held-out rows."""

import numpy as np
from scipy import stats

from ensembles.weights import Weights, unit_weights


def weakness_p(
    is_wrong: np.ndarray, inside: np.ndarray, groups: np.ndarray, weights: Weights
) -> float:
    """The one-sided p-value that the rows ``inside`` a slice are wrong more often than the rest.

    It is a score test on ``is_wrong``, with the rows' ``weights``, in which each of the ``groups``
    is one piece of evidence. Those are numbered from 0.
    """
    counts = unit_weights(weights, len(is_wrong))
    errors, places = (one - np.average(one, weights=counts) for one in (is_wrong, inside))
    parts = np.bincount(groups, counts * errors * places)
    spread = np.linalg.norm(parts)
    return float(stats.norm.sf(parts.sum() / spread)) if spread else 1.0


def suspect_labels(given: np.ndarray, probability: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each row's probability of its own label, and whether that label is likely to be wrong.

    ``given`` is one-hot, with zeros for an unknown label, whose probability is then 1. As in
    confident learning (Northcutt, Jiang and Chuang, 2021), a row clearly has a class if its
    ``probability`` reaches the mean of that class's own rows. The share of a class's clear rows
    that have another is how many of its rows are suspects, and those are its least likely.
    """
    given = given.astype(bool)
    own = np.where(given.any(1), (given * probability).sum(1), 1.0)
    usual = (given * probability).sum(0) / np.maximum(given.sum(0), 1)
    is_clear = (probability >= usual) & given.any(0)
    clearest = np.where(is_clear, probability, -1).argmax(1)
    is_suspect = np.zeros(len(own), bool)
    for place, rows in enumerate(given.T):
        judged = clearest[rows & is_clear.any(1)]
        count = round(rows.sum() * (judged != place).mean()) if len(judged) else 0
        is_suspect[np.flatnonzero(rows)[np.argsort(own[rows], kind="stable")[:count]]] = True
    return own, is_suspect & (own < probability.max(1))
