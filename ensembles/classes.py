"""Exclusive classes: one softmax, and a decision that gives rare classes their turn."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, log_softmax, softmax
from threadpoolctl import threadpool_limits

from ensembles import metrics
from ensembles.calibration import sharpening
from ensembles.combining import Combiner
from ensembles.metrics import Scores
from ensembles.significance import Estimate, share_estimate
from ensembles.tasks import Task, side_weights
from ensembles.weights import Weights, unit_weights, weights_of

_RIDGE, _MAX_ROWS, _SHARE_STEPS = 0.5, 100_000, 10
# A member with less of the stack than this is not worth serving.
_NEGLIGIBLE = 0.03
# Thresholds are the base rates to one of these powers: from the likeliest class to even odds.
_POWERS = (0.0, 0.25, 0.5, 0.75, 1.0)
# What a higher power must add to macro-F1, since it costs accuracy.
_WORTHWHILE = 0.002


def fit_softmax(
    logits: np.ndarray, wanted: np.ndarray, weights: Weights = None
) -> tuple[np.ndarray, np.ndarray]:
    """A weight from 0 up for each member of ``logits``, and a bias for each class of ``wanted``."""
    counts, members = unit_weights(weights, len(wanted))[:, None], logits.shape[2]
    centre, scale = logits.mean(0, np.float64), _spread(logits) + 1e-3
    design = (logits - centre) / scale
    ridge = np.repeat([_RIDGE, 1e-3], [members, wanted.shape[1]])

    def objective(values: np.ndarray) -> tuple[float, np.ndarray]:
        logs = log_softmax(design @ values[:members] + values[members:], 1)
        errors = counts * (np.exp(logs) - wanted)
        loss = ridge @ values**2 / 2 - (counts * wanted * logs).sum()
        gradient = np.append(np.tensordot(errors, design, 2), errors.sum(0)) + ridge * values
        return loss / len(wanted), gradient / len(wanted)

    bounds = [(0, None)] * members + [(None, None)] * wanted.shape[1]
    found = minimize(objective, np.zeros(len(ridge)), jac=True, bounds=bounds, method="L-BFGS-B").x
    slopes = found[:members] / scale
    return slopes, found[members:] - centre @ slopes


def _spread(logits: np.ndarray) -> np.ndarray:
    """Each member's, apart from what it adds to all classes of a row, which a softmax ignores."""
    return np.sqrt((logits - logits.mean(1, keepdims=True)).var(0, np.float64).mean(0))


