"""Skip-gram word2vec, through gensim."""

import math
from collections.abc import Iterator

import numpy as np

from a2text.text.ragged import Ragged

# Small corpora need many passes and large ones few, so the work is budgeted in tokens.
_TOKEN_BUDGET = 600_000


class _Sentences:
    def __init__(self, rows: Ragged) -> None:
        self._rows = rows

    def __iter__(self) -> Iterator[list[int]]:
        return (row.tolist() for row in self._rows)


def train_word2vec(sentences: Ragged, words: int, width: int, seed: int) -> np.ndarray:
    """A vector for each of the ids ``0 .. words - 1`` that ``sentences`` is made of."""
    from gensim.models import Word2Vec  # Slow to import, and most workers never need it.

    # The networks tune the vectors further, so a few passes with long steps do as well as many.
    # More than one worker thread would make the result vary from run to run.
    model = Word2Vec(
        vector_size=width, window=3, sg=1, negative=3, alpha=0.05, min_count=1, workers=1, seed=seed
    )
    model.build_vocab_from_freq(dict(enumerate(np.bincount(sentences.values).tolist())))
    epochs = min(math.ceil(_TOKEN_BUDGET / len(sentences.values)), 20)
    # Lists are quicker to go through again, and a corpus that is read again is a small one.
    listed = list(_Sentences(sentences)) if epochs > 1 else _Sentences(sentences)
    model.train(listed, total_examples=len(sentences), epochs=epochs)
    return model.wv.vectors[[model.wv.key_to_index[word] for word in range(words)]]
