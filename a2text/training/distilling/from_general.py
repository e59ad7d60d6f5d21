"""A student of the ready model, which has no rows of its own and learns from the user's texts."""

import dataclasses

import numpy as np

from a2text.corpora.corpus import Corpus
from a2text.corpora.fingerprints import Fingerprints
from a2text.errors import InputError
from a2text.inference.run import Run
from a2text.inference.scoring import scored
from a2text.store.layout import Files
from a2text.training.distilling.lessons import Lessons
from a2text.training.distilling.student import Student
from a2text.training.distilling.transfer_set import REAL_WEIGHT
from a2text.training.perturbing import perturbed

_MIN_ROWS, _HELD_OUT_PARTS, _MOST_COPIES = 50, 5, 20_000


def student_of_general(run: Run, rows: Corpus, kind: str) -> Files:
    """This ``kind`` of student of ``run``, scored against its decisions on a fifth of ``rows``."""
    if (distinct := len(np.unique(rows.copies))) < _MIN_ROWS:
        raise InputError(f"A student needs {_MIN_ROWS} distinct texts or more; got {distinct}.")
    is_held = np.unique(rows.copies, return_inverse=True)[1] % _HELD_OUT_PARTS == 0
    held, real = rows.take(is_held), rows.take(~is_held)
    student = Student(run, kind, {"text": real.texts})
    copies = perturbed(real.inputs, min(2 * len(real), _MOST_COPIES), 0)["text"]
    inputs = {"text": np.concatenate([real.texts, copies])}
    taught = run.task.unlink(run.served(inputs).clip(1e-6, 1 - 1e-6))
    weights = np.where(np.arange(len(taught)) < len(real), REAL_WEIGHT, 1.0)
    student.learn(Lessons(inputs, taught, weights, len(taught), run.thresholds))

    held = dataclasses.replace(held, inputs={"text": held.texts})
    decision = run.decide(teachers := run.served(held.inputs))
    held = dataclasses.replace(held, targets=decision.astype(np.float32), labels=tuple(run.labels))
    stack = student.stack(held, teachers, None)
    stack.metrics.update(
        teacher=scored(held, held.targets, teachers, decision), labelled_by="teacher"
    )
    seen = sum(filter(None, [run.fingerprints()]), Fingerprints.of(rows.word_sets))
    return student.files(stack, held, seen, {"profiles": rows.describe()["profiles"]})
