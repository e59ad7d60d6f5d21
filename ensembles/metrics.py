"""Scores for one label or several."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ensembles.weights import Weights, unit_weights, weights_of

# Not sklearn.metrics: it takes most of a second to import, and is slower on every call.

# The metrics that have intervals and tests.
RANKED = ("accuracy", "roc_auc", "precision", "recall", "f1")
METRICS = (*RANKED, "ece")
PAIRWISE = "pairwise_accuracy"
CALIBRATION_BINS = 10

# A metric that the rows cannot define, such as AUC on one class, is None.
Scores = dict[str, Any]


def as_booleans(values: Any, name: str = "truth") -> np.ndarray:
    """``values``, the argument called ``name``, which must be booleans or 0 and 1."""
    array = np.asarray(values)
    if array.dtype != bool and not np.isin(array, (0, 1)).all():
        raise ValueError(f"{name} must hold booleans, or 0 and 1.")
    return array.astype(bool, copy=False)


def share_below(scores: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """For each of the ``scores``, the share of the ``weights`` on lower ones. A tie counts half."""
    place = np.unique(scores, return_inverse=True)[1]
    tied = np.bincount(place, weights)
    return (tied.cumsum() - tied / 2)[place] / tied.sum()


def roc_auc(truth: np.ndarray, scores: np.ndarray, weights: Weights = None) -> float | None:
    """The area under the ROC curve of ``scores``, or None if ``truth`` has one class only."""
    truth = as_booleans(truth)
    if truth.all() or not truth.any():
        return None
    counts = unit_weights(weights, len(truth))
    beaten = share_below(np.asarray(scores, np.float64), counts * ~truth)
    return float(np.average(beaten[truth], weights=counts[truth]))


def pairwise_scores(
    pairs: np.ndarray | None, targets: np.ndarray, probability: np.ndarray
) -> Scores:
    """How often the first of a pair, the positive one, is ranked higher. A tie counts as half."""
    if pairs is None:
        return {}
    first, second = probability[pairs[np.isfinite(targets[pairs, 0]).all(1)], 0].T
    wins = (1 + np.sign(first - second)) / 2
    return {PAIRWISE: float(wins.mean()) if len(wins) else None, "pairs": len(wins)}


def _binned(truth: np.ndarray, probability: np.ndarray, weights: Weights) -> np.ndarray:
    """For each bin that has rows: their weight, their summed probability and their positives."""
    truth, probability = as_booleans(truth), np.asarray(probability)
    bins = np.minimum(probability * CALIBRATION_BINS, CALIBRATION_BINS - 1).astype(int)
    counts = unit_weights(weights, len(truth))
    sums = np.array([np.bincount(bins, counts * values) for values in (1, probability, truth)])
    return sums[:, sums[0] > 0]


def reliability(truth: np.ndarray, probability: np.ndarray, weights: Weights = None) -> np.ndarray:
    """The mean ``probability`` in each of some equal-width bins, and the share of ``truth``."""
    # scikit-learn's calibration_curve takes no weights.
    sums = _binned(truth, probability, weights)
    return sums[1:] / sums[0]


def calibration_error(truth: np.ndarray, probability: np.ndarray, weights: Weights = None) -> float:
    """The mean gap between probability and frequency, over equal-width bins."""
    counts, expected, found = _binned(truth, probability, weights)
    return float(np.abs(found - expected).sum() / counts.sum())


def binary_scores(
    target: np.ndarray, probability: np.ndarray, decision: np.ndarray, weights: Weights = None
) -> Scores:
    """One label's scores, on the rows whose ``target`` is known."""
    known = np.isfinite(target)
    truth, probability = target[known] == 1, probability[known]
    decision, weights = as_booleans(decision[known], "decision"), weights_of(weights, known)
    sizes = {"rows": len(truth), "positives": int(truth.sum())}
    if not len(truth):
        return dict.fromkeys(METRICS) | sizes
    counts = unit_weights(weights, len(truth))
    hits, positives, flagged = counts @ (truth & decision), counts @ truth, counts @ decision
    return {
        "accuracy": float(counts @ (truth == decision) / counts.sum()),
        "roc_auc": roc_auc(truth, probability, weights),
        "precision": float(hits / (flagged or 1)),
        "recall": float(hits / (positives or 1)),
        "f1": float(2 * hits / (positives + flagged or 1)),
        "ece": calibration_error(truth, probability, weights),
        "base_rate": float(positives / counts.sum()),
    } | sizes


def scores(
    targets: np.ndarray,
    probability: np.ndarray,
    decision: np.ndarray,
    labels: Sequence[str],
    weights: Weights = None,
) -> Scores:
    """For several labels: the mean of each metric, and each label's own under ``labels``."""
    columns = zip(targets.T, probability.T, decision.T, strict=True)
    each = [binary_scores(*column, weights) for column in columns]
    if len(each) == 1:
        return each[0]
    return summarise(each, np.mean) | {
        "rows": int(np.isfinite(targets).any(1).sum()),
        "labels": dict(zip(labels, each, strict=True)),
    }


def summarise(parts: Sequence[Scores], statistic: Any) -> Scores:
    """The ``statistic`` of each metric, over those ``parts`` that define it."""
    defined = {name: [part[name] for part in parts if part[name] is not None] for name in METRICS}
    return {name: float(statistic(found)) if found else None for name, found in defined.items()}


def each_label(found: Scores) -> list[Scores]:
    """The part of the scores that were ``found`` for each label or class, in order."""
    return list((found.get("labels") or found.get("classes") or {"": found}).values())
