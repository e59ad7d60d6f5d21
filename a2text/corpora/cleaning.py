"""The models' text cleaning, on Arrow's RE2, for code that must not import TensorFlow."""

from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from a2text.text import patterns
from a2text.text.ragged import Ragged


def rewrite(texts: pa.Array, rewrites: Iterable[patterns.Rewrite]) -> pa.Array:
    for pattern, replacement in rewrites:
        texts = pc.replace_substring_regex(texts, pattern, replacement)
    return texts


def tidy(texts: Sequence[str] | np.ndarray) -> pa.Array:
    """Normalised text that still has its label markers."""
    limited = rewrite(pa.array(texts, pa.large_string()), [patterns.BEFORE_NORMALISING])
    return rewrite(pc.utf8_normalize(limited, "NFKC"), patterns.TIDY)


def clean(texts: Sequence[str] | np.ndarray) -> pa.Array:
    """The text as the models see it."""
    return rewrite(tidy(texts), [*patterns.MARKERS.values(), *patterns.SQUEEZE])


def distinct_words(spaced: pa.Array) -> tuple[Ragged, list[str]]:
    """Each text's set of space-separated words, as positions in the list that is also returned."""
    pieces = pc.ascii_split_whitespace(spaced)
    encoded = pieces.flatten().dictionary_encode()
    vocabulary = encoded.dictionary.to_pylist()
    size = max(len(vocabulary), 1)
    row = pc.list_parent_indices(pieces).to_numpy()
    pairs = pd.unique(row * size + encoded.indices.to_numpy())
    if "" in vocabulary:
        pairs = pairs[pairs % size != vocabulary.index("")]
    lengths = np.bincount(pairs // size, minlength=len(spaced))
    return Ragged.from_lengths(pairs % size, lengths), vocabulary
