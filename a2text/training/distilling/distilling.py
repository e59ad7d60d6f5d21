"""From a finished run to a run of one student."""

import logging
import os
from pathlib import Path

import numpy as np

from a2text.corpora.columns import Columns
from a2text.corpora.copies import overlap
from a2text.corpora.corpus import Corpus, merge_corpora
from a2text.corpora.fingerprints import Fingerprints
from a2text.corpora.loading import load_corpus
from a2text.corpora.sources import TrainingSchema
from a2text.errors import InputError, require_choice
from a2text.inference.run import Run, RunLike, as_run
from a2text.inference.scoring import scored
from a2text.members.registry import STUDENT_KINDS
from a2text.runtime.host import with_suitable_keras
from a2text.runtime.tensorflow_setup import import_tensorflow
from a2text.store.general_file import GENERAL
from a2text.store.layout import Files, write_files
from a2text.store.publishing import new_run

log = logging.getLogger(__name__)


def distill(
    run: RunLike,
    out: str | os.PathLike[str],
    unlabelled: str | os.PathLike[str] | None = None,
    *,
    student: str = STUDENT_KINDS[0],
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
        student: "ngrams", or "small" to add a few narrow layers of an encoder for hard rows.
        columns: How to read that file. The default is as the run read its own.
        overwrite: Replace an earlier run in ``out``. Any other files there stay.
        progress: Show a progress bar.

    Returns:
        The student, with the teacher's scores under ``metrics["teacher"]``.

    >>> student = distill(Run("runs/tweets"), "runs/student")
    """
    require_choice("student", student, STUDENT_KINDS)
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
        with_suitable_keras(_distill, run, run.path, corpus, more, student, staging, out, progress)
    return Run(out)


def _distill(
    run: Run,
    folder: Path,
    corpus: Corpus | None,
    more: Corpus | None,
    kind: str,
    staging: Path,
    out: Path,
    progress: bool,
) -> None:
    import_tensorflow()
    from a2text.training.distilling.from_general import student_of_general

    run.path = folder
    if corpus is not None:
        write_files(staging, _student_files(run, corpus, more, kind, out, progress))
    elif more is not None:
        write_files(staging, student_of_general(run, more.without_context(), kind))


def _student_files(
    run: Run, corpus: Corpus, more: Corpus | None, kind: str, out: Path, progress: bool
) -> Files:
    from a2text.training.distilling.student import Student
    from a2text.training.distilling.teacher import FOLD, Teacher
    from a2text.training.distilling.transfer_set import transfer_set

    is_held = run.out_of_fold()["fold"] == FOLD
    held, taught = corpus.take(is_held), corpus.take(~is_held)
    # The held-out rows count as seen, which errs on the safe side, and history stays on record.
    seen = run.fingerprints() or Fingerprints.of(corpus.word_sets)
    if more is not None:
        copied = overlap(more.word_sets, held.word_sets)
        source, counts = more.origins["source"][0], (f"{len(more):,}", f"{copied.sum():,}")
        log.info("%s: %s rows, less %s that are kept for scoring.", source, *counts)
        taught = merge_corpora([taught, more.take(~copied)])
        seen += Fingerprints.of(more.word_sets)
    student, teacher = Student(run, kind, taught.inputs), Teacher(run, corpus, out, progress)
    student.learn(transfer_set(teacher, taught, run.description["settings"]["seed"]))

    teachers, thresholds = teacher.held_out_probability(), teacher.thresholds
    if "rescaling" in run.stack:
        slopes, offsets = np.array(run.stack["rescaling"])
        teachers = run.task.link(slopes * run.task.unlink(teachers) + offsets)
        thresholds = run.thresholds
    stack = student.stack(held, teachers, thresholds)
    stack.metrics["teacher"] = scored(
        held, held.scored_targets, teachers, run.task.decide(teachers, thresholds)
    )
    return student.files(stack, held, seen, {})
