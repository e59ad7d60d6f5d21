"""The tfidf member's word weights, with their hashes turned back into words."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
import tensorflow as tf

from a2text.text.fields import TextPipeline
from a2text.text.ngrams import extended
from a2text.text.vocabulary import hashed

# An n-gram with a heavy weight is common enough to be in a sample of this size.
_SAMPLE_CHARACTERS = 1_500_000


def ngram_weights(
    texts: np.ndarray, pipeline: TextPipeline, states: Sequence[Mapping[str, np.ndarray]]
) -> pd.DataFrame:
    """The mean over the folds for each word and pair of words, with a column for each label."""
    sample = texts[:: 1 + sum(map(len, texts)) // _SAMPLE_CHARACTERS]
    spelt = pipeline(["spelt_words"], {"text": tf.constant(sample)})["spelt_words"]
    words, units = spelt.values.numpy(), hashed(spelt.values).numpy().astype(np.int64)
    follows = np.flatnonzero(np.diff(spelt.value_rowids().numpy()) == 0)
    singles = extended(1, units)
    keys = np.concatenate([singles, extended(singles[follows], units[follows + 1])])
    names = pd.Series(np.concatenate([words, words[follows] + b" " + words[follows + 1]]), keys)
    folds = [pd.DataFrame(s["word_ngrams_weights"], s["word_ngrams_keys"]) for s in states]
    weights = pd.concat(folds).groupby(level=0).sum() / len(states)
    names = names[~names.index.duplicated() & names.index.isin(weights.index)]
    return weights.loc[names.index].set_axis([name.decode() for name in names])
