"""Choosing a run's thresholds on rows that it never trained on, and scoring them there."""

import dataclasses
from typing import Any

import numpy as np

from a2text.corpora.columns import Columns
from a2text.corpora.corpus import Corpus
from a2text.corpora.fingerprints import Fingerprints
from a2text.corpora.loading import Source
from a2text.errors import InputError
from a2text.inference.evaluation import load_for
from a2text.inference.run import Run
from a2text.store import layout
from ensembles import metrics
from ensembles.calibration import choose_threshold
from ensembles.classes import CLASSES
from ensembles.operating_points import Curve
from ensembles.weights import Weights, weights_of

_MIN_ROWS = 10


@dataclasses.dataclass(frozen=True)
class HeldOut:
    """Labelled rows that the run never trained on, with its probabilities for them."""

    kind: str
    targets: np.ndarray
    probability: np.ndarray
    groups: np.ndarray | None
    weights: Weights
    seen: Fingerprints | None = None


def out_of_fold_rows(run: Run) -> HeldOut | None:
    """Those of ``run``, or None if it has none with labels of their own."""
    if run.file(layout.OUT_OF_FOLD) is None or run.metrics.get("labelled_by"):
        return None
    arrays = run.out_of_fold()
    known = np.isfinite(arrays["targets"]).any(1)
    targets, probability, groups = (
        arrays[name][known] for name in ("targets", "probability", "group")
    )
    kind = "dev" if "dev" in run.metrics else "out-of-fold"
    return HeldOut(kind, targets, probability, groups, weights_of(arrays.get("weight"), known))


def given_rows(run: Run, data: Source | Corpus, columns: Columns | None) -> HeldOut:
    """The rows of ``data``, read by its ``columns``, that are new to ``run``."""
    corpus = load_for(run, data, columns)
    if (trained_on := run.fingerprints()) is None:
        raise InputError("The run no longer knows its training rows, so they cannot be left out.")
    unseen = corpus.take(~trained_on.seen(corpus.word_sets))
    for label, target in zip(run.labels, unseen.scored_targets.T, strict=True):
        if (fewest := min((target == 1).sum(), (target == 0).sum())) < _MIN_ROWS:
            raise InputError(
                f"Calibrating needs {_MIN_ROWS} rows of each class that are new to the run. "
                f"For {label.name!r}, one class has {fewest}."
            )
    run.note_missing_context(unseen.inputs)
    # They choose the operating point, so a later score on them would be flattered.
    seen = trained_on + Fingerprints.of(unseen.word_sets)
    return HeldOut(
        "given",
        unseen.scored_targets,
        run.served(unseen.inputs),
        unseen.groups,
        unseen.weights,
        seen,
    )


def thresholds_for(
    run: Run, rows: HeldOut, weights: np.ndarray, goal: str | None, wanted: Any
) -> np.ndarray:
    """Those of ``run`` that reach the ``goal`` of ``wanted`` on ``rows`` with these ``weights``."""
    if goal == "threshold":
        return wanted
    if run.task.exclusive:
        likeliest = np.full(len(run.labels), 1 / len(run.labels))
        return (
            likeliest
            if wanted == "accuracy"
            else CLASSES.best_thresholds(rows.targets, rows.probability, weights[:, 0])
        )
    found = []
    for i, label in enumerate(run.labels):
        known = np.isfinite(rows.targets[:, i])
        truth, probability, counts = (
            part[known, i] for part in (rows.targets, rows.probability, weights)
        )
        curve = Curve.of(truth, probability, counts)
        if goal is None:
            found.append(choose_threshold(probability, truth, counts))
        elif goal == "optimise":
            found.append(curve.best(wanted))
        elif goal == "recall":
            found.append(curve.for_recall(wanted[i]))
        elif (threshold := curve.for_precision(wanted[i])) is not None:
            found.append(threshold)
        else:
            place = curve.trusted_precision().argmax()
            best = np.floor(1000 * curve.scores["precision"][place]) / 1000
            raise InputError(
                f"A precision of {wanted[i]:g} cannot be reached for {label.name!r}. The best is "
                f"{best:.3f}, with a recall of {curve.scores['recall'][place]:.3f}."
            )
    return np.array(found)


def scores_at(
    run: Run, rows: HeldOut, weights: np.ndarray, thresholds: np.ndarray
) -> metrics.Scores:
    """Those of ``run`` at ``thresholds``, on ``rows`` with these ``weights``."""
    task, names = run.task, [label.name for label in run.labels]
    arrays = (rows.targets, rows.probability, task.decide(rows.probability, thresholds))
    if task.exclusive or len(names) == 1:
        estimates = task.estimates(*arrays, weights[:, 0])
        intervals = {name: list(estimates[name].interval(rows.groups)) for name in metrics.RANKED}
        return task.scores(*arrays, names, weights[:, 0]) | {"intervals": intervals}
    each = [
        metrics.binary_scores(*(part[:, i] for part in (*arrays, weights)))
        for i in range(len(names))
    ]
    return metrics.summarise(each, np.mean) | {
        "rows": len(rows.targets),
        "labels": dict(zip(names, each, strict=True)),
    }
