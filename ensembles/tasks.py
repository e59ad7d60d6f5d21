"""The kind of task: one object that owns the loss, the link, the decision and the metrics."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.special import expit, logit
from threadpoolctl import threadpool_limits

from ensembles import combining, metrics, significance
from ensembles.calibration import averaging_gain, choose_threshold, fit_logistic
from ensembles.combining import Combiner
from ensembles.metrics import Scores
from ensembles.operating_points import Curve, PrecisionMissed
from ensembles.significance import Estimate
from ensembles.weights import Weights, unit_weights, weights_of


class Task(ABC):
    """Targets, logits and probabilities are ``[rows, columns]``: a column a label, or a class.

    A question is what a row gets one answer to: each label is one, and all classes together are
    one. Members' logits have a third axis. The methods that build a graph are handed TensorFlow as
    ``tf``, which this package does not import.
    """

    name: str
    # Whether each row has exactly one of the columns.
    exclusive: bool
    # The metric that models are ranked and tested by.
    main_metric: str
    # What a threshold can be chosen for, and the decision in words.
    goals: tuple[str, ...]
    rule: str

    @abstractmethod
    def describe(self, columns: int) -> str:
        """The task in words, when it has so many ``columns``."""

    @abstractmethod
    def questions(self, columns: int) -> list[list[int]]:
        """For each question, which of so many ``columns`` answer it."""

    @abstractmethod
    def choices(self, positives: Sequence[Any], negatives: Sequence[Any]) -> list[list[Any]]:
        """Each question's answers, from each column's ``positives`` and ``negatives`` value."""

    @abstractmethod
    def distributions(self, probability: np.ndarray) -> list[np.ndarray]:
        """For each question, every row's ``probability`` of each of its ``choices``."""

    @abstractmethod
    def blank_probability(self, base_rates: np.ndarray) -> np.ndarray:
        """Each column's probability for a row with no text, given their ``base_rates``."""

    @abstractmethod
    def graph_unsure(self, tf: Any, logits: Any, thresholds: np.ndarray, margin: float) -> Any:
        """Which rows' ``logits`` are within ``margin`` of another decision at ``thresholds``."""

    @abstractmethod
    def weights_at(self, targets: np.ndarray, rates: np.ndarray, weights: Weights) -> np.ndarray:
        """Rows' ``weights``, by column, changed so that ``targets`` have these base ``rates``."""

    @abstractmethod
    def choose_thresholds(
        self,
        targets: np.ndarray,
        probability: np.ndarray,
        weights: np.ndarray,
        goal: str | None,
        wanted: Any,
    ) -> np.ndarray:
        """The thresholds at which ``probability`` meets a goal on ``targets``, one for each column.

        ``weights`` are as ``weights_at`` gives them. ``goal`` is "precision" or "recall", with the
        ``wanted`` value for each column; "optimise", with a metric; or None for training's rule.

        Raises:
            PrecisionMissed: If no threshold has the wanted precision.
        """

    @abstractmethod
    def link(self, logits: np.ndarray) -> np.ndarray:
        """The probabilities for ``logits``."""

    @abstractmethod
    def unlink(self, probability: np.ndarray) -> np.ndarray:
        """Logits that give this ``probability``."""

    @abstractmethod
    def graph_link(self, tf: Any, logits: Any) -> Any:
        """``link``, in the ops of ``tf``."""

    @abstractmethod
    def graph_unlink(self, tf: Any, probability: Any) -> Any:
        """``unlink``, in the ops of ``tf``."""

    @abstractmethod
    def graph_loss(self, tf: Any, targets: Any, logits: Any, weights: Any) -> Any:
        """The mean loss of ``logits`` over the known ``targets``, with each row's ``weights``."""

    @abstractmethod
    def row_losses(self, targets: np.ndarray, probability: np.ndarray) -> np.ndarray:
        """Each row's loss for its known ``targets``."""

    @abstractmethod
    def decide(self, probability: np.ndarray, thresholds: Any) -> np.ndarray:
        """Which columns each row is given, from its ``probability`` and their ``thresholds``."""

    @abstractmethod
    def outcomes(self, targets: np.ndarray) -> list[np.ndarray]:
        """For each question that ``targets`` answer, a one-hot matrix. An unknown row is zeros."""

    @abstractmethod
    def calibration(
        self, logits: np.ndarray, wanted: np.ndarray, weights: Weights = None
    ) -> tuple[np.ndarray, np.ndarray]:
        """The slope and offset for each column that bring ``logits`` nearest to ``wanted``."""

    @abstractmethod
    def averaging_gain(
        self, logits: np.ndarray, targets: np.ndarray, by_fold: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """The slope and offset for each column that calibrate the mean of several folds' models.

        ``logits`` are one fold's for each row of ``targets``, and are calibrated. ``by_fold`` has
        every fold's for some other rows, which shows the noise that averaging takes out.
        """

    @abstractmethod
    def fit_combiners(
        self, logits: np.ndarray, targets: np.ndarray, folds: np.ndarray, weights: Weights = None
    ) -> list[Combiner]:
        """A combiner for each column, from members' ``logits`` for the rows of ``folds``."""

    @abstractmethod
    def stacked_loss(
        self, logits: np.ndarray, targets: np.ndarray, weights: Weights = None
    ) -> float:
        """The summed loss of the best stack of members' ``logits``."""

    @abstractmethod
    def scores(
        self,
        targets: np.ndarray,
        probability: np.ndarray,
        decision: np.ndarray,
        names: Sequence[str],
        weights: Weights = None,
    ) -> Scores:
        """The metrics on the known ``targets``, whose columns have these ``names``."""

    def estimates(
        self,
        targets: np.ndarray,
        probability: np.ndarray,
        decision: np.ndarray,
        weights: Weights = None,
    ) -> dict[str, Estimate]:
        """The same metrics, with what their intervals and tests need."""
        return significance.label_estimates(targets, probability, decision, weights)

    def prior(self, targets: np.ndarray, weights: Weights = None) -> np.ndarray:
        """The logits of the base rates of ``targets``."""
        counts = unit_weights(weights, len(targets))
        positives, known = counts @ np.nan_to_num(targets), counts @ np.isfinite(targets)
        return self.unlink((positives + 1) / (known + 2)).astype(np.float32)

    def combine(self, combiners: Sequence[Combiner], logits: np.ndarray) -> np.ndarray:
        """The probabilities that ``combiners`` make of members' ``logits``."""
        columns = [logits[:, i] @ one.weights + one.bias for i, one in enumerate(combiners)]
        return self.link(np.column_stack(columns))

    def cross_fitted_predictions(
        self, logits: np.ndarray, targets: np.ndarray, folds: np.ndarray, weights: Weights = None
    ) -> tuple[np.ndarray, np.ndarray]:
        """Probabilities and decisions for each fold, from combiners fitted on the other folds."""
        probability, decision = np.empty(targets.shape), np.empty(targets.shape, bool)
        for fold in np.unique(folds):
            held, rest = folds == fold, folds != fold
            combiners = self.fit_combiners(
                logits[rest], targets[rest], folds[rest], weights_of(weights, rest)
            )
            probability[held] = self.combine(combiners, logits[held])
            decision[held] = self.decide(probability[held], [one.threshold for one in combiners])
        return probability, decision


def side_weights(is_side: np.ndarray, weights: Weights) -> np.ndarray:
    """The ``weights`` of the rows that each column of ``is_side`` marks, adding up to 1 in each."""
    counts = unit_weights(weights, len(is_side))[:, None] * is_side
    return counts / np.maximum(counts.sum(0), 1e-12)


class Labels(Task):
    """One yes-or-no label, or several that are independent of one another."""

    name, exclusive, main_metric = "labels", False, "roc_auc"
    goals = ("threshold", "precision", "recall", "optimise")
    rule = "A row is positive if its probability is above 0, and at least the threshold."

    def describe(self, columns: int) -> str:
        return f"{columns} yes-or-no label{'s' * (columns > 1)}"

    def questions(self, columns: int) -> list[list[int]]:
        return [[column] for column in range(columns)]

    def choices(self, positives: Sequence[Any], negatives: Sequence[Any]) -> list[list[Any]]:
        return [list(pair) for pair in zip(positives, negatives, strict=True)]

    def distributions(self, probability: np.ndarray) -> list[np.ndarray]:
        return [np.column_stack([column, 1 - column]) for column in probability.T]

    def blank_probability(self, base_rates: np.ndarray) -> np.ndarray:
        return np.zeros_like(base_rates)

    def graph_unsure(self, tf: Any, logits: Any, thresholds: np.ndarray, margin: float) -> Any:
        return tf.reduce_any(tf.abs(logits - logit(thresholds).astype(np.float32)) < margin, 1)

    def weights_at(self, targets: np.ndarray, rates: np.ndarray, weights: Weights) -> np.ndarray:
        positives, negatives = (side_weights(targets == side, weights) for side in (1, 0))
        return positives * rates + negatives * (1 - rates)

    def choose_thresholds(
        self,
        targets: np.ndarray,
        probability: np.ndarray,
        weights: np.ndarray,
        goal: str | None,
        wanted: Any,
    ) -> np.ndarray:
        found = []
        for column, known in enumerate(np.isfinite(targets).T):
            truth, scores, counts = (x[known, column] for x in (targets, probability, weights))
            curve = Curve.of(truth, scores, counts)
            if goal is None:
                found.append(choose_threshold(scores, truth, counts))
            elif goal == "optimise":
                found.append(curve.best(wanted))
            elif goal == "recall":
                found.append(curve.for_recall(wanted[column]))
            elif (threshold := curve.for_precision(wanted[column])) is not None:
                found.append(threshold)
            else:
                best = curve.trusted_precision().argmax()
                scored = (float(curve.scores[name][best]) for name in ("precision", "recall"))
                raise PrecisionMissed(column, *scored)
        return np.array(found)

    def link(self, logits: np.ndarray) -> np.ndarray:
        return expit(logits)

    def unlink(self, probability: np.ndarray) -> np.ndarray:
        return logit(np.clip(probability, 1e-12, 1 - 1e-8, dtype=np.float64))

    def graph_link(self, tf: Any, logits: Any) -> Any:
        return tf.sigmoid(logits)

    def graph_unlink(self, tf: Any, probability: Any) -> Any:
        rest = tf.maximum(1 - probability, 1e-8)
        return tf.math.log(tf.maximum(probability, 1e-12)) - tf.math.log(rest)

    def graph_loss(self, tf: Any, targets: Any, logits: Any, weights: Any) -> Any:
        known = tf.math.is_finite(targets)
        losses = tf.nn.sigmoid_cross_entropy_with_logits(tf.where(known, targets, 0), logits)
        counted = tf.cast(known, tf.float32)
        # Not over the batch's own weights: a heavy row would then cancel itself.
        total = tf.reduce_sum(losses * (counted * weights[:, None]))
        return tf.math.divide_no_nan(total, tf.reduce_sum(counted))

    def row_losses(self, targets: np.ndarray, probability: np.ndarray) -> np.ndarray:
        logits = self.unlink(probability)
        return np.nansum(np.logaddexp(0, logits) - logits * targets, 1)

    def decide(self, probability: np.ndarray, thresholds: Any) -> np.ndarray:
        # A blank text has 0, and is not flagged even at a threshold of 0.
        return (probability >= np.asarray(thresholds)) & (probability > 0)

    def outcomes(self, targets: np.ndarray) -> list[np.ndarray]:
        return [np.stack([target == 1, target == 0], 1) for target in targets.T]

    def calibration(
        self, logits: np.ndarray, wanted: np.ndarray, weights: Weights = None
    ) -> tuple[np.ndarray, np.ndarray]:
        fits = []
        for column, target in zip(logits.T.astype(np.float64), wanted.T, strict=True):
            known = np.isfinite(target)
            fits.append(
                fit_logistic(column[known, None], target[known], weights_of(weights, known))
            )
        return np.array([slope[0] for slope, _ in fits]), np.array([offset for _, offset in fits])

    def averaging_gain(
        self, logits: np.ndarray, targets: np.ndarray, by_fold: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        columns = zip(logits.T, targets.T, by_fold.var(0).mean(0), strict=True)
        gains = np.array(
            [averaging_gain(z[np.isfinite(y)], y[np.isfinite(y)], noise) for z, y, noise in columns]
        )
        return gains[:, 0], gains[:, 1]

    # The products are small, and NumPy's and SciPy's thread pools spend longer waiting for them.
    @threadpool_limits.wrap(1)
    def fit_combiners(
        self, logits: np.ndarray, targets: np.ndarray, folds: np.ndarray, weights: Weights = None
    ) -> list[Combiner]:
        return [
            combining.fit_combiner(logits[:, i], target, folds, weights)
            for i, target in enumerate(targets.T)
        ]

    def stacked_loss(
        self, logits: np.ndarray, targets: np.ndarray, weights: Weights = None
    ) -> float:
        return combining.stacked_loss(logits, targets, weights)

    def scores(
        self,
        targets: np.ndarray,
        probability: np.ndarray,
        decision: np.ndarray,
        names: Sequence[str],
        weights: Weights = None,
    ) -> Scores:
        return metrics.scores(targets, probability, decision, names, weights)


LABELS = Labels()
