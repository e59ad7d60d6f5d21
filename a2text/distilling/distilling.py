"""From a finished run to a run of one student."""

import logging
import os
from pathlib import Path

import numpy as np
from scipy.special import expit

from a2text.atomic import replacing, require_free_folder
from a2text.corpora.columns import Columns
from a2text.corpora.copies import overlap
from a2text.corpora.corpus import Corpus, merge_corpora
from a2text.corpora.loading import load_corpus
from a2text.corpora.sources import Trained
from a2text.errors import InputError
from a2text.runs import folder
from a2text.runs.rows import read_rows, trained_fingerprints, write_rows
from a2text.runs.run import Run
from a2text.runs.stacking import Stack
from a2text.runs.writing import locked_folder
from ensembles.combining import Combiner
from ensembles.metrics import Scores, pairwise_scores, scores

log = logging.getLogger(__name__)

STUDENT = "student"


def distill(
    run: Run,
    out: str | os.PathLike[str],
    unlabelled: str | os.PathLike[str] | None = None,
    *,
    columns: Columns | None = None,
    overwrite: bool = False,
    progress: bool = False,
) -> Run:
    """Train a student on the stack's scores, keeping one fold from both to measure it on.

    ``columns`` says how to read the ``unlabelled`` file.
    """
    out = Path(out)
    if run.stack["members"] == [STUDENT]:
        raise InputError(f"The run in {run.path} is a student already.")
    run.require_apart(out)
    require_free_folder(out, overwrite, folder.RUN, "a run")
    corpus = read_rows(run)
    more = (
        load_corpus(unlabelled, columns, Trained(run.columns, ()), need_labels=False)
        if unlabelled
        else None
    )

    from a2text.distilling.lessons import lessons
    from a2text.distilling.student import TEXT_PATH, Student
    from a2text.distilling.teacher import Teacher
    from a2text.fields import corpus_fields, score_rows
    from a2text.runs.serving import save_model

    teacher, student = Teacher(run), Student(with_context=len(corpus.inputs) > 1)
    held, taught = corpus.take(teacher.held_out), corpus.take(~teacher.held_out)
    # The held-out rows count as seen, which errs on the safe side, and history stays on record.
    prints = trained_fingerprints(run)
    if more is not None:
        copied = overlap(more.fingerprints, held.fingerprints)
        log.info(
            "%s: %s rows, less %s that are kept for scoring.",
            unlabelled,
            f"{len(more):,}",
            f"{copied.sum():,}",
        )
        taught = merge_corpora([taught, more.take(~copied)])
        prints += more.fingerprints
    inputs, logits, weights = lessons(
        teacher, taught, run.description["settings"]["seed"], progress
    )
    state = student.fit(corpus_fields(student.reads, inputs, TEXT_PATH), logits, weights)

    fields = corpus_fields(student.reads, held.inputs, TEXT_PATH)
    found = score_rows(student.scorer([state]), {name: fields[name] for name in student.reads})
    combiners = [Combiner("distilled", np.ones(1), 0.0, c.threshold) for c in teacher.combiners]
    stack = _measured(run, held, teacher.held_out, found, combiners)
    with replacing(out) as partial, locked_folder(partial) as target:
        target.begin(run.description["settings"], run.description["data"] | {"sha256": None}, False)
        with target.publishing(stack.describe(), stack.metrics) as staging:
            served = {STUDENT: (student, [state])}
            save_model(
                staging / folder.MODEL,
                served,
                stack.served_weights(),
                combiners,
                run.labels,
                [*run.columns],
                TEXT_PATH,
            )
            np.savez(staging / folder.OUT_OF_FOLD, allow_pickle=False, **stack.out_of_fold)
            write_rows(staging, held, prints)
    return Run(out)


def _measured(
    run: Run, held: Corpus, rows: np.ndarray, logits: np.ndarray, combiners: list[Combiner]
) -> Stack:
    teachers = {name: values[rows] for name, values in run.out_of_fold().items()}
    probability = expit(logits)
    decision = probability >= [combiner.threshold for combiner in combiners]

    def score(probability: np.ndarray, decision: np.ndarray) -> Scores:
        alone = scores(teachers["targets"], probability, decision, held.label_names)
        return alone | pairwise_scores(held.pairs, teachers["targets"], probability)

    own = score(probability, decision)
    metrics = {
        "rows": len(held),
        "stack": own,
        "members": {STUDENT: own},
        "teacher": score(teachers["probability"], teachers["decision"]),
    }
    arrays = {name: teachers[name] for name in ("row", "fold", "group", "targets")}
    for suffix in ("", f"_{STUDENT}"):
        arrays |= {f"probability{suffix}": probability, f"decision{suffix}": decision}
    return Stack([STUDENT], combiners, metrics, arrays | {f"logits_{STUDENT}": logits})
