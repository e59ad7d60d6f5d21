"""What a student learns from: real rows and perturbed copies, with the teacher's logits."""

import numpy as np

from a2text.corpora.corpus import Corpus
from a2text.training.distilling.teacher import Teacher

_COPIES_EACH, _MOST_COPIES = 8, 300_000
# A slow teacher scores only this many, and leaves the rest to its quick members.
_SLOW_COPIES_EACH, _MOST_SLOW_COPIES = 3, 60_000
# A real row's weight beside a copy's, which is often not a sentence.
_REAL_WEIGHT = 9.0
_MAX_WORDS = 200

Inputs = dict[str, np.ndarray]


def transfer_set(
    teacher: Teacher, real: Corpus, seed: int
) -> tuple[Inputs, np.ndarray, np.ndarray]:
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
    return rows, logits, np.where(np.arange(len(logits)) < len(real), _REAL_WEIGHT, 1.0)


def perturbed(inputs: Inputs, count: int, seed: int) -> Inputs:
    """``count`` rows: one text's opening with another's ending, or a text with words swapped.

    Each keeps the context of a row drawn at random, so that no author is tied to a text.
    """
    random = np.random.default_rng(seed)
    texts = [text.split()[:_MAX_WORDS] or [""] for text in inputs["text"]]
    words = [word for text in texts for word in text]
    made = []
    pairs, shares = random.integers(len(texts), size=(count, 2)), random.random((count, 3))
    for (first, second), (kind, head, tail) in zip(pairs.tolist(), shares.tolist(), strict=True):
        one, other = texts[first], texts[second]
        if kind < 0.5:
            result = one[: 1 + int(head * len(one))] + other[int(tail * len(other)) :]
        else:
            drawn = random.integers(4 * len(words), size=len(one)).tolist()
            result = [words[d] if d < len(words) else w for w, d in zip(one, drawn, strict=True)]
        made.append(" ".join(result))
    context = {
        role: values[random.integers(len(texts), size=count)] for role, values in inputs.items()
    }
    return context | {"text": np.array(made, object)}
