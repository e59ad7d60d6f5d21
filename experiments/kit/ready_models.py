"""The ready models' recipes: what each learns from, and how its file is calibrated."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.optimize import minimize
from scipy.special import expit, logit

from a2text.pretrained.names import DEFAULT_ENCODER, pinned_name
from experiments.kit.adapter_training import Recipe
from experiments.kit.ready_corpora import CONTRASTS

LARGE = "general-large"
# Rows from each source: for the large model, and for the small one.
MIX = {
    "isarcasm": (4000, 4000),
    "twitter": (3500, 4300),
    "ghosh": (5000, 14_000),
    "ghosh-replies": (2200, 3100),
    "sign": (1500, 2500),
    "reddit": (3400, 3900),
    "sarc-main": (6000, 17_000),
    "sarc-kaggle": (4000, 12_000),
    "sarc-pol": (2000, 5000),
    "iac": (4500, 8400),
    "csc": (3000, 5000),
    "flute": (1000, 2000),
    "goemotions": (2000, 4000),
    "headlines": (1200, 2500),
    CONTRASTS: (10_000, 10_000),
}
# How often a row is read, for the same two. The default is once.
REPEATS = {"isarcasm": (2, 3), CONTRASTS: (2, 4)}
# A source with no sarcasm would teach nothing under its true base rate.
_LEAST_RATE = 0.2


def mixed_rows(training: pd.DataFrame, is_large: bool, seed: int) -> pd.DataFrame:
    """A model's rows of ``training``, drawn with ``seed``. If it ``is_large``, they are fewer."""
    rows = training.sample(frac=1, random_state=seed)
    sizes = rows["source"].map({name: sizes[not is_large] for name, sizes in MIX.items()})
    # The complaints teach that anger is not sarcasm, which in real text it often is.
    is_spare = (rows["kind"] == "complaint") & (np.arange(len(rows)) % 2 == 0)
    rows = rows[(rows.groupby("source").cumcount() < sizes) & ~is_spare]
    repeats = [REPEATS.get(name, (1, 1))[not is_large] for name in rows["source"]]
    return rows.iloc[np.repeat(np.arange(len(rows)), repeats)]


def lessons_of(rows: pd.DataFrame) -> pd.DataFrame:
    """``rows``, with what ``train_adapter`` needs in order to learn their labels."""
    # Given each source's base rate, a model has less to gain from telling the sources apart.
    rates = rows.groupby("source")["label"].transform("mean").clip(_LEAST_RATE, 1 - _LEAST_RATE)
    return rows.assign(
        target=rows["label"], offset=logit(rates), contrast=1.0 * (rows["source"] == CONTRASTS)
    )
