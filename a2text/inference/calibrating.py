"""From a run to one with another threshold or base rate, without training."""

import dataclasses
import numbers
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from a2text.corpora.columns import Columns
from a2text.corpora.corpus import Corpus
from a2text.corpora.loading import Source
from a2text.errors import InputError, require_choice, several
from a2text.inference.operating_point import given_rows, out_of_fold_rows, scores_at, thresholds_for
from a2text.inference.run import Run, RunLike, as_run
from a2text.runtime.host import with_suitable_keras
from a2text.runtime.tensorflow_setup import import_tensorflow
from a2text.store import layout
from a2text.store.layout import Files, Record
from a2text.store.ownership import require_run_folder
from a2text.store.records import Records, model_files
from ensembles import metrics
from ensembles.operating_points import at_base_rates
from ensembles.tasks import Task
from ensembles.weights import unit_weights

Numbers = float | Sequence[float] | None

OPTIMISED = ("f1", "accuracy")


def calibrate(
    run: RunLike,
    out: str | os.PathLike[str],
    data: Source | Corpus | None = None,
    *,
    base_rate: Numbers = None,
    threshold: Numbers = None,
    precision: Numbers = None,
    recall: Numbers = None,
    optimise: str | None = None,
    columns: Columns | None = None,
    overwrite: bool = False,
) -> Run:
    """Write a run with another operating point. Each number may be a list, with one a label.

    Args:
        run: A finished run, a fitted estimator or a run's folder.
        out: The new run's folder.
        data: Labelled rows to refit the probabilities and choose the threshold on. The default is
            the run's out-of-fold rows.
        base_rate: The share of positives where the model will be used.
        threshold: The probability from which a row is positive.
        precision: Choose the threshold that has the most recall at this precision.
        recall: Choose the highest threshold that has this recall.
        optimise: Choose the threshold with the best "f1" or "accuracy".
        columns: How to read ``data``. The default is as the run read its own.
        overwrite: Replace an earlier run in ``out``. Any other files there stay.

    Returns:
        The new run. Its ``metrics["stack"]`` are the scores to expect at that base rate.

    >>> calibrate("runs/tweets", "runs/rare", base_rate=0.05, precision=0.8).export("serving/2")
    """
    run, out = as_run(run), Path(out)
    goal, wanted = _goal(
        run, threshold=threshold, precision=precision, recall=recall, optimise=optimise
    )
    if goal is None and base_rate is None and data is None:
        raise InputError(
            "Give --base-rate, --threshold, --precision, --recall, --optimise or --data."
        )
    rates = None if base_rate is None else _base_rates(run, base_rate)
    run.require_apart(out)
    require_run_folder(out, overwrite)
    rows, task = out_of_fold_rows(run) if data is None else given_rows(run, data, columns), run.task
    if rows is None and goal not in (None, "threshold"):
        raise InputError("This run has no out-of-fold rows. Give labelled rows with --data.")

    slopes, offsets, assumed = np.ones(len(run.labels)), np.zeros(len(run.labels)), run.base_rates
    if rows and data is not None:
        slopes, offsets = task.calibration(
            task.unlink(rows.probability), rows.targets, rows.weights
        )
        counts = unit_weights(rows.weights, len(rows.targets))
        assumed = counts @ (rows.targets == 1) / (counts @ np.isfinite(rows.targets))
        if not (slopes > 0).all():
            raise InputError(
                "The run ranks these rows no better than chance, so it cannot be calibrated."
            )
    rates = assumed if rates is None else rates
    offsets = offsets + task.unlink(rates) - task.unlink(assumed)

    def rescaled(probability: np.ndarray) -> np.ndarray:
        return task.link(slopes * task.unlink(probability) + offsets)

    if rows is None:
        # The same rows are flagged as before, and nothing shows the scores at the new point.
        thresholds = wanted if goal else rescaled(run.thresholds)
        scores = run.metrics["stack"] | dict.fromkeys(set(metrics.METRICS) - {"roc_auc"})
    else:
        rows = dataclasses.replace(rows, probability=rescaled(rows.probability))
        weights = at_base_rates(task, rows.targets, rates, rows.weights)
        thresholds = thresholds_for(run, rows, weights, goal, wanted)
        scores = scores_at(run, rows, weights, thresholds)

    files = run.files()
    if (slopes != 1).any() or offsets.any():
        files = with_suitable_keras(_with_rescaled_model, files, slopes, offsets, task)
    if layout.OUT_OF_FOLD in files:
        arrays = run.out_of_fold()
        arrays["probability"] = rescaled(arrays["probability"])
        arrays["decision"] = task.decide(arrays["probability"], thresholds)
        files[layout.OUT_OF_FOLD] = layout.array_bytes(arrays)
    if rows and rows.seen:
        files[layout.TRAINED_ROWS] = layout.array_bytes(vars(rows.seen))
    point = {"on": rows and rows.kind, "goal": goal, "wanted": np.asarray(wanted).tolist()}
    # Scores on the splits and seeds were those of the earlier operating point.
    kept = {
        k: v
        for k, v in run.metrics.items()
        if k not in ("dev", "test", "seeds", "sources", "out_of_fold")
    }
    stack = _stack(run.stack, slopes, offsets, thresholds) | {"base_rates": rates.tolist()}
    run.write(
        out,
        overwrite,
        files,
        Records(run.description, stack, kept | {"stack": scores, "operating_point": point}),
    )
    return Run(out)


