"""Word, character and part-of-speech n-grams under logistic regression."""

import functools
import warnings
from collections.abc import Sequence

import numpy as np
import tensorflow as tf
from scipy import sparse
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression

from a2text.features.tfidf import tfidf_matrix
from a2text.fields import Fields
from a2text.members.protocol import Fold, Scorer, State
from a2text.text.vocabulary import Vocabulary
from ensembles.calibration import fit_logistic, log_loss
from ensembles.folds import assign_folds

# From noisy labels to clean ones: the inverse strengths of regularisation that are tried.
_STRENGTHS = (0.2, 0.8, 2.5)
_MIN_CLASS_TO_TUNE = 30
_TUNING_PARTS = 4
# Inner parts are held out in turn until this many rows of the rarer class have been scored.
_ENOUGH_TO_TUNE = 1500
_MAX_ROWS_TO_TUNE = 30_000


class Tfidf:
    """Each family of n-grams has unit length on its own, and is then weighted."""

    families: tuple[tuple[str, float], ...] = (
        ("word_ngrams", 1.0),
        ("word_triples", 0.6),
        ("character_ngrams", 1.0),
        ("shape_ngrams", 0.5),
        ("tag_ngrams", 0.5),
        ("mixed_ngrams", 0.7),
    )
    uses_word_vectors = False

    @property
    def reads(self) -> tuple[str, ...]:
        return tuple(name for name, _ in self.families)

    def fit(self, fold: Fold) -> State:
        state: State = {}
        matrix, keys, idfs = tfidf_matrix(
            [(fold.fields[name], weight) for name, weight in self.families]
        )
        inner = assign_folds(fold.targets, fold.groups, _TUNING_PARTS, fold.seed)
        fitted = [_fit_label(matrix, target, inner, fold.seed) for target in fold.targets.T]
        state["bias"] = np.array([bias for _, bias in fitted], np.float32)
        coefficients = np.stack([weights for weights, _ in fitted], 1)
        by_family = np.split(coefficients, np.cumsum([len(idf) for idf in idfs]))
        for index, (name, weight) in enumerate(self.families):
            state[f"{name}_keys"], state[f"{name}_idf"] = keys[index], idfs[index]
            state[f"{name}_weights"] = (weight * by_family[index]).astype(np.float32)
        return state

    def scorer(self, states: Sequence[State]) -> Scorer:
        families = {name: _FamilyScorer(name, states) for name in self.reads}
        bias = np.mean([state["bias"] for state in states], 0)

        def score(fields: Fields) -> tf.Tensor:
            return sum(family(*fields[name]) for name, family in families.items()) + bias

        return score


def _fit_label(
    matrix: sparse.csr_array, target: np.ndarray, inner: np.ndarray, seed: int
) -> tuple[np.ndarray, float]:
    """Tuned and calibrated on inner folds, so that folds agree in scale whatever each chose."""
    known = np.isfinite(target)
    scored, scores = np.zeros(0, np.int64), np.zeros((0, len(_STRENGTHS)))
    for part in range(_TUNING_PARTS):
        rest, held = (np.flatnonzero(known & side) for side in (inner != part, inner == part))
        if _rarer(target[rest]) < _MIN_CLASS_TO_TUNE or _rarer(target[scored]) >= _ENOUGH_TO_TUNE:
            continue
        sample = np.random.default_rng(seed).permutation(rest)[:_MAX_ROWS_TO_TUNE]
        fits = _regressions(matrix, target, sample, _STRENGTHS, seed)
        found = matrix[held] @ np.column_stack([w for w, _ in fits]) + [b for _, b in fits]
        scored, scores = np.concatenate([scored, held]), np.vstack([scores, found])
        if len(scored) > _MAX_ROWS_TO_TUNE / _TUNING_PARTS:
            break
    strength, slope, shift = _STRENGTHS[1], 1.0, 0.0
    if _rarer(target[scored]) >= _MIN_CLASS_TO_TUNE:
        truth = target[scored].astype(np.float64)
        scalings = [fit_logistic(column[:, None], truth) for column in scores.T]
        losses = [log_loss(z * a + b, truth) for z, (a, b) in zip(scores.T, scalings, strict=True)]
        best = int(np.argmin(losses))
        strength, slope, shift = _STRENGTHS[best], float(scalings[best][0][0]), scalings[best][1]
    weights, bias = _regressions(matrix, target, np.flatnonzero(known), (strength,), seed)[0]
    return slope * weights, slope * bias + shift


def _rarer(truth: np.ndarray) -> int:
    return int(min((truth == 1).sum(), (truth == 0).sum()))


def _regressions(
    matrix: sparse.csr_array,
    target: np.ndarray,
    rows: np.ndarray,
    strengths: Sequence[float],
    seed: int,
) -> list[tuple[np.ndarray, float]]:
    """Weights and bias at each strength. N-grams that lean to one class are penalised less."""
    features, truth = matrix[rows], target[rows]
    present = sparse.csr_array(
        (np.ones_like(features.data), features.indices, features.indptr), features.shape
    )
    rates = [present.T @ side + 4 * side.mean() for side in (truth, 1 - truth)]
    del present
    leaning = np.abs(np.log(rates[0] / rates[0].sum()) - np.log(rates[1] / rates[1].sum()))
    scale = (leaning + 0.3) ** 0.75
    scale = (scale / scale.mean()).astype(np.float32)
    features.data *= scale[features.indices]
    fitted = []
    for strength in strengths:
        model = LogisticRegression(
            C=strength, solver="liblinear", dual=True, tol=0.1, random_state=seed
        )
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", ConvergenceWarning)
            model.fit(features, truth)
        fitted.append(((model.coef_[0] * scale).astype(np.float32), float(model.intercept_[0])))
    return fitted


class _FamilyScorer:
    """All folds' models of one family in one table, so that an n-gram is looked up once."""

    def __init__(self, name: str, states: Sequence[State]) -> None:
        keys = functools.reduce(np.union1d, [state[f"{name}_keys"] for state in states])
        self._folds, self._labels = len(states), len(states[0]["bias"])
        squares = np.zeros((len(keys) + 1, self._folds), np.float32)
        products = np.zeros((len(keys) + 1, self._folds, self._labels), np.float32)
        for fold, state in enumerate(states):
            rows, idf = np.searchsorted(keys, state[f"{name}_keys"]), state[f"{name}_idf"]
            squares[rows, fold] = idf**2
            products[rows, fold] = idf[:, None] * state[f"{name}_weights"]
        self._vocabulary = Vocabulary(keys)
        self._squares = tf.Variable(squares, trainable=False)
        self._products = tf.Variable(products.reshape(len(products), -1), trainable=False)

    def __call__(self, ngrams: tf.RaggedTensor, counts: tf.RaggedTensor) -> tf.Tensor:
        distinct, which = tf.unique(ngrams.values)
        places = tf.gather(self._vocabulary.positions(distinct), which)
        frequency = 1 + tf.math.log(tf.cast(counts.values, tf.float32))[:, None]
        row, rows = ngrams.value_rowids(), ngrams.nrows()
        squares = tf.gather(self._squares, places) * frequency**2
        products = tf.gather(self._products, places) * frequency
        norms = tf.sqrt(tf.math.unsorted_segment_sum(squares, row, rows))
        sums = tf.math.unsorted_segment_sum(products, row, rows)
        by_fold = tf.reshape(sums, [-1, self._folds, self._labels])
        return tf.reduce_mean(tf.math.divide_no_nan(by_fold, norms[:, :, None]), 1)
