"""Scores for one label or several."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.stats import rankdata

METRICS = ("accuracy", "roc_auc", "precision", "recall", "f1", "ece")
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


def roc_auc(truth: np.ndarray, scores: np.ndarray) -> float | None:
    """The area under the ROC curve of ``scores``, or None if ``truth`` has one class only."""
    truth, scores = as_booleans(truth), np.asarray(scores)
    positives, negatives = truth.sum(), (~truth).sum()
    if not positives or not negatives:
        return None
    wins = rankdata(scores.astype(np.float64))[truth].sum() - positives * (positives + 1) / 2
    return float(wins / positives / negatives)


def pairwise_scores(
    pairs: np.ndarray | None, targets: np.ndarray, probability: np.ndarray
) -> Scores:
    """How often the first of a pair, the positive one, is ranked higher. A tie counts as half."""
    if pairs is None:
        return {}
    first, second = probability[pairs[np.isfinite(targets[pairs, 0]).all(1)], 0].T
    wins = (1 + np.sign(first - second)) / 2
    return {PAIRWISE: float(wins.mean()) if len(wins) else None, "pairs": len(wins)}


def calibration_error(truth: np.ndarray, probability: np.ndarray) -> float:
    """The mean gap between probability and frequency, over equal-width bins."""
    truth, probability = as_booleans(truth), np.asarray(probability)
    bins = np.minimum(probability * CALIBRATION_BINS, CALIBRATION_BINS - 1).astype(int)
    return float(np.abs(np.bincount(bins, weights=truth - probability)).sum() / len(truth))


def binary_scores(target: np.ndarray, probability: np.ndarray, decision: np.ndarray) -> Scores:
    known = np.isfinite(target)
    truth, probability, decision = (
        target[known] == 1,
        probability[known],
        as_booleans(decision[known], "decision"),
    )
    counts = {"rows": len(truth), "positives": int(truth.sum())}
    if not len(truth):
        return dict.fromkeys(METRICS) | counts
    hits = (truth & decision).sum()
    return {
        "accuracy": float((truth == decision).mean()),
        "roc_auc": roc_auc(truth, probability),
        "precision": float(hits / max(decision.sum(), 1)),
        "recall": float(hits / max(truth.sum(), 1)),
        "f1": float(2 * hits / max(truth.sum() + decision.sum(), 1)),
        "ece": calibration_error(truth, probability),
    } | counts


def scores(
    targets: np.ndarray, probability: np.ndarray, decision: np.ndarray, labels: Sequence[str]
) -> Scores:
    """For several labels: the mean of each metric, and each label's own under ``labels``."""
    each = [binary_scores(*row) for row in zip(targets.T, probability.T, decision.T, strict=True)]
    if len(each) == 1:
        return each[0]
    return _summarise(each, np.mean) | {
        "rows": int(np.isfinite(targets).any(1).sum()),
        "labels": dict(zip(labels, each, strict=True)),
    }


def cross_validated_scores(
    targets: np.ndarray,
    probability: np.ndarray,
    decision: np.ndarray,
    labels: Sequence[str],
    folds: np.ndarray,
) -> Scores:
    """Scores over all rows, and under ``spread`` their standard deviation across folds."""
    masks = [folds == fold for fold in np.unique(folds)]
    each = [scores(targets[rows], probability[rows], decision[rows], labels) for rows in masks]
    return scores(targets, probability, decision, labels) | {"spread": _summarise(each, np.std)}


def _summarise(parts: list[Scores], statistic: Any) -> Scores:
    defined = {name: [part[name] for part in parts if part[name] is not None] for name in METRICS}
    return {name: float(statistic(found)) if found else None for name, found in defined.items()}
