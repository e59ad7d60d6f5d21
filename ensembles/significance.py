"""Intervals and paired tests, from each row's influence on a metric.

For AUC this is DeLong's method. Influences are summed within groups, so that copies of one text
do not count as independent evidence.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.stats import norm

from ensembles.metrics import as_booleans, share_below
from ensembles.weights import Weights, unit_weights, weights_of


@dataclass(frozen=True)
class Estimate:
    value: float
    influence: np.ndarray

    def __sub__(self, other: "Estimate") -> "Estimate":
        """The difference between two models on the same rows."""
        return Estimate(self.value - other.value, self.influence - other.influence)

    def error(self, groups: np.ndarray | None = None) -> float:
        sums = (
            self.influence
            if groups is None
            else np.bincount(np.unique(groups, return_inverse=True)[1], self.influence)
        )
        return float(np.sqrt(sums @ sums))

    def margin(self, groups: np.ndarray | None = None) -> float:
        """Half of the 95% interval."""
        return float(norm.ppf(0.975) * self.error(groups))

    def interval(self, groups: np.ndarray | None = None) -> tuple[float, float]:
        margin = self.margin(groups)
        return max(self.value - margin, 0.0), min(self.value + margin, 1.0)


def paired_p(first: Estimate, second: Estimate, groups: np.ndarray | None = None) -> float:
    """The two-sided p-value for one metric of two models on the same rows."""
    difference = first - second
    error = difference.error(groups)
    return (
        float(2 * norm.sf(abs(difference.value) / error)) if error else float(not difference.value)
    )


def auc_estimate(truth: np.ndarray, scores: np.ndarray, weights: Weights = None) -> Estimate:
    """The AUC of ``scores`` for ``truth``, which is booleans or 0 and 1."""
    truth, scores = as_booleans(truth), np.asarray(scores, np.float64)
    counts = unit_weights(weights, len(truth))
    wins = _ratio(counts * truth * share_below(scores, counts * ~truth), counts * truth)
    losses = _ratio(counts * ~truth * share_below(scores, counts * truth), counts * ~truth)
    return Estimate(wins.value, wins.influence - losses.influence)


def _ratio(above: np.ndarray, below: np.ndarray) -> Estimate:
    total = below.sum() or 1
    value = above.sum() / total
    return Estimate(float(value), (above - value * below) / total)


def _class_estimates(
    truth: np.ndarray, decision: np.ndarray, counts: np.ndarray
) -> dict[str, Estimate]:
    hits = counts * (truth & decision)
    return {
        "precision": _ratio(hits, counts * decision),
        "recall": _ratio(hits, counts * truth),
        "f1": _ratio(2 * hits, counts * truth + counts * decision),
    }


def share_estimate(marked: np.ndarray, weights: Weights = None) -> Estimate:
    """The share of the rows that are ``marked``."""
    counts = unit_weights(weights, len(marked))
    return _ratio(counts * marked, counts)


def estimates(
    truth: np.ndarray, scores: np.ndarray, decision: np.ndarray, weights: Weights = None
) -> dict[str, Estimate]:
    """The positive class's metrics, and as ``weighted_f1`` and so on, both classes' by size."""
    truth, decision = as_booleans(truth), as_booleans(decision, "decision")
    counts, share = unit_weights(weights, len(truth)), share_estimate(truth, weights)
    positive = _class_estimates(truth, decision, counts)
    negative = _class_estimates(~truth, ~decision, counts)
    weighted = {
        f"weighted_{name}": Estimate(
            float(share.value * one.value + (1 - share.value) * negative[name].value),
            share.value * one.influence
            + (1 - share.value) * negative[name].influence
            + (one.value - negative[name].value) * share.influence,
        )
        for name, one in positive.items()
    }
    return {
        "accuracy": share_estimate(truth == decision, weights),
        "roc_auc": auc_estimate(truth, scores, weights),
        **positive,
        **weighted,
    }


def mean_estimate(parts: Sequence[Estimate]) -> Estimate:
    """The mean of several estimates on the same rows."""
    influence = np.mean([part.influence for part in parts], 0)
    return Estimate(float(np.mean([part.value for part in parts])), influence)


def label_estimates(
    targets: np.ndarray, probability: np.ndarray, decision: np.ndarray, weights: Weights = None
) -> dict[str, Estimate]:
    """Each metric's mean over the labels that have both classes. Empty if none has."""
    each: dict[str, list[Estimate]] = {}
    for target, scores, flags in zip(targets.T, probability.T, decision.T, strict=True):
        known = np.isfinite(target)
        if len(np.unique(target[known])) == 2:
            own = estimates(target[known], scores[known], flags[known], weights_of(weights, known))
            for name, estimate in own.items():
                influence = np.zeros(len(target))
                influence[known] = estimate.influence
                each.setdefault(name, []).append(Estimate(estimate.value, influence))
    return {name: mean_estimate(parts) for name, parts in each.items()}
