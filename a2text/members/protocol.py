"""What a member is given, and what it must give back."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Protocol, runtime_checkable

import numpy as np
import tensorflow as tf

from a2text.networks.fitting import Labelled
from a2text.text.fields import Fields, take
from ensembles.folds import assign_folds
from ensembles.tasks import LABELS, Task
from ensembles.weights import Weights, unit_weights, weights_of

# All that a member learned on one fold. Plain arrays, so that it is saved without pickling.
State = dict[str, np.ndarray]
Scorer = Callable[[Fields], tf.Tensor]
# It also gives fields that another member would otherwise work out for itself.
SharingScorer = Callable[[Fields], tuple[tf.Tensor, Fields]]

_VALIDATION_PARTS = 12
_MAX_VALIDATION_ROWS = 5000


@dataclass(frozen=True)
class Fold:
    """The training rows of one fold. The held-out rows are not here, so nothing can see them.

    Args:
        fields: The fields that the member reads, with one row for each text.
        targets: ``[rows, labels]`` of 1, 0, or NaN where a label is unknown.
        groups: A number shared by rows that must stay on one side of any inner split.
        seed: For all of the member's randomness.
        word_vectors: Sorted word hashes as ``keys``, and their ``vectors``, if it uses them.
        prepared: What its ``prepare`` returned, if it has one.
        weights: How much each row counts, with a mean of 1, or None if all count alike.
        task: The kind of task, which has the loss.
        dev: The rows of the dev split, if there is one. They may only decide when to stop.
    """

    fields: Fields
    targets: np.ndarray
    groups: np.ndarray
    seed: int
    word_vectors: State = field(default_factory=dict)
    prepared: State = field(default_factory=dict)
    weights: Weights = None
    task: Task = LABELS
    dev: "Fold | None" = None

    def prior(self) -> np.ndarray:
        """The logit of each label's base rate."""
        return self.task.prior(self.targets, self.weights)

    def labelled(self) -> Labelled:
        """What a network's loss needs of these rows."""
        return Labelled(self.targets, unit_weights(self.weights, len(self.targets)), self.task)

    def take(self, rows: np.ndarray) -> "Fold":
        """The same fold, with only the ``rows`` that a mask picks."""
        return replace(
            self,
            fields=take(self.fields, rows),
            targets=self.targets[rows],
            groups=self.groups[rows],
            weights=weights_of(self.weights, rows),
        )

    def split(self) -> tuple[np.ndarray, np.ndarray]:
        """Rows to learn from and rows to validate on, with copies kept on one side."""
        parts = max(_VALIDATION_PARTS, len(self.targets) // _MAX_VALIDATION_ROWS)
        part = assign_folds(self.targets, self.groups, parts, self.seed)
        # The largest groups and the rarest classes fill the first parts, and stay in training.
        held = part == part.max()
        if held.all():
            return np.flatnonzero(held), np.flatnonzero(held)
        return np.flatnonzero(~held), np.flatnonzero(held)


class Served(Protocol):
    @property
    def reads(self) -> tuple[str, ...]:
        """The fields that it needs, as named by ``RowAnalysis``."""

    def scorer(self, states: Sequence[State]) -> Scorer:
        """TensorFlow ops from fields to logits ``[rows, labels]``, averaged over the states."""


class Member(Served, Protocol):
    """A model that is trained on each fold, stacked and exported."""

    @property
    def uses_word_vectors(self) -> bool:
        """Whether its folds should come with trained word vectors."""

    def fit(self, fold: Fold) -> State:
        """All that it learns from ``fold``, as named arrays."""


@runtime_checkable
class Prepares(Protocol):
    """A member with work that needs no row of the corpus, and so is done once for all folds."""

    def prepare(self, seed: int) -> State:
        """What every fold gets as ``prepared``."""


@runtime_checkable
class Caches(Protocol):
    """A member whose frozen layers can be run once for all folds."""

    @property
    def caches(self) -> str:
        """The name of the field that it needs from ``cache``."""

    def worth_caching(self, fields: Fields) -> bool: ...

    def cache(self, fields: Fields) -> dict[str, Any]:
        """More fields for these rows, which ``fit`` will find beside those that it reads."""


@runtime_checkable
class Rival(Protocol):
    """A model with no TensorFlow graph. It is scored on the folds, but never stacked or served."""

    @property
    def reads(self) -> tuple[str, ...]: ...

    @property
    def uses_word_vectors(self) -> bool: ...

    def fit_and_score(self, fold: Fold, held_out: Fields) -> np.ndarray:
        """Logits ``[rows, labels]`` for the held-out rows."""
