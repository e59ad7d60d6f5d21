"""Small stand-ins for the public corpora, cut from the demo sample, for ``--quick``."""

import dataclasses
import zlib
from pathlib import Path

import numpy as np
import pandas as pd

from a2text import Columns
from a2text.research import Corpus, corpus_from_frame

SAMPLE = Path(__file__).parents[2] / "data" / "sample.csv"
_ROWS = 160
_LABELS = {"jigsaw": ["toxic"], "ucc": ["toxic", "sarcastic"], "essays": ["long"]}


def stand_in(name: str) -> Corpus:
    """Other rows for each name. Context and the labels other than sarcasm are made up."""
    seed = zlib.crc32(name.encode())
    sides = pd.read_csv(SAMPLE).groupby("label").sample(_ROWS // 2, random_state=seed)
    pair, random = np.arange(_ROWS) % (_ROWS // 2), np.random.default_rng(seed)
    toxic = random.random(_ROWS) < 0.4
    texts = sides["text"].reset_index(drop=True)
    labels = pd.DataFrame(
        {"sarcastic": sides["label"].to_numpy(), "toxic": toxic, "long": texts.str.len() > 50}
    )[_LABELS.get(name.partition(":")[0], ["sarcastic"])]
    inputs = pd.DataFrame({"text": texts.mask(toxic & ("toxic" in labels), texts + " You fool.")})
    if name.startswith("sarc-"):
        inputs["parent"] = [f"thread {number}" for number in pair]
        inputs["author"] = random.integers(0, 30, _ROWS).astype(str)
        inputs["forum"] = random.integers(0, 4, _ROWS).astype(str)
    groups = [f"{name} {number}" for number in pair] if name.startswith("sarc-pol") else None
    moods = random.choice(["negative", "neutral", "positive"], _ROWS)
    if name.startswith("tweeteval"):
        return corpus_from_frame(inputs, moods, None, Columns(multiclass=True))
    corpus = corpus_from_frame(inputs, labels, groups, Columns())
    return dataclasses.replace(corpus, others=pd.DataFrame({"sentiment": moods}))
