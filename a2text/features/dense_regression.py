"""Logistic regression on dense vectors, with its penalty tuned on inner folds."""

import warnings
from collections.abc import Sequence

import numpy as np
from scipy.special import logit
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression

from ensembles.calibration import log_loss
from ensembles.weights import Weights, weights_of

TUNING_PARTS = 4
# The best penalty hardly depends on the number of rows, so a sample can choose it.
_MAX_ROWS_TO_TUNE, _MAX_ROWS_TO_FIT = 6000, 200_000
_ENOUGH_TO_TUNE = 1200


def fit_dense(
    vectors: np.ndarray,
    target: np.ndarray,
    inner: np.ndarray,
    strengths: Sequence[float],
    weights: Weights = None,
) -> tuple[np.ndarray, float]:
    """Weights and bias for standardised ``vectors``, from the rows whose ``target`` is known.

    ``inner`` is each row's inner fold. Each of ``strengths``, weakest first, is a value of C times
    the number of columns.
    """
    rows = np.random.default_rng(0).permutation(np.flatnonzero(np.isfinite(target)))
    if len(np.unique(target[rows])) < 2:
        base_rate = (target[rows].sum() + 1) / (len(rows) + 2)
        return np.zeros(vectors.shape[1], np.float32), float(logit(base_rate))
    sample = np.concatenate(
        [rows[target[rows] == side][: _MAX_ROWS_TO_TUNE // 2] for side in (0, 1)]
    )
    # LogisticRegressionCV would fit every inner fold, even once enough rows have been scored.
    losses, scored = np.zeros(len(strengths)), 0
    for part in range(TUNING_PARTS):
        rest, held = sample[inner[sample] != part], sample[inner[sample] == part]
        if len(np.unique(target[rest])) == 2 and scored < _ENOUGH_TO_TUNE:
            fits = _path(vectors[rest], target[rest], strengths, weights_of(weights, rest))
            losses += [
                log_loss(vectors[held] @ w + b, target[held], weights_of(weights, held))
                for w, b in fits
            ]
            scored += len(held)
    rows = np.sort(rows[:_MAX_ROWS_TO_FIT])
    best = strengths[int(np.argmin(losses))]
    return _path(vectors[rows], target[rows], [best], weights_of(weights, rows))[0]


def _path(
    vectors: np.ndarray, truth: np.ndarray, strengths: Sequence[float], weights: Weights
) -> list[tuple[np.ndarray, float]]:
    model, fits = LogisticRegression(warm_start=True, tol=1e-3, max_iter=150), []
    vectors = vectors.astype(np.float32, copy=False)
    for strength in strengths:
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            model.set_params(C=strength / vectors.shape[1]).fit(vectors, truth, weights)
        fits.append((model.coef_[0].astype(np.float32), float(model.intercept_[0])))
    return fits
