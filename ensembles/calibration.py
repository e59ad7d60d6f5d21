"""From raw scores to probabilities, and from probabilities to decisions."""

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

_RIDGE = 0.5
# With a smaller minority class, accuracy starts to reward never predicting it.
_BALANCED_SHARE = 0.4


def log_loss(logits: np.ndarray, truth: np.ndarray) -> float:
    """The summed cross-entropy."""
    softplus = np.maximum(logits, 0) + np.log1p(np.exp(-np.abs(logits)))
    return float(softplus.sum() - logits @ truth)


def fit_logistic(
    scores: np.ndarray, truth: np.ndarray, evenness: float = 0.0
) -> tuple[np.ndarray, float]:
    """Weights and bias of a logistic regression whose weights cannot be negative.

    A score that works only upside down reflects how the folds were cut, not skill. With one
    column this is Platt scaling. ``evenness`` pulls the weights towards one another.
    """
    centre, scale = scores.mean(0), scores.std(0) + 1e-3
    if evenness:
        # Scaled alike, a member that knows nothing stays quiet instead of being amplified.
        scale = np.full_like(scale, scale.max())
    design = np.column_stack([(scores - centre) / scale, np.ones(len(truth))])
    ridge = np.append(np.full(scores.shape[1], _RIDGE), 1e-3)

    def objective(weights: np.ndarray) -> tuple[float, np.ndarray]:
        logits = design @ weights
        uneven = np.append(weights[:-1] - weights[:-1].mean(), 0)
        loss = log_loss(logits, truth) + (ridge @ weights**2 + evenness * uneven @ uneven) / 2
        gradient = (expit(logits) - truth) @ design + ridge * weights + evenness * uneven
        return loss / len(truth), gradient / len(truth)

    bounds = [(0, None)] * scores.shape[1] + [(None, None)]
    found = minimize(objective, np.zeros(len(ridge)), jac=True, bounds=bounds, method="L-BFGS-B").x
    weights = found[:-1] / scale
    return weights, float(found[-1] - centre @ weights)


def choose_threshold(probability: np.ndarray, truth: np.ndarray) -> float:
    """One half on balanced data; otherwise the threshold with the best F1 for the rarer class."""
    share = truth.mean()
    if share > 1 - _BALANCED_SHARE:
        return 1 - choose_threshold(1 - probability, 1 - truth)
    if share >= _BALANCED_SHARE:
        return 0.5
    hits = np.cumsum(truth[np.argsort(-probability, kind="stable")])
    best_f1 = (2 * hits / (np.arange(1, len(truth) + 1) + truth.sum())).max()
    # For calibrated probabilities the best threshold is half the best F1, which is far steadier
    # than the point where the best F1 happened to fall.
    return float(best_f1 / 2)
