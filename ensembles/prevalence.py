"""The share of each class among unlabelled rows, whose base rates may not be the model's."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, softmax
from scipy.stats import norm
from threadpoolctl import threadpool_limits

# How far a model's calibration may be off, as the deviation of its logits' slope and offset. Each
# has a part that more rows would mend, and a part for the step from single folds to their mean.
_SLOPE_ERROR, _OFFSET_ERROR = (2.5, 0.04), (4.0, 0.05)
# The log-odds at which two distributions of scores are compared. The step from single folds to
# their mean may move scores by the first allowance, and shares by the second.
_CUTS, _USUAL_SHIFT, _USUAL_GAP = np.linspace(-3, 3, 25), 0.5, 0.05
# Kolmogorov's bound on what chance adds once in a hundred times.
_CHANCE = 1.63


@dataclass(frozen=True)
class Shares:
    """Each class's estimated ``share``, with a 95% interval from ``low`` to ``high``."""

    share: np.ndarray
    low: np.ndarray
    high: np.ndarray


@threadpool_limits.wrap(1)
def estimate_shares(probability: np.ndarray, base_rates: np.ndarray, fitted_rows: float) -> Shares:
    """The likeliest shares, given each row's ``probability`` for each of some exclusive classes.

    The model assumes these ``base_rates``, and was calibrated on so many ``fitted_rows``. Each
    class's texts are taken to be like that class's in training.
    """
    evidence = np.log(np.maximum(probability, 1e-9, dtype=np.float64) / base_rates)
    share, classes = _likeliest(evidence, base_rates), len(base_rates)

    ratios = softmax(evidence, 1)
    slopes = (ratios[:, :-1] - ratios[:, -1:]) / (ratios @ share)[:, None]
    # At a share of 0, the rows bound it from one side only, and far more loosely than this shows.
    free = np.linalg.inv(slopes.T @ slopes + np.eye(classes - 1))
    variance = np.append(free.diagonal(), free.sum()) + len(ratios) ** -2.0

    slope, offset = (
        np.hypot(a / np.sqrt(fitted_rows), b) for a, b in (_SLOPE_ERROR, _OFFSET_ERROR)
    )
    # With two classes, one offset is the other's opposite.
    shifts = offset * np.eye(classes)[: classes if classes > 2 else 1]
    others = np.array(
        [
            [_likeliest(evidence * (1 + sign * slope), share) for sign in (1, -1)],
            *([_likeliest(evidence + sign * shift, share) for sign in (1, -1)] for shift in shifts),
        ]
    )
    margin = norm.ppf(0.975) * np.sqrt(variance + (np.abs(others - share).max(1) ** 2).sum(0))
    return Shares(share, np.maximum(share - margin, 0), np.minimum(share + margin, 1))


def is_mixture(
    probability: np.ndarray,
    share: np.ndarray,
    known: np.ndarray,
    classes: np.ndarray,
    base_rates: np.ndarray,
) -> bool:
    """Whether rows with this ``probability`` look like the model's classes, mixed at a ``share``.

    ``known`` are its probabilities for held-out rows, whose ``classes`` are one-hot. It assumes
    these ``base_rates``.
    """

    def below(rows: np.ndarray, shift: float = 0) -> np.ndarray:
        ratios = rows / base_rates
        return (ratios / ratios.sum(1, keepdims=True))[:, :, None] < expit(_CUTS + shift)

    weights, found = classes @ (share / np.maximum(classes.sum(0), 1)), below(probability).mean(0)
    least, most = (np.tensordot(weights, below(known, s), 1) for s in (-_USUAL_SHIFT, _USUAL_SHIFT))
    gap = np.maximum(least - found, found - most).max()
    return gap <= _USUAL_GAP + _CHANCE * np.sqrt(1 / len(probability) + weights @ weights)


def _likeliest(evidence: np.ndarray, start: np.ndarray) -> np.ndarray:
    """The mixture of classes with the highest likelihood. Its weights come to add up to 1."""
    ratios = softmax(evidence, 1)

    def objective(shares: np.ndarray) -> tuple[float, np.ndarray]:
        mixed = ratios @ shares
        return shares.sum() - np.log(mixed).mean(), 1 - (1 / mixed) @ ratios / len(ratios)

    bounds, options = [(1e-9, None)] * len(start), {"ftol": 1e-13, "gtol": 1e-8}
    found = minimize(
        objective, start + 1e-3, jac=True, bounds=bounds, method="L-BFGS-B", options=options
    ).x
    return found / found.sum()
