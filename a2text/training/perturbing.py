"""New texts made from a corpus's own."""

from collections import defaultdict

import numpy as np

from a2text.text.roles import Inputs

_MAX_WORDS = 200
# Crossing keeps the place of every word, so a larger corpus gives it an even sample.
_MOST_CROSSED_TEXTS = 100_000


def perturbed(inputs: Inputs, count: int, seed: int, spliced: float = 0.5) -> Inputs:
    """``count`` rows: one text's opening with another's ending, or a text with words swapped.

    ``spliced`` is the share of the first kind. Each has the context of a row of ``inputs`` drawn
    at random, so that no author is tied to a text.
    """
    random = np.random.default_rng(seed)
    texts = _words(inputs["text"])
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
    return _with_context(made, inputs, random)


def crossed(inputs: Inputs, count: int, seed: int) -> Inputs:
    """``count`` rows that leave one text of ``inputs`` for another, at a word that both have.

    They read more like real texts than those that are spliced anywhere. Texts that share no
    word are perturbed.
    """
    random = np.random.default_rng(seed)
    texts = _words(inputs["text"][:: 1 + len(inputs["text"]) // _MOST_CROSSED_TEXTS])
    places = defaultdict(list)
    for row, text in enumerate(texts):
        for place, word in enumerate(text[1:-1], 1):
            places[word].append((row, place))
    shared = [found for found in places.values() if found[0][0] != found[-1][0]]
    if not shared:
        return perturbed(inputs, count, seed)
    shares = np.array([len(found) - 1 for found in shared], float)
    made = []
    joins = random.choice(len(shared), count, p=shares / shares.sum())
    for join, (one, step) in zip(joins.tolist(), random.random((count, 2)).tolist(), strict=True):
        found = shared[join]
        index = int(one * len(found))
        (first, leaves) = found[index]
        (second, enters) = found[index - 1 - int(step * (len(found) - 1))]
        made.append(" ".join(texts[first][:leaves] + texts[second][enters:]))
    return _with_context(made, inputs, random)


def _words(texts: np.ndarray) -> list[list[str]]:
    return [text.split()[:_MAX_WORDS] or [""] for text in texts]


def _with_context(texts: list[str], inputs: Inputs, random: np.random.Generator) -> Inputs:
    context = {
        role: values[random.integers(len(values), size=len(texts))]
        for role, values in inputs.items()
    }
    return context | {"text": np.array(texts, object)}
