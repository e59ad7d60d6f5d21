"""Which language a corpus is in."""

from collections import Counter

import numpy as np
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
    sample = [text[:_MAX_CHARACTERS] for text in texts[:: 1 + len(texts) // _SAMPLE]]
    # Tags, placeholders and numbers look English, or like nothing, in every language.
    words = rewrite(clean(sample), [(r"<\w+>|#\S+|[^\pL\pM']+", " ")]).to_pylist()
    words = [text.lower() for text in words if text.strip()]
    passages = (" ".join(words[i : i + _TOGETHER]) for i in range(0, len(words), _TOGETHER))
    found = Counter(py3langid.classify(passage)[0] for passage in passages)
    del found[_NO_LANGUAGE]
    if found[ENGLISH] >= _ENGLISH_SHARE * found.total():
        return ENGLISH
    del found[ENGLISH]
    return found.most_common(1)[0][0]
