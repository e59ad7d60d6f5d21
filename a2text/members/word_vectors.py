"""The word vectors that the word networks start from: trained in each fold, or from a file."""

import hashlib
import logging
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Self

import numpy as np
import tensorflow as tf

from a2text.embeddings.vector_files import read_vectors
from a2text.embeddings.words import choose_word_vectors, train_word_vectors
from a2text.exceptions import InputError
from a2text.members.base import Member, Setup
from a2text.members.fold import State
from a2text.members.options import ZERO_OR_MORE
from a2text.members.registry import EMBEDDINGS
from a2text.text.batching import batches_by_size, row_sizes
from a2text.text.fields import FieldMakers, TextPipeline
from a2text.text.ragged import Ragged
from a2text.text.vocabulary import hashed

log = logging.getLogger(__name__)

# Trained vectors start small enough for a network to reshape them within an epoch.
_TRAINED_SCALE, _PUBLISHED_SCALE = 0.03, 0.15


@dataclass
class WordVectors(Member):
    """``source`` is a method or a file, whose content has the ``digest``. It is never stacked."""

    source: str = "word2vec"
    digest: str | None = None
    width: Annotated[int, "the width of a trained vector; a file has its own"] = 64
    max_words: Annotated[int, "the most words that have a vector"] = 30_000
    first_words: Annotated[int, "a file's first words, kept for texts to come", ZERO_OR_MORE] = (
        10_000
    )
    scale: Annotated[
        float, "a value's size at the start; 0 is 0.03, or 0.15 from a file", ZERO_OR_MORE
    ] = 0.0

    @classmethod
    def build(cls, setup: Setup) -> tuple[Self, FieldMakers]:
        source = setup.settings["embedding"]
        if source in EMBEDDINGS or setup.corpus is None:
            return cls(source), {}
        if not Path(source).is_file():
            raise InputError(f"--embedding takes word2vec, glove or a file; {source} is none.")
        with Path(source).open("rb") as file:
            return cls(source, hashlib.file_digest(file, "sha256").hexdigest()), {}

    def loaded(self) -> dict[str, str]:
        return {"embedding": self.digest or self.source}

    def published(self, texts: np.ndarray, pipeline: TextPipeline) -> State:
        """The file's vectors for the words of ``texts``, as ``pipeline`` reads them, if any."""
        if self.source in EMBEDDINGS:
            return {}
        counts: Counter[str] = Counter()
        for rows in batches_by_size(row_sizes({"text": texts}), 8192, 1_000_000):
            words = pipeline(["spelt_words"], {"text": tf.constant(texts[rows])})["spelt_words"]
            counts.update(map(bytes.decode, words.values.numpy()))
        found = read_vectors(self.source, counts, self.first_words)
        if not (covered := [count for word, count in counts.items() if word in found]):
            raise InputError(f"{self.source} has a vector for none of the corpus's words.")
        vectors = np.stack(list(found.values()))
        log.info(
            "Coverage of %s: %s of %s distinct words (%s), and %s of all tokens, at a width of %d.",
            self.source,
            f"{len(covered):,}",
            f"{len(counts):,}",
            f"{len(covered) / len(counts):.1%}",
            f"{sum(covered) / counts.total():.1%}",
            vectors.shape[1],
        )
        keys = hashed(tf.constant(list(found))).numpy()
        return {"keys": keys, "first_keys": keys[: self.first_words], "vectors": vectors}

    def for_fold(self, words: Ragged, seed: int, published: State | None = None) -> State:
        """The ``keys`` and ``vectors`` of a fold's ``words``, from any ``published`` ones."""
        if published:
            found = choose_word_vectors(words, published, self.max_words)
        else:
            found = train_word_vectors(words, self.source, self.width, self.max_words, seed)
        scale = self.scale or (_PUBLISHED_SCALE if published else _TRAINED_SCALE)
        return found | {"vectors": scale * found["vectors"]}
