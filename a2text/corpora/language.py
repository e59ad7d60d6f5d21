"""Which language a corpus is in."""

import unicodedata
from collections import Counter

import numpy as np
import pandas as pd
import py3langid

from a2text.corpora.cleaning import clean, rewrite
from a2text.text.options import ENGLISH

# One short text is often mistaken, and a few together seldom are. More would hide a mixture.
_SAMPLE, _TOGETHER, _MAX_CHARACTERS = 900, 3, 300
_ENGLISH_SHARE = 0.6
# Its code for what is no language.
_NO_LANGUAGE = "zxx"


def detect_language(texts: np.ndarray) -> str:
    """The code for English if most of ``texts`` are, or else for their commonest other language."""
    # By their hashes, so that the order of the rows does not change the sample.
    hashes = np.sort(own := pd.util.hash_array(texts, categorize=False))
    nth_copy = np.arange(len(hashes), dtype=np.uint64) - hashes.searchsorted(hashes).astype(
        np.uint64
    )
    chosen = np.argsort(own)[np.argsort(pd.util.hash_array(hashes + nth_copy))[:_SAMPLE]]
    sample = [text[:_MAX_CHARACTERS] for text in texts[chosen]]
    # Tags, placeholders and numbers look English, or like nothing, in every language.
    words = rewrite(clean(sample), [(r"<\w+>|#\S+|[^\pL\pM']+", " ")]).to_pylist()
    # In a passage of two scripts, the one with more bytes to a letter would win.
    words = sorted((text.lower() for text in words if text.strip()), key=_usual_script)
    passages = (" ".join(words[i : i + _TOGETHER]) for i in range(0, len(words), _TOGETHER))
    found = Counter(py3langid.classify(passage)[0] for passage in passages)
    del found[_NO_LANGUAGE]
    if found[ENGLISH] >= _ENGLISH_SHARE * found.total():
        return ENGLISH
    del found[ENGLISH]
    return found.most_common(1)[0][0]


def _usual_script(text: str) -> str:
    scripts = Counter(unicodedata.name(one, "").partition(" ")[0] for one in text if one.isalpha())
    return max(scripts, key=scripts.__getitem__, default="")
