"""Intervals and paired tests, from each row's influence on a metric.

For AUC this is DeLong's method. Influences are summed within groups, so that copies of one text
do not count as independent evidence.
"""

from dataclasses import dataclass

import numpy as np
from scipy.stats import norm, rankdata

from ensembles.metrics import as_booleans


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


def auc_estimate(truth: np.ndarray, scores: np.ndarray) -> Estimate:
    """The AUC of ``scores`` for ``truth``, which is booleans or 0 and 1."""
    truth, scores = as_booleans(truth), np.asarray(scores)
    ranks, influence = rankdata(scores.astype(np.float64)), np.zeros(len(truth))
    beaten = (ranks[truth] - rankdata(ranks[truth])) / (~truth).sum()
    beating = 1 - (ranks[~truth] - rankdata(ranks[~truth])) / truth.sum()
    for side, shares in ((truth, beaten), (~truth, beating)):
        influence[side] = (shares - shares.mean()) / len(shares)
    return Estimate(float(beaten.mean()), influence)


def _ratio(above: np.ndarray, below: np.ndarray) -> Estimate:
    total = max(below.sum(), 1)
    value = above.sum() / total
    return Estimate(float(value), (above - value * below) / total)


def _class_estimates(truth: np.ndarray, decision: np.ndarray) -> dict[str, Estimate]:
    hits = (truth & decision).astype(np.float64)
    return {
        "precision": _ratio(hits, decision),
        "recall": _ratio(hits, truth),
        "f1": _ratio(2 * hits, truth.astype(int) + decision),
    }


def estimates(truth: np.ndarray, scores: np.ndarray, decision: np.ndarray) -> dict[str, Estimate]:
    """The positive class's metrics, and as ``weighted_f1`` and so on, both classes' by size."""
    truth, decision = as_booleans(truth), as_booleans(decision, "decision")
    positive, negative = _class_estimates(truth, decision), _class_estimates(~truth, ~decision)
    share = truth.mean()
    weighted = {
        f"weighted_{name}": Estimate(
            float(share * one.value + (1 - share) * negative[name].value),
            share * one.influence
            + (1 - share) * negative[name].influence
            + (one.value - negative[name].value) * (truth - share) / len(truth),
        )
        for name, one in positive.items()
    }
    accuracy = _ratio((truth == decision).astype(np.float64), np.ones(len(truth)))
    return {"accuracy": accuracy, "roc_auc": auc_estimate(truth, scores), **positive, **weighted}
