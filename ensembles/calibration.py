"""From raw scores to probabilities, and from probabilities to decisions."""

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from ensembles.weights import Weights, unit_weights

_RIDGE = 0.5
# The share of the rarer class by which the number of flagged rows may be off.
_LEEWAY = 0.05
_MAX_GAIN = 1.3


def log_loss(logits: np.ndarray, truth: np.ndarray, row_weights: Weights = None) -> float:
    """The cross-entropy of ``logits`` for ``truth``, summed with any ``row_weights``."""
    # Searches call this in a loop, and scikit-learn's log_loss is some fifty times slower.
    softplus = np.maximum(logits, 0) + np.log1p(np.exp(-np.abs(logits)))
    if row_weights is None:
        return float(softplus.sum() - logits @ truth)
    return float((softplus - logits * truth) @ unit_weights(row_weights, len(truth)))


def fit_logistic(
    scores: np.ndarray, truth: np.ndarray, row_weights: Weights = None
) -> tuple[np.ndarray, float]:
    """Weights and bias of a logistic regression whose weights cannot be negative.

    A score that works only upside down reflects how the folds were cut, not skill. With one
    column of ``scores`` this is Platt scaling. ``truth`` may hold probabilities.
    """
    # scikit-learn's LogisticRegression takes neither bounds nor probabilities as targets.
    centre, scale = scores.mean(0), scores.std(0) + 1e-3
    design = np.column_stack([(scores - centre) / scale, np.ones(len(truth))])
    ridge = np.append(np.full(scores.shape[1], _RIDGE), 1e-3)
    counts = unit_weights(row_weights, len(truth))

    def objective(weights: np.ndarray) -> tuple[float, np.ndarray]:
        logits = design @ weights
        loss = log_loss(logits, truth, row_weights) + ridge @ weights**2 / 2
        gradient = (counts * (expit(logits) - truth)) @ design + ridge * weights
        return loss / len(truth), gradient / len(truth)

    bounds = [(0, None)] * scores.shape[1] + [(None, None)]
    found = minimize(objective, np.zeros(len(ridge)), jac=True, bounds=bounds, method="L-BFGS-B").x
    weights = found[:-1] / scale
    return weights, float(found[-1] - centre @ weights)


def calibrate_columns(
    scores: np.ndarray, truth: np.ndarray, row_weights: Weights = None
) -> tuple[np.ndarray, np.ndarray]:
    """Fit Platt scaling to each column of scores by itself.

    Args:
        scores: Raw scores, ``[rows, columns]``.
        truth: Each row's target, from 0 to 1.
        row_weights: Each row's weight, or None for equal weights.

    Returns:
        The slopes and the biases, each ``[columns]``.
    """
    fits = [fit_logistic(column[:, None], truth, row_weights) for column in scores.T]
    return np.array([slope[0] for slope, _ in fits]), np.array([bias for _, bias in fits])


def sharpening(within: float, noise: float) -> float:
    """How far logits may be scaled up, once ``noise`` leaves their variance ``within`` classes."""
    return float(within / max(within - noise, within / _MAX_GAIN)) if within else 1.0


def averaging_gain(logits: np.ndarray, truth: np.ndarray, noise: float) -> tuple[float, float]:
    """The slope and offset that calibrate a mean of models, whose own ``logits`` are calibrated.

    ``noise`` is the variance between those models on one row. Averaging leaves the classes of
    ``truth`` as far apart, and takes that much from the variance within each.
    """
    sides = [logits[truth == side] for side in (0, 1)]
    within = sum(len(side) * side.var() for side in sides) / len(logits)
    slope = sharpening(within, noise)
    return float(slope), float((1 - slope) * (sides[0].mean() + sides[1].mean()) / 2)


def choose_threshold(
    probability: np.ndarray, truth: np.ndarray, row_weights: Weights = None
) -> float:
    """The threshold nearest one half that flags about as many rows as ``truth`` has positives."""
    if np.ptp(probability) < 1e-6:
        # All rows tie, and a tie does not flag. The gap outlasts rounding in an export or a card.
        return float(np.clip(probability[0] + 1e-3, 0.5, 1))
    counts, order = unit_weights(row_weights, len(truth)), np.argsort(-probability, kind="stable")
    positives = round(counts @ truth)
    rarer = min(positives, len(truth) - positives)
    leeway = int(max(np.sqrt(rarer), _LEEWAY * rarer)) if rarer > 1 else 0
    ranked = np.concatenate([[1.0], probability[order], [0.0]])
    totals = np.concatenate([[0], counts[order].cumsum()])
    flagged = np.searchsorted(totals[1:], np.array([positives - leeway, positives + leeway]) + 1e-6)
    # Rows that tie are flagged together, so a cut among them moves to their nearer end.
    cuts = np.flatnonzero(np.diff(ranked))
    flagged = [n if n in cuts else cuts[np.abs(totals[cuts] - positives).argmin()] for n in flagged]
    # Halfway between the last row that is flagged and the first that is not.
    highest, lowest = (ranked[n : n + 2].mean() for n in flagged)
    return float(np.clip(0.5, lowest, highest))
