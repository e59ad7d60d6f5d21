"""What a student learns from: real rows and perturbed copies, with the teacher's logits."""

import numpy as np

from a2text.corpora.corpus import Corpus
from a2text.training.distilling.students import Lessons
from a2text.training.distilling.teacher import Teacher
from a2text.training.perturbing import perturbed
from ensembles.weights import unit_weights

_COPIES_EACH, _MOST_COPIES = 8, 300_000
# A slow teacher scores only this many, and leaves the rest to its quick members.
_SLOW_COPIES_EACH, _MOST_SLOW_COPIES = 3, 60_000
# A real row's weight beside a copy's, which is often not a sentence.
REAL_WEIGHT = 9.0


def transfer_set(teacher: Teacher, real: Corpus, seed: int) -> Lessons:
    """The ``real`` rows and copies of them, with the ``teacher``'s logits and each row's weight."""
    count = in_full = min(_COPIES_EACH * len(real), _MOST_COPIES)
    quick = teacher.quick
    if teacher.is_slow:
        in_full = min(_SLOW_COPIES_EACH * len(real), _MOST_SLOW_COPIES)
    copies = perturbed(real.inputs, count if quick else in_full, seed)
    rows = {role: np.concatenate([values, copies[role]]) for role, values in real.inputs.items()}
    split = len(real) + in_full
    logits = teacher.logits({role: values[:split] for role, values in rows.items()}, teacher.whole)
    if quick:
        rest = teacher.logits({role: values[split:] for role, values in rows.items()}, quick)
        logits = np.concatenate([logits, rest])
    own = REAL_WEIGHT * unit_weights(real.weights, len(real))
    weights = np.pad(own, (0, len(logits) - len(real)), constant_values=1)
    return Lessons(rows, logits, weights, split)
