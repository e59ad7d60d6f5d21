"""Models that share the folds and the leaderboard, but stay out of the stack and the export."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import logit
from sklearn.base import clone
from sklearn.pipeline import Pipeline

from a2text.members.protocol import Fold, Member
from a2text.text.fields import Fields, score_rows


@dataclass(frozen=True)
class Baseline:
    """A scikit-learn classifier of strings. It gets them normalised, without label markers."""

    estimator: Any
    reads = ("normalised",)
    uses_word_vectors = False

    def fit_and_score(self, fold: Fold, held_out: Fields) -> np.ndarray:
        texts, new = (
            np.array([t.decode() for t in f["normalised"]], object) for f in (fold.fields, held_out)
        )
        return classifier_logits(self.estimator, texts, fold, new)


class Unstacked:
    """A member as a baseline."""

    def __init__(self, member: Member) -> None:
        self._member, self.reads, self.uses_word_vectors = (
            member,
            member.reads,
            member.uses_word_vectors,
        )

    def fit_and_score(self, fold: Fold, held_out: Fields) -> np.ndarray:
        return score_rows(self._member.scorer([self._member.fit(fold)]), held_out)


def classifier_logits(
    estimator: Any, features: np.ndarray, fold: Fold, new: np.ndarray
) -> np.ndarray:
    """Fit a copy of ``estimator`` to each label's known rows, and score ``new``."""
    unseeded = [
        k for k, v in estimator.get_params().items() if k.endswith("random_state") and v is None
    ]
    columns = []
    for target in fold.targets.T:
        known = np.isfinite(target)
        model = clone(estimator).set_params(**dict.fromkeys(unseeded, fold.seed))
        weighted = {} if fold.weights is None else {_weight_name(model): fold.weights[known]}
        model.fit(features[known], target[known].astype(int), **weighted)
        if hasattr(model, "decision_function"):
            columns.append(model.decision_function(new))
        else:
            columns.append(logit(model.predict_proba(new)[:, 1].clip(1e-4, 1 - 1e-4)))
    return np.column_stack(columns).astype(np.float32)


def _weight_name(estimator: Any) -> str:
    """The parameter of ``fit`` that takes the rows' weights to the classifier itself."""
    if isinstance(estimator, Pipeline):
        name, last = estimator.steps[-1]
        return f"{name}__{_weight_name(last)}"
    return "sample_weight"
