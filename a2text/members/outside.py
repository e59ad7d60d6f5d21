"""Models from outside the package: rivals, which stay out of the stack, and plain objects."""

from typing import Any

import numpy as np
from scipy.special import logit
from sklearn.base import clone
from sklearn.pipeline import Pipeline

from a2text.members.base import Member
from a2text.members.fold import Fold, State
from a2text.text.fields import Fields


class Rival(Member):
    """A model with no TensorFlow graph. It is scored on the folds, but never stacked or served."""

    is_stacked = False

    def fit_and_score(self, fold: Fold, held_out: Fields) -> np.ndarray:
        """Learn from ``fold``, and give logits ``[rows, labels]`` for the ``held_out`` rows."""
        raise NotImplementedError

    def fit_fold(self, fold: Fold, held_out: Fields) -> tuple[State, np.ndarray]:
        return {}, self.fit_and_score(fold, held_out)


class Baseline(Rival):
    """A scikit-learn classifier of strings. It gets them normalised, without label markers.

    Args:
        estimator: The classifier, which is cloned for each fold and label.
        revision: Change it whenever the classifier changes, and saved folds are used again.
    """

    reads = ("normalised",)

    def __init__(self, estimator: Any, revision: int | str | None = None) -> None:
        self.estimator, self.revision = estimator, revision

    def fit_and_score(self, fold: Fold, held_out: Fields) -> np.ndarray:
        texts, new = (
            np.array([t.decode() for t in f["normalised"]], object) for f in (fold.fields, held_out)
        )
        return classifier_logits(self.estimator, texts, fold, new)


class Unstacked(Rival):
    """A ``member`` that is only compared with the others."""

    def __init__(self, member: Member) -> None:
        self._member = member = as_member(member)
        self.reads, self.uses_word_vectors = member.reads, member.uses_word_vectors
        self.revision = member.revision

    def fit_and_score(self, fold: Fold, held_out: Fields) -> np.ndarray:
        return self._member.fit_fold(fold, held_out)[1]


def as_member(model: Any) -> Member:
    """``model``, which may be any object with the methods of a ``Member`` or of a ``Rival``."""
    if isinstance(model, Member):
        return model
    member = Rival() if hasattr(model, "fit_and_score") else Member()
    names = ("reads", "uses_word_vectors", "revision", "prepare", "fit", "scorer", "fit_and_score")
    vars(member).update({name: getattr(model, name) for name in names if hasattr(model, name)})
    return member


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
