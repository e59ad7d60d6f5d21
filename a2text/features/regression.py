"""Logistic regression on a TF-IDF matrix, with its strength tuned on inner folds."""

import warnings
from collections.abc import Sequence

import numpy as np
from scipy import sparse
from scipy.special import logit
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression, SGDClassifier

from a2text.features.packed import Matrix
from ensembles.calibration import fit_logistic, log_loss
from ensembles.weights import Weights, weights_of

# From noisy labels to clean ones: the inverse strengths of regularisation that are tried.
STRENGTHS = (0.2, 0.8, 2.5)
_MIN_CLASS_TO_TUNE = 30
TUNING_PARTS = 4
# Inner parts are held out in turn until this many rows of the rarer class have been scored.
_ENOUGH_TO_TUNE = 1500
_MAX_VALUES_TO_TUNE, _MAX_ROWS_TO_SCORE = 15_000_000, 10_000
# The exact solver holds three times the matrix. Past this many values, rows are streamed.
_MOST_FOR_EXACT, _CHUNK_VALUES, _EPOCHS = 40_000_000, 4_000_000, 4
_STEP, _MAX_STEP = 1.0, 0.6


def fit_label(
    matrix: Matrix,
    target: np.ndarray,
    inner: np.ndarray,
    seed: int,
    strengths: Sequence[float] = STRENGTHS,
    row_weights: Weights = None,
) -> tuple[np.ndarray, float]:
    """Tuned and calibrated on inner folds, so that folds agree in scale whatever each chose."""
    known = np.isfinite(target)
    scored, scores = np.zeros(0, np.int64), np.zeros((0, len(strengths)))
    for part in range(TUNING_PARTS):
        rest, held = (np.flatnonzero(known & side) for side in (inner != part, inner == part))
        sample = np.random.default_rng(seed).permutation(rest)
        sample = sample[np.cumsum(np.diff(matrix.indptr)[sample]) <= _MAX_VALUES_TO_TUNE]
        if _rarer(target[sample]) < _MIN_CLASS_TO_TUNE:
            continue
        held = held[:: 1 + len(held) // (2 * _MAX_ROWS_TO_SCORE)]
        fits = _regressions(matrix, target, sample, strengths, seed, row_weights)
        found = matrix[held] @ np.column_stack([w for w, _ in fits]) + [b for _, b in fits]
        scored, scores = np.concatenate([scored, held]), np.vstack([scores, found])
        if len(scored) > _MAX_ROWS_TO_SCORE / 2 or _rarer(target[scored]) >= _ENOUGH_TO_TUNE:
            break
    strength, slope, shift = strengths[len(strengths) // 2], 1.0, 0.0
    if _rarer(target[scored]) >= _MIN_CLASS_TO_TUNE:
        truth, counts = target[scored].astype(np.float64), weights_of(row_weights, scored)
        scalings = [fit_logistic(column[:, None], truth, counts) for column in scores.T]
        losses = [
            log_loss(z * a + b, truth, counts) for z, (a, b) in zip(scores.T, scalings, strict=True)
        ]
        best = int(np.argmin(losses))
        strength, slope, shift = strengths[best], float(scalings[best][0][0]), scalings[best][1]
    weights, bias = _regressions(
        matrix, target, np.flatnonzero(known), (strength,), seed, row_weights
    )[0]
    return slope * weights, slope * bias + shift


def _rarer(truth: np.ndarray) -> int:
    return int(min((truth == 1).sum(), (truth == 0).sum()))


def _regressions(
    matrix: Matrix,
    target: np.ndarray,
    rows: np.ndarray,
    strengths: Sequence[float],
    seed: int,
    row_weights: Weights,
) -> list[tuple[np.ndarray, float]]:
    """Weights and bias at each strength. N-grams that lean to one class are penalised less."""
    size, random = np.diff(matrix.indptr)[rows].sum(), np.random.default_rng(seed)
    pieces = 1 + size // _CHUNK_VALUES
    scale = leaning_scale(matrix, target, rows, row_weights)

    def scaled(some: np.ndarray) -> sparse.csr_array:
        features = matrix[some]
        features.data *= scale[features.indices]
        return features

    if size <= _MOST_FOR_EXACT:
        features = scaled(rows)
        # Left to scikit-learn, this conversion would also sort every row.
        features.data = features.data.astype(np.float64)
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            models = [
                LogisticRegression(
                    C=c, solver="liblinear", dual=True, tol=0.1, random_state=seed
                ).fit(features, target[rows], weights_of(row_weights, rows))
                for c in strengths
            ]
    else:
        models = [
            SGDClassifier(
                "log_loss", alpha=1 / (c * len(rows)), learning_rate="constant", shuffle=False
            )
            for c in strengths
        ]
        for model in models:
            # On sparse rows the intercept hardly moves, so it has to start at the base rate.
            model.set_params(eta0=1e-9).partial_fit(
                matrix[rows[:1]], target[rows[:1]], classes=[0, 1]
            )
            model.intercept_[:] = logit(
                np.average(target[rows], weights=weights_of(row_weights, rows))
            )
        steps = np.linspace(1, 0, _EPOCHS * pieces, endpoint=False)
        chunks = (
            c for _ in range(_EPOCHS) for c in np.array_split(random.permutation(rows), pieces)
        )
        for step, chunk in zip(steps, chunks, strict=True):
            features = scaled(chunk)
            for model, strength in zip(models, strengths, strict=True):
                model.set_params(eta0=step * min(_STEP * strength, _MAX_STEP))
                model.partial_fit(
                    features, target[chunk], sample_weight=weights_of(row_weights, chunk)
                )
    return [((m.coef_[0] * scale).astype(np.float32), float(m.intercept_[0])) for m in models]


def leaning_scale(
    matrix: Matrix,
    target: np.ndarray,
    rows: np.ndarray,
    row_weights: Weights = None,
) -> np.ndarray:
    """More for each column of ``matrix`` that leans to one class of ``target``, in ``rows``."""
    truth, size = target[rows], np.diff(matrix.indptr)[rows].sum()
    counts, share = np.zeros((2, matrix.shape[1])), (truth.sum() + 1) / (len(truth) + 2)
    for chunk in np.array_split(rows, 1 + size // _CHUNK_VALUES):
        for count, side in zip(counts, (1, 0), strict=True):
            some = matrix[picked := chunk[target[chunk] == side]]
            each = None if row_weights is None else row_weights[picked].repeat(np.diff(some.indptr))
            count += np.bincount(some.indices, each, len(count))
    rates = counts + 4 * np.array([[share], [1 - share]])
    logs = np.log(rates / rates.sum(1, keepdims=True))
    scale = (np.abs(logs[0] - logs[1]) + 0.3) ** 0.75
    return (scale / scale.mean()).astype(np.float32)
