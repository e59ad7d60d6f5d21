"""Each author's and forum's smoothed record of labels."""

import functools
from collections.abc import Sequence
from typing import Annotated

import numpy as np
import tensorflow as tf
from scipy.special import logit

from a2text.members.base import Member, Scorer
from a2text.members.fold import Fold, State
from a2text.text.context import NOBODY
from a2text.text.fields import Fields
from a2text.text.vocabulary import Vocabulary
from ensembles.calibration import fit_logistic, log_loss
from ensembles.folds import assign_folds
from ensembles.weights import Weights, unit_weights, weights_of

_INNER_FOLDS = 10
# Past this many rows, counts differ mostly by which inner fold was left out.
_VERY_ACTIVE = 10


class History(Member):
    """A logistic regression on the records. A stranger gets the base rate."""

    reads = ("author", "forum")
    smoothings: Annotated[tuple[float, ...], "rows at the base rate to try adding to a record"] = (
        0.5,
        2.0,
        8.0,
        32.0,
    )

    def fit(self, fold: Fold) -> State:
        inner = assign_folds(fold.targets, fold.groups, _INNER_FOLDS, fold.seed)
        state: State = {}
        owners = []
        for role in self.reads:
            keys, owner = np.unique(fold.fields[role], return_inverse=True)
            state[f"{role}_keys"] = keys
            owners.append(np.where(keys[owner] == NOBODY, len(keys), owner))
        sizes = [len(state[f"{role}_keys"]) for role in self.reads]
        fitted = [
            _fit_label(owners, sizes, target, inner, self.smoothings, fold.weights)
            for target in fold.targets.T
        ]
        for index, role in enumerate(self.reads):
            state[f"{role}_logits"] = np.stack([tables[index] for tables, _ in fitted], 1)
        return state | {"bias": np.array([bias for _, bias in fitted], np.float32)}

    def scorer(self, states: Sequence[State]) -> Scorer:
        bias = np.mean([state["bias"] for state in states], 0)
        tables = {}
        for role in self.reads:
            keys = functools.reduce(np.union1d, [state[f"{role}_keys"] for state in states])
            logits = np.zeros((len(keys) + 1, len(bias)), np.float32)
            for state in states:
                logits[np.searchsorted(keys, state[f"{role}_keys"])] += state[f"{role}_logits"]
            tables[role] = Vocabulary(keys), tf.Variable(logits / len(states), trainable=False)

        def score(fields: Fields) -> tf.Tensor:
            parts = [tf.gather(t, v.positions(fields[role])) for role, (v, t) in tables.items()]
            return tf.add_n(parts) + bias

        return score


def _records(
    owner: np.ndarray, size: int, truth: np.ndarray, smoothing: float, weights: Weights
) -> np.ndarray:
    """Each owner's log-odds over the base rate, and its activity with either sign.

    The last row is nobody's. Only activity may count both ways: where an author's other labels
    predict the opposite one, that shows how a corpus was balanced, and using it would be a leak.
    """
    counts = unit_weights(weights, len(truth))
    rows, positives = (np.bincount(owner, values, size + 1) for values in (counts, counts * truth))
    base = (counts @ truth + 1) / (len(truth) + 2)
    rows[size] = positives[size] = 0
    leaning = logit((positives + smoothing * base) / (rows + smoothing)) - logit(base)
    activity = np.log1p(np.minimum(rows, _VERY_ACTIVE))
    return np.column_stack([leaning, activity, -activity])


def records_of_others(
    owner: np.ndarray,
    size: int,
    truth: np.ndarray,
    inner: np.ndarray,
    smoothing: float,
    weights: Weights = None,
) -> np.ndarray:
    """Each row's record, made from the other inner folds, so that it never holds its own label."""
    features = np.zeros((len(owner), 3))
    for held in (inner == part for part in np.unique(inner)):
        records = _records(owner[~held], size, truth[~held], smoothing, weights_of(weights, ~held))
        features[held] = records[owner[held]]
    return features


def _fit_label(
    owners: list[np.ndarray],
    sizes: list[int],
    target: np.ndarray,
    inner: np.ndarray,
    smoothings: Sequence[float],
    row_weights: Weights,
) -> tuple[list[np.ndarray], float]:
    known = np.isfinite(target)
    truth, counts = target[known].astype(np.float64), weights_of(row_weights, known)

    def loss(features: np.ndarray) -> float:
        weights, bias = fit_logistic(features, truth, counts)
        return log_loss(features @ weights + bias, truth, counts)

    features, records = [], []
    for owner, size in zip(owners, sizes, strict=True):
        tried = {
            s: records_of_others(owner[known], size, truth, inner[known], s, counts)
            for s in smoothings
        }
        best = min(tried, key=lambda smoothing: loss(tried[smoothing]))
        # With one owner for all rows, a record varies only with how the inner folds were cut.
        varied = len(np.unique(owner[known])) > 1
        features.append(tried[best] * varied)
        records.append(_records(owner[known], size, truth, best, counts)[:-1] * varied)
    weights, bias = fit_logistic(np.hstack(features), truth, counts)
    by_role = zip(records, np.split(weights, len(records)), strict=True)
    return [(record @ weight).astype(np.float32) for record, weight in by_role], bias
