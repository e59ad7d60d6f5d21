"""New texts made from a corpus's own."""

import numpy as np

_MAX_WORDS = 200

Inputs = dict[str, np.ndarray]


def perturbed(inputs: Inputs, count: int, seed: int, spliced: float = 0.5) -> Inputs:
    """``count`` rows: one text's opening with another's ending, or a text with words swapped.

    ``spliced`` is the share of the first kind. Each has the context of a row of ``inputs`` drawn
    at random, so that no author is tied to a text.
    """
    random = np.random.default_rng(seed)
    texts = [text.split()[:_MAX_WORDS] or [""] for text in inputs["text"]]
    words = [word for text in texts for word in text]
    made = []
    pairs, shares = random.integers(len(texts), size=(count, 2)), random.random((count, 3))
    for (first, second), (kind, head, tail) in zip(pairs.tolist(), shares.tolist(), strict=True):
        one, other = texts[first], texts[second]
        if kind < spliced:
            result = one[: 1 + int(head * len(one))] + other[int(tail * len(other)) :]
        else:
            drawn = random.integers(4 * len(words), size=len(one)).tolist()
            result = [words[d] if d < len(words) else w for w, d in zip(one, drawn, strict=True)]
        made.append(" ".join(result))
    context = {
        role: values[random.integers(len(texts), size=count)] for role, values in inputs.items()
    }
    return context | {"text": np.array(made, object)}
