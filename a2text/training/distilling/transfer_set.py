"""What a student learns from: real rows and perturbed copies, with the teacher's logits."""

import numpy as np

from a2text.corpora.corpus import Corpus
from a2text.training.distilling.lessons import Lessons
from a2text.training.distilling.teacher import Teacher
from a2text.training.perturbing import Inputs, crossed, perturbed
from ensembles.weights import unit_weights

# Copies for each real row, and in all. The whole teacher scores those that are crossed.
_CROSSED_EACH, _MOST_CROSSED = 2, 50_000
_PERTURBED_EACH, _MOST_PERTURBED = 6, 250_000
# Beside a perturbed copy, which is often not a sentence.
REAL_WEIGHT, CROSSED_WEIGHT = 12.0, 4.0


def transfer_set(teacher: Teacher, real: Corpus, seed: int) -> Lessons:
    """The ``real`` rows and copies of them, with the ``teacher``'s logits and each row's weight."""
    crossings = min(_CROSSED_EACH * len(real), _MOST_CROSSED)
    others = min(_PERTURBED_EACH * len(real), _MOST_PERTURBED)
    # A slow teacher leaves these to its quick members, or makes do with fewer.
    if teacher.is_slow and not teacher.quick:
        others = crossings // 2
    first = _joined(real.inputs, crossed(real.inputs, crossings, seed))
    rest = perturbed(real.inputs, others, seed)
    logits = [
        teacher.logits(first, teacher.whole),
        teacher.logits(rest, teacher.quick or teacher.whole),
    ]
    own = REAL_WEIGHT * unit_weights(real.weights, len(real))
    weights = np.concatenate([own, np.repeat([CROSSED_WEIGHT, 1.0], [crossings, others])])
    inputs = _joined(first, rest)
    return Lessons(inputs, np.concatenate(logits), weights, len(logits[0]), teacher.thresholds)


def _joined(first: Inputs, second: Inputs) -> Inputs:
    return {role: np.concatenate([values, second[role]]) for role, values in first.items()}
