"""A corpus's own label markers: tags that are frequent and all but confined to one class."""

from typing import Any

import numpy as np
import pyarrow.compute as pc
from scipy import sparse
from scipy.special import bdtr

from a2text.corpora.cleaning import clean, distinct_words, rewrite
from a2text.text import patterns

_MIN_ROWS, _RATIO, _CHANCE = 10, 20, 0.001
# Classes such as emotions have many true cues of this kind, each in a few rows. Tags that a class
# was collected by are in far more.
_CLASS_COVERAGE = 0.3
_PLACEHOLDERS = (patterns.URL_TOKEN, patterns.MENTION_TOKEN)
# Cleaned text has no control characters, so these can set tags apart and stand for their spaces.
_OPEN, _CLOSE, _SPACE = "\x01", "\x02", "\x03"
_ONLY_TAGS = (
    (patterns.TAG, rf"{_OPEN}\0{_CLOSE}"),
    (" ", _SPACE),
    (f"(?:^|{_CLOSE})[^{_OPEN}]*(?:{_OPEN}|$)", " "),
    (f"{_SPACE}? {_SPACE}?", " "),
)


def giveaway_tags(
    texts: np.ndarray, targets: np.ndarray, exclusive: bool = False
) -> list[dict[str, Any]]:
    """The tags among ``texts`` that give one of the ``targets`` away, the most frequent first.

    Each has its ``tag``, the index of the ``label``, and its ``positives`` and ``negatives``.
    If the targets are ``exclusive`` classes, a class's tags count only if they mark much of it.
    """
    rows = np.flatnonzero(pc.match_substring_regex(cleaned := clean(texts), patterns.TAG))
    held, tags = distinct_words(rewrite(pc.utf8_lower(cleaned.take(rows)), _ONLY_TAGS))
    ones = np.ones(len(held.values), np.int64)
    matrix = sparse.csr_array((ones, held.values, held.row_splits), (len(rows), len(tags)))
    found: dict[str, dict[str, Any]] = {}
    for label, target in enumerate(targets.T):
        classes = np.stack([target == 1, target == 0], 1).astype(np.int64)
        sizes, counts = classes.sum(0), matrix.T @ classes[rows]
        for own, other in ((0, 1), (1, 0))[: 2 - exclusive] if sizes.all() else ():
            confined = counts[:, own] / sizes[own] >= _RATIO * counts[:, other] / sizes[other]
            chance = bdtr(counts[:, other], counts.sum(1), sizes[other] / sizes.sum())
            marks = confined & (counts[:, own] >= _MIN_ROWS) & (chance < _CHANCE)
            covered = classes[rows, own] @ (matrix @ marks > 0)
            if exclusive and covered < _CLASS_COVERAGE * sizes[own]:
                continue
            for i in np.flatnonzero(marks):
                tag, (positives, negatives) = tags[i].replace(_SPACE, " "), counts[i].tolist()
                if tag not in _PLACEHOLDERS:
                    sides = {"positives": positives, "negatives": negatives}
                    found.setdefault(tag, {"tag": tag, "label": label} | sides)
    return sorted(found.values(), key=lambda x: (-x["positives"] - x["negatives"], x["tag"]))
