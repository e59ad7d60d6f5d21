"""A student of the ready model, which has no rows of its own and learns from the user's texts."""

import numpy as np
from scipy.special import logit

from a2text.corpora.corpus import Corpus
from a2text.corpora.fingerprints import Fingerprints
from a2text.errors import InputError
from a2text.inference.run import Run
from a2text.members.base import describe
from a2text.store import layout
from a2text.store.layout import Files
from a2text.store.records import Records, new_description
from a2text.text.fields import TextPipeline, corpus_fields, score_rows
from a2text.training.distilling.student import MAKERS, STUDENT, Student
from a2text.training.distilling.transfer_set import REAL_WEIGHT
from a2text.training.perturbing import perturbed
from a2text.training.results import model_results
from a2text.training.stacking import Stack
from ensembles.calibration import choose_threshold, fit_logistic
from ensembles.combining import Combiner
from ensembles.metrics import scores

_MIN_ROWS, _HELD_OUT_PARTS, _MOST_COPIES = 50, 5, 20_000


def student_of_general(run: Run, rows: Corpus) -> Files:
    """The files of a student of ``run``, scored against its decisions on a fifth of ``rows``."""
    if (distinct := len(np.unique(rows.copies))) < _MIN_ROWS:
        raise InputError(f"A student needs {_MIN_ROWS} distinct texts or more; got {distinct}.")
    is_held = np.unique(rows.copies, return_inverse=True)[1] % _HELD_OUT_PARTS == 0
    held, real = rows.take(is_held), rows.take(~is_held)
    copies = perturbed(real.inputs, min(2 * len(real), _MOST_COPIES), 0)["text"]
    inputs, student = {"text": np.concatenate([real.texts, copies])}, Student(["text"])
    pipeline, labels = TextPipeline(makers=MAKERS), [label.name for label in run.labels]
    taught = logit(run.served(inputs).astype(np.float64).clip(1e-6, 1 - 1e-6))
    weights = np.where(np.arange(len(taught)) < len(real), REAL_WEIGHT, 1.0)
    state = student.fit(corpus_fields(student.reads, inputs, pipeline), taught, weights)

    fields = corpus_fields(student.reads, held.inputs, pipeline)
    logits = score_rows(student.scorer([state]), {name: fields[name] for name in student.reads})
    teachers = run.served(held.inputs)
    targets = (teachers >= run.thresholds).astype(np.float32)
    scaling = fit_logistic(logits.astype(np.float64), teachers[:, 0])
    probability = Combiner("distilled", *scaling, 0.5).probability(logits)[:, None]
    threshold = choose_threshold(probability[:, 0], targets[:, 0])
    found = scores(targets, probability, probability >= threshold, labels)
    metrics = {
        "rows": len(held),
        "stack": found,
        "members": {STUDENT: found},
        "teacher": scores(targets, teachers, targets == 1, labels),
        "labelled_by": "teacher",
    }
    arrays = {"row": held.origins["row"].to_numpy(), "targets": targets, "probability": probability}
    stack = Stack([STUDENT], [Combiner("distilled", *scaling, threshold)], metrics, arrays)
    seen = sum(filter(None, [run.fingerprints()]), Fingerprints.of(rows.word_sets))
    files = model_results(stack, {STUDENT: (student, [state])}, pipeline, held, seen)
    # The rows have no labels of their own to keep.
    del files[layout.ROWS]
    data = run.description["data"] | {"profiles": rows.describe()["profiles"]}
    description = new_description(run.description["settings"], data)
    description["members"] = {STUDENT: describe(student)}
    return Records(description, stack.describe(), metrics).sealed(files)
