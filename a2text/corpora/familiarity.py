"""Whether new texts resemble a run's training texts, judged by their commonest tokens."""

import re
import unicodedata
import zlib
from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np

from a2text.corpora.cleaning import clean

# The share of each bucket of tokens, and of each script. No text can be read from it.
Profile = dict[str, Any]

SAMPLE_ROWS, MIN_ROWS = 2000, 10
_BUCKETS, _MAX_CHARACTERS = 256, 600
_TOKEN = re.compile(r"\w+|\S")
# One class of a corpus is up to 0.03 from the whole, and tweets are 0.15 or more from headlines.
_FAR, _ERRORS = 0.1, 2.5
_RARE_SCRIPT = 0.01


def _sample(texts: Sequence[str] | np.ndarray) -> list[str]:
    some = [text[:_MAX_CHARACTERS] for text in texts[:: 1 + len(texts) // SAMPLE_ROWS]]
    return list(filter(None, clean(some).to_pylist()))


def _token_shares(texts: list[str]) -> np.ndarray:
    """``[texts, buckets]``"""
    buckets = ([zlib.crc32(t.encode()) % _BUCKETS for t in _TOKEN.findall(x)] or [0] for x in texts)
    shares = [np.bincount(row, minlength=_BUCKETS) / len(row) for row in buckets]
    return np.reshape(shares, (-1, _BUCKETS))


def _script_shares(texts: list[str]) -> dict[str, float]:
    scripts: Counter[str] = Counter()
    for letter, count in Counter(re.sub("<url>|<user>", "", "".join(texts))).items():
        if letter.isalpha():
            scripts[unicodedata.name(letter, "other").split()[0].title()] += count
    return {script: round(count / scripts.total(), 4) for script, count in scripts.items()}


def profile(texts: np.ndarray) -> Profile:
    """What a run keeps of the ``texts`` of one source."""
    sample = _sample(texts) or ["."]
    tokens = _token_shares(sample).mean(0).round(5).tolist()
    return {"tokens": tokens, "rows": len(sample), "scripts": _script_shares(sample)}


def distance(shares: np.ndarray, known: Profile) -> tuple[float, float]:
    """A chi-squared distance from texts with these ``shares`` to ``known``, and its error.

    It comes from pairs of different texts, so a few rows are no further on average than many.
    """
    usual, count = np.array(known["tokens"]), len(shares)
    gaps = (shares - usual) / np.sqrt(usual + 1 / _BUCKETS)
    with_others = (gaps @ gaps.sum(0) - (gaps**2).sum(1)) / (count - 1)
    # The profile is itself a sample.
    noise = gaps.var(0).sum() / known["rows"]
    return float(with_others.mean() - noise), float(2 * with_others.std() / np.sqrt(count))


def unfamiliarity(texts: Sequence[str] | np.ndarray, profiles: Sequence[Profile]) -> str | None:
    """A sentence, if ``texts`` are unlike every source that has one of the ``profiles``."""
    if not profiles or not (sample := _sample(texts)):
        return None
    scripts = _script_shares(sample)
    new = [s for s in scripts if all(p["scripts"].get(s, 0) < _RARE_SCRIPT for p in profiles)]
    if sum(scripts[script] for script in new) > 0.5:
        script = max(new, key=lambda name: scripts[name]).replace("Cjk", "Chinese")
        return f"These texts are in {script} script, and the model's were not. Do not trust it."
    if len(distinct := list(dict.fromkeys(sample))) < MIN_ROWS:
        return None
    shares = _token_shares(distinct)
    if all(far - _ERRORS * error > _FAR for far, error in (distance(shares, p) for p in profiles)):
        return (
            "These texts are unlike those that the model was trained on, so its scores may be near "
            "chance. Check them on a few labelled rows."
        )
    return None
