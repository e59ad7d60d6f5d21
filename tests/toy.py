"""Made-up rows with a planted cue."""

import itertools
import sys

import numpy as np
import pandas as pd

WORDS = ["".join(parts) for parts in itertools.product("bdklmnpst", "aeiou", "gnrv")]
CUE = "totally!!"
AWKWARD = [
    "",
    "   ",
    "😒",
    "👨‍👩‍👧‍👦🇬🇧",
    "这真是太好了",
    "отлично, просто отлично",
    "#sarcasm",
    "\x00",
    "a" * 5000,
    "so very long, " * 7000,
]
COMMAND = [sys.executable, "-m", "a2text"]


def sentences(rows, seed=0):
    random = np.random.default_rng(seed)
    return [" ".join(random.choice(WORDS, random.integers(5, 11))) for _ in range(rows)]


def frame(rows=240, seed=0):
    cued = np.arange(rows) % 2 == 0
    texts = [f"{t} {CUE}" if c else t for t, c in zip(sentences(rows, seed), cued, strict=True)]
    return pd.DataFrame({"text": texts, "label": np.where(cued, "sarcastic", "sincere")})


def corpus(rows=240, seed=0):
    data = frame(rows, seed)
    return corpus_of(data[["text"]], data["label"])


def corpus_of(X, y, groups=None):
    from a2text.corpora.columns import Columns
    from a2text.corpora.frames import corpus_from_frame

    return corpus_from_frame(X, y, groups, Columns())


def corpus_with_markup():
    """Its first row is mislabelled, so that a report shows it among the mistakes."""
    data = frame()
    data.loc[0] = [f"<script>document.title = 'run'</script> {'w' * 300} {CUE} {CUE}", "sincere"]
    return corpus_of(data[["text"]], data[["label"]].set_axis([r"<b>$\\frac{</b>"], axis=1))