def _known(targets: np.ndarray) -> np.ndarray:
    rows = np.flatnonzero(np.isfinite(targets[:, 0]))
    return rows[:: 1 + len(rows) // _MAX_ROWS]


def _confusion(targets: np.ndarray, decision: np.ndarray, weights: Weights) -> np.ndarray:
    return (targets == 1).T @ (decision * unit_weights(weights, len(targets))[:, None])


class Classes(Task):
    """Each row has one class. Targets are one-hot, and all NaN where the class is unknown."""

    name, exclusive, main_metric = "classes", True, "f1"
    goals = ("optimise",)
    rule = "The class is the one whose probability is the largest multiple of its threshold."

    def describe(self, columns: int) -> str:
        return f"{columns} exclusive classes"

    def questions(self, columns: int) -> list[list[int]]:
        return [list(range(columns))]

    def choices(self, positives: Sequence[Any], negatives: Sequence[Any]) -> list[list[Any]]:
        return [list(positives)]

    def distributions(self, probability: np.ndarray) -> list[np.ndarray]:
        return [probability]

    def blank_probability(self, base_rates: np.ndarray) -> np.ndarray:
        return base_rates

    def graph_unsure(self, tf: Any, logits: Any, thresholds: np.ndarray, margin: float) -> Any:
        return tf.reduce_max(tf.nn.softmax(logits), 1) < float(expit(margin))

    def weights_at(self, targets: np.ndarray, rates: np.ndarray, weights: Weights) -> np.ndarray:
        by_row = side_weights(targets == 1, weights) @ rates
        return np.repeat(by_row[:, None], len(rates), 1)

    def choose_thresholds(
        self,
        targets: np.ndarray,
        probability: np.ndarray,
        weights: np.ndarray,
        goal: str | None,
        wanted: Any,
    ) -> np.ndarray:
        if wanted == "accuracy":
            return np.full(targets.shape[1], 1 / targets.shape[1])
        return self.best_thresholds(targets, probability, weights[:, 0])

    def link(self, logits: np.ndarray) -> np.ndarray:
        return softmax(logits, -1)

    def unlink(self, probability: np.ndarray) -> np.ndarray:
        return np.log(np.maximum(probability, 1e-12, dtype=np.float64))

    def graph_link(self, tf: Any, logits: Any) -> Any:
        return tf.nn.softmax(logits)

    def graph_unlink(self, tf: Any, probability: Any) -> Any:
        return tf.math.log(tf.maximum(probability, 1e-12))

    def graph_loss(self, tf: Any, targets: Any, logits: Any, weights: Any) -> Any:
        wanted = tf.where(tf.math.is_finite(targets), targets, 0)
        total = tf.reduce_sum(weights[:, None] * wanted * tf.nn.log_softmax(logits))
        return tf.math.divide_no_nan(-total, tf.reduce_sum(wanted))

    def row_losses(self, targets: np.ndarray, probability: np.ndarray) -> np.ndarray:
        return -np.nansum(targets * self.unlink(probability), 1)

    def decide(self, probability: np.ndarray, thresholds: Any) -> np.ndarray:
        """The class whose probability is the largest multiple of its threshold."""
        multiples = probability / np.maximum(thresholds, 1e-12)
        return np.eye(probability.shape[1], dtype=bool)[multiples.argmax(1)]

    def outcomes(self, targets: np.ndarray) -> list[np.ndarray]:
        return [targets == 1]

    def calibration(
        self, logits: np.ndarray, wanted: np.ndarray, weights: Weights = None
    ) -> tuple[np.ndarray, np.ndarray]:
        rows = _known(wanted)
        (slope,), offsets = fit_softmax(
            logits[rows, :, None], wanted[rows], weights_of(weights, rows)
        )
        return np.full(len(offsets), slope), offsets

    def averaging_gain(
        self, logits: np.ndarray, targets: np.ndarray, by_fold: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        rows = _known(targets)
        logits, by_fold = (z - z.mean(-1, keepdims=True) for z in (logits[rows], by_fold))
        means = np.linalg.pinv(targets[rows]) @ logits
        slope = sharpening(
            (logits - targets[rows] @ means).var(0).sum(), by_fold.var(0).mean(0).sum()
        )
        # The offsets keep each class's share as it was.
        sharper = slope * logits
        offsets = np.zeros(targets.shape[1])
        for _ in range(_SHARE_STEPS):
            offsets += np.log(self.link(logits).mean(0) / self.link(sharper + offsets).mean(0))
        return np.full(len(offsets), slope), offsets

    def best_thresholds(
        self, targets: np.ndarray, probability: np.ndarray, weights: Weights = None
    ) -> np.ndarray:
        """Those that give the best macro-F1 on the known ``targets``, among a few."""
        rows = _known(targets)
        targets, probability, weights = targets[rows], probability[rows], weights_of(weights, rows)
        rates = self.link(self.prior(targets, weights).astype(np.float64))
        tried = [rates**power / (rates**power).sum() for power in _POWERS]

        def macro_f1(thresholds: np.ndarray) -> float:
            table = _confusion(targets, self.decide(probability, thresholds), weights)
            return float(np.mean(2 * table.diagonal() / (table.sum(0) + table.sum(1) + 1e-12)))

        return tried[np.argmax([macro_f1(one) - _WORTHWHILE * i for i, one in enumerate(tried)])]

    @threadpool_limits.wrap(1)
    def fit_combiners(
        self, logits: np.ndarray, targets: np.ndarray, folds: np.ndarray, weights: Weights = None
    ) -> list[Combiner]:
        rows = _known(targets)
        logits, targets, weights = logits[rows], targets[rows], weights_of(weights, rows)
        slopes, _ = fit_softmax(logits, targets, weights)
        shares = slopes * _spread(logits)
        kept, slopes = shares >= _NEGLIGIBLE * shares.sum(), np.zeros_like(slopes)
        slopes[kept], biases = fit_softmax(logits[:, :, kept], targets, weights)
        thresholds = self.best_thresholds(targets, self.link(logits @ slopes + biases), weights)
        return [
            Combiner("softmax", slopes, float(b), float(t))
            for b, t in zip(biases, thresholds, strict=True)
        ]

    @threadpool_limits.wrap(1)
    def stacked_loss(
        self, logits: np.ndarray, targets: np.ndarray, weights: Weights = None
    ) -> float:
        rows = _known(targets)
        logits, targets, weights = logits[rows], targets[rows], weights_of(weights, rows)
        slopes, biases = fit_softmax(logits, targets, weights)
        losses = self.row_losses(targets, self.link(logits @ slopes + biases))
        return float(losses @ unit_weights(weights, len(rows)))

    def scores(
        self,
        targets: np.ndarray,
        probability: np.ndarray,
        decision: np.ndarray,
        names: Sequence[str],
        weights: Weights = None,
    ) -> Scores:
        """Means over the classes that the rows have. ``ece`` is that of the likeliest class."""
        found = metrics.scores(targets, probability, decision, names, weights)
        each, known = found.pop("labels"), np.isfinite(targets[:, 0])
        targets, probability, decision = targets[known], probability[known], decision[known]
        weights = weights_of(weights, known)
        if known.any():
            found |= metrics.summarise([one for one in each.values() if one["positives"]], np.mean)
            is_right = targets[np.arange(len(targets)), probability.argmax(1)] == 1
            found["accuracy"] = float(_confusion(targets, decision, weights).trace() / len(targets))
            found["ece"] = metrics.calibration_error(is_right, probability.max(1), weights)
        confusion = _confusion(targets, decision, None).round().astype(int).tolist()
        return found | {"macro_f1": found["f1"], "classes": each, "confusion": confusion}

    def estimates(
        self,
        targets: np.ndarray,
        probability: np.ndarray,
        decision: np.ndarray,
        weights: Weights = None,
    ) -> dict[str, Estimate]:
        found = super().estimates(targets, probability, decision, weights)
        counts = np.isfinite(targets[:, 0]) * unit_weights(weights, len(targets))
        is_right = ((targets == 1) & decision).any(1)
        return found and found | {"accuracy": share_estimate(is_right, counts)}


CLASSES = Classes()
