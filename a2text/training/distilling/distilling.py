"""From a finished run to a run of one student."""

import logging
import os
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from a2text.corpora.columns import Columns
from a2text.corpora.copies import overlap
from a2text.corpora.corpus import Corpus, merge_corpora
from a2text.corpora.fingerprints import Fingerprints
from a2text.corpora.loading import load_corpus
from a2text.corpora.sources import TrainingSchema
from a2text.errors import InputError
from a2text.inference.run import Run, RunLike, as_run
from a2text.inference.scoring import scored
from a2text.runtime.host import with_suitable_keras
from a2text.runtime.tensorflow_setup import import_tensorflow
from a2text.store.general_file import GENERAL
from a2text.store.layout import Files, write_files
from a2text.store.publishing import new_run
from a2text.store.records import Records, new_description
from a2text.text.options import TextOptions
from a2text.training.stacking import Stack
from ensembles.combining import Combiner
from ensembles.metrics import Scores

if TYPE_CHECKING:
    from a2text.training.distilling.teacher import Teacher

log = logging.getLogger(__name__)


def distill(
    run: RunLike,
    out: str | os.PathLike[str],
    unlabelled: str | os.PathLike[str] | None = None,
    *,
    columns: Columns | None = None,
    overwrite: bool = False,
    progress: bool = False,
) -> Run:
    """Train one small, fast model on a run's scores.

    The run's first fold is kept from both teacher and student, and both are scored on it.

    Args:
        run: The teacher: a run, a fitted estimator or a folder. It must still have its rows.
        out: The student's run folder.
        unlabelled: A file of more text for the teacher to score. The ready model needs one.
        columns: How to read that file. The default is as the run read its own.
        overwrite: Replace an earlier run in ``out``. Any other files there stay.
        progress: Show a progress bar.

    Returns:
        The student, with the teacher's scores under ``metrics["teacher"]``.

    >>> student = distill(Run("runs/tweets"), "runs/student")
    """
    run, out = as_run(run), Path(out)
    if "teacher" in run.metrics:
        raise InputError(f"The run in {run.path} is a student already.")
    if run.stack["members"] == [GENERAL] and unlabelled is None:
        raise InputError("The ready model has no rows of its own: give it texts with --unlabelled.")
    run.require_apart(out)
    with new_run(out, overwrite, [unlabelled]) as staging:
        corpus = None if run.stack["members"] == [GENERAL] else run.rows()
        schema = TrainingSchema(run.columns, ())
        more = load_corpus(unlabelled, columns, schema, need_labels=False) if unlabelled else None
        # A pickled run has no folder, so the folder goes beside it.
        with_suitable_keras(_distill, run, run.path, corpus, more, staging, out, progress)
    return Run(out)


def _distill(
    run: Run,
    folder: Path,
    corpus: Corpus | None,
    more: Corpus | None,
    staging: Path,
    out: Path,
    progress: bool,
) -> None:
    import_tensorflow()
    from a2text.training.distilling.from_general import student_of_general
    from a2text.training.distilling.teacher import Teacher

    run.path = folder
    if corpus is not None:
        write_files(staging, _student_files(run, Teacher(run, corpus, out, progress), corpus, more))
    elif more is not None:
        write_files(staging, student_of_general(run, more.without_context()))


def _student_files(run: Run, teacher: "Teacher", corpus: Corpus, more: Corpus | None) -> Files:
    from a2text.members.base import describe
    from a2text.text.fields import TextPipeline, corpus_fields, score_rows
    from a2text.training.distilling.student import MAKERS, STUDENT, Student
    from a2text.training.distilling.transfer_set import transfer_set
    from a2text.training.results import model_results

    student = Student(corpus.inputs)
    held, taught = corpus.take(teacher.held_out), corpus.take(~teacher.held_out)
    # The held-out rows count as seen, which errs on the safe side, and history stays on record.
    seen = run.fingerprints() or Fingerprints.of(corpus.word_sets)
    if more is not None:
        copied = overlap(more.word_sets, held.word_sets)
        source, counts = more.origins["source"][0], (f"{len(more):,}", f"{copied.sum():,}")
        log.info("%s: %s rows, less %s that are kept for scoring.", source, *counts)
        taught = merge_corpora([taught, more.take(~copied)])
        seen += Fingerprints.of(more.word_sets)
    settings = run.description["settings"]
    pipeline = TextPipeline(TextOptions(removed_tags=tuple(settings["removed_tags"])), MAKERS)
    inputs, logits, weights = transfer_set(teacher, taught, settings["seed"])
    state = student.fit(corpus_fields(student.reads, inputs, pipeline), logits, weights)

    fields = corpus_fields(student.reads, held.inputs, pipeline)
    found = score_rows(student.scorer([state]), {name: fields[name] for name in student.reads})
    # Ridge regression shrinks the logits. The teacher's probabilities, not labels, undo that.
    slopes, offsets = run.task.calibration(found, teacher.held_out_probability())
    scalings = list(zip(slopes[:, None], offsets.tolist(), strict=True))
    stack = _measured(run, teacher, held, found, scalings)
    files = model_results(stack, {STUDENT: (student, [state])}, pipeline, held, seen)
    # With no digest of its data, no training takes it for a run to resume.
    description = new_description(settings, run.description["data"] | {"sha256": None})
    description["members"] = {STUDENT: describe(student)}
    return Records(description, stack.describe(), stack.metrics).sealed(files)


def _measured(
    run: Run,
    teacher: "Teacher",
    held: Corpus,
    logits: np.ndarray,
    scalings: list[tuple[np.ndarray, float]],
) -> Stack:
    from a2text.training.distilling.student import STUDENT

    teachers = {name: values[teacher.held_out] for name, values in run.out_of_fold().items()}
    targets = teachers["targets"] = held.scored_targets
    # A threshold that the user set is passed on. The run's own was chosen with these rows too.
    fitted = np.array([combiner["threshold"] for combiner in run.stack["combiners"]])
    thresholds = [combiner.threshold for combiner in teacher.whole.combiners]
    thresholds = np.where(run.thresholds == fitted, thresholds, run.thresholds).tolist()
    combiners = [
        Combiner("distilled", *scaling, t) for scaling, t in zip(scalings, thresholds, strict=True)
    ]
    probability = run.task.combine(combiners, logits[:, :, None])
    decision = run.task.decide(probability, thresholds)

    def score(probability: np.ndarray) -> Scores:
        return scored(held, targets, probability, held.task.decide(probability, thresholds), True)

    metrics = {
        "rows": len(held),
        "stack": score(probability),
        "members": {STUDENT: score(probability)},
        "teacher": score(teacher.held_out_probability()),
    }
    arrays = {name: teachers[name] for name in ("row", "fold", "group", "targets")}
    for end in ("", f"_{STUDENT}"):
        arrays |= {f"probability{end}": probability, f"decision{end}": decision}
    return Stack([STUDENT], combiners, metrics, arrays | {f"logits_{STUDENT}": logits})