def _each_label(run: Run, name: str, given: Any, open_ended: bool = False) -> np.ndarray:
    values = several(given)
    fits = all(
        isinstance(v, numbers.Real) and (0 < float(v) < 1 if open_ended else 0 <= float(v) <= 1)
        for v in values
    )
    if not fits or len(values) not in (1, len(run.labels)):
        each = f", or one for each of its {len(run.labels)} labels" * (len(run.labels) > 1)
        shown = values[0] if len(values) == 1 else values
        raise InputError(f"--{name} takes a number between 0 and 1{each}; got {shown!r:.40}.")
    return np.resize(np.array(values, np.float64), len(run.labels))


def _base_rates(run: Run, given: Any) -> np.ndarray:
    rates = _each_label(run, "base-rate", given, open_ended=True)
    if run.task.exclusive and abs(rates.sum() - 1) > 0.01:
        names = ", ".join(label.name for label in run.labels)
        raise InputError(
            f"Give --base-rate once for each class, adding up to 1, in the order {names}."
        )
    return rates / rates.sum() if run.task.exclusive else rates


def _goal(run: Run, **goals: Any) -> tuple[str | None, Any]:
    given = {name: value for name, value in goals.items() if value is not None}
    if len(given) > 1:
        raise InputError("Give only one of --threshold, --precision, --recall and --optimise.")
    for name, value in given.items():
        if name == "optimise":
            require_choice("metric", value, OPTIMISED)
            return name, value
        if run.task.exclusive:
            raise InputError(f"--{name} is for yes-or-no labels. For classes, use --optimise.")
        return name, _each_label(run, name, value)
    return None, None


def _stack(
    stack: Record, slopes: np.ndarray, offsets: np.ndarray, thresholds: np.ndarray
) -> Record:
    """The ``stack`` of the rescaled model. Its ``rescaling`` sums all changes, for students."""
    combiners = [
        one
        | {"weights": {name: slope * weight for name, weight in one["weights"].items()}}
        | {"bias": slope * one["bias"] + offset, "threshold": threshold}
        for one, slope, offset, threshold in zip(
            stack["combiners"], slopes.tolist(), offsets.tolist(), thresholds.tolist(), strict=True
        )
    ]
    before = np.array(stack.get("rescaling", [[1], [0]]))
    rescaling = [(slopes * before[0]).tolist(), (slopes * before[1] + offsets).tolist()]
    return stack | {"combiners": combiners, "rescaling": rescaling}


def _with_rescaled_model(
    files: Files, slopes: np.ndarray, offsets: np.ndarray, task: Task
) -> Files:
    import_tensorflow()
    from a2text.inference.saved_model import rescaled_model

    others = {
        name: content for name, content in files.items() if not name.startswith(f"{layout.MODEL}/")
    }
    model = rescaled_model(model_files(files), slopes, offsets, task)
    return others | {f"{layout.MODEL}/{name}": content for name, content in model.items()}
