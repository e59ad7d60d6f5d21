"""Copies of texts that show a student what its teacher makes of each word."""

import numpy as np

_MAX_WORDS = 200


def perturbed(inputs: dict[str, np.ndarray], count: int, seed: int) -> dict[str, np.ndarray]:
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
