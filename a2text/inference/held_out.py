"""Rows that a run never trained on, on which its calibration and thresholds are chosen."""

from dataclasses import dataclass

import numpy as np

from a2text.corpora.corpus import Corpus
from a2text.corpora.fingerprints import Fingerprints
from a2text.corpora.labels import Label, task_of
from a2text.errors import InputError
from a2text.inference.run import Run
from a2text.store import layout
from a2text.store.record import Calibration, OperatingPoint
from ensembles import metrics
from ensembles.operating_points import PrecisionMissed
from ensembles.weights import Weights, unit_weights, weights_of

_MIN_ROWS = 10


@dataclass(frozen=True)
class HeldOut:
    """Labelled rows, with a run's probabilities for them.

    Args:
        kind: "out-of-fold", "dev" or "given".
        labels: The run's.
        targets: ``[rows, labels]``.
        probability: The same.
        groups: A number that copies share.
        weights: How much each row counts.
        seen: What the run will count as seen, once these rows have chosen its operating point.
    """

    kind: str
    labels: list[Label]
    targets: np.ndarray
    probability: np.ndarray
    groups: np.ndarray
    weights: Weights
    seen: Fingerprints | None = None

    def fitted_calibration(self) -> Calibration:
        """The calibration that brings the probabilities nearest to these rows' labels."""
        task, targets = task_of(self.labels), self.targets
        slopes, offsets = task.calibration(task.unlink(self.probability), targets, self.weights)
        if not (slopes > 0).all():
            raise InputError(
                "The run ranks these rows no better than chance, so it cannot be calibrated."
            )
        counts = unit_weights(self.weights, len(targets))
        rates = counts @ (targets == 1) / (counts @ np.isfinite(targets))
        return Calibration(slopes.tolist(), offsets.tolist(), rates.tolist())

    def choose_thresholds(
        self, point: OperatingPoint, rates: np.ndarray
    ) -> tuple[np.ndarray, metrics.Scores]:
        """The thresholds for the goal of ``point`` at these base ``rates``, and their scores."""
        task = task_of(self.labels)
        weights = task.weights_at(self.targets, rates, self.weights)
        try:
            thresholds = (
                np.array(point.wanted)
                if point.goal == "threshold"
                else task.choose_thresholds(
                    self.targets, self.probability, weights, point.goal, point.wanted
                )
            )
        except PrecisionMissed as missed:
            wanted, best = np.array(point.wanted), np.floor(1000 * missed.precision) / 1000
            raise InputError(
                f"A precision of {wanted[missed.column]:g} cannot be reached for "
                f"{self.labels[missed.column].name!r}. The best is {best:.3f}, with a recall of "
                f"{missed.recall:.3f}."
            ) from None
        return thresholds, self._scores(task.decide(self.probability, thresholds), weights)

    def _scores(self, decision: np.ndarray, weights: np.ndarray) -> metrics.Scores:
        task, names = task_of(self.labels), [label.name for label in self.labels]
        arrays = (self.targets, self.probability, decision)
        if len(task.questions(len(names))) == 1:
            estimates = task.estimates(*arrays, weights[:, 0])
            intervals = {n: list(estimates[n].interval(self.groups)) for n in metrics.RANKED}
            return task.scores(*arrays, names, weights[:, 0]) | {"intervals": intervals}
        # Each label has weights of its own.
        each = [
            metrics.binary_scores(*(part[:, i] for part in (*arrays, weights)))
            for i in range(len(names))
        ]
        labels = dict(zip(names, each, strict=True))
        return metrics.summarise(each, np.mean) | {"rows": len(self.targets), "labels": labels}


def out_of_fold_rows(run: Run) -> HeldOut | None:
    """The out-of-fold rows of ``run``, or None if it has none with labels of their own."""
    scored_on, arrays = run.record.splits.scored_on, run.folder.arrays(layout.OUT_OF_FOLD)
    if arrays is None or scored_on == "teacher-labelled":
        return None
    known = np.asarray(np.isfinite(arrays["targets"]).any(1))
    targets, probability, groups = (arrays[n][known] for n in ("targets", "probability", "group"))
    kind, weights = "dev" if scored_on == "dev" else "out-of-fold", arrays.get("weight")
    return HeldOut(kind, run.labels, targets, probability, groups, weights_of(weights, known))


def given_rows(run: Run, corpus: Corpus) -> HeldOut:
    """The rows of ``corpus`` that are new to ``run``."""
    if (trained_on := run.folder.fingerprints()) is None:
        raise InputError("The run no longer knows its training rows, so they cannot be left out.")
    unseen = corpus.take(~trained_on.seen(corpus.word_sets))
    for label, target in zip(run.labels, unseen.scored_targets.T, strict=True):
        if (fewest := min((target == 1).sum(), (target == 0).sum())) < _MIN_ROWS:
            raise InputError(
                f"Calibrating needs {_MIN_ROWS} rows of each class that are new to the run. "
                f"For {label.name!r}, one class has {fewest}."
            )
    run.predictor.note_missing_context(unseen.inputs)
    rows = (unseen.scored_targets, run.predictor.probabilities(unseen.inputs), unseen.groups)
    # They choose the operating point, so a later score on them would be flattered.
    seen = trained_on + Fingerprints.of(unseen.word_sets)
    return HeldOut("given", run.labels, *rows, unseen.weights, seen)
