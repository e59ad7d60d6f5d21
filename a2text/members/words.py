"""The base of the networks that read words."""

from collections.abc import Mapping
from typing import Annotated

import keras
import numpy as np
import tensorflow as tf
from keras import layers, ops

from a2text.members.fold import Fold, State
from a2text.members.network import NetworkMember, Vectoriser
from a2text.members.options import SHARE, Search, Within
from a2text.networks.layers import (
    LargeEmbedding,
    TokenDropout,
    channel_dropout,
    mask_of,
    sequence_input,
)
from a2text.text.analysis import MAX_TAGGED_TOKENS, SUFFIX_BUCKETS
from a2text.text.fields import Fields
from a2text.text.sequences import Frame, usual_length
from a2text.text.tagger import TAG_COUNT
from a2text.text.tokens import Kind
from a2text.text.vocabulary import RESERVED, Vocabulary


class WordMember(NetworkMember):
    """Subclass it and write ``body``, starting from ``embed``."""

    # What stays known about a word outside the vocabulary: ids, and their embedding's width.
    traits: Mapping[str, tuple[int, int]] = {
        "tags": (TAG_COUNT, 12),
        "kinds": (len(Kind), 4),
        "suffixes": (SUFFIX_BUCKETS, 16),
    }
    reads: tuple[str, ...] = ("words", *traits)
    uses_word_vectors = True
    learning_rate, dropout = 0.004, 0.2
    max_words: Annotated[
        int, "words read, from the opening and ending", Within(1, MAX_TAGGED_TOKENS)
    ] = 50
    word_dropout: Annotated[
        float, "the share of words that train as unknown", SHARE, Search(0, 0.6)
    ] = 0.33
    channel_dropout: Annotated[
        float, "the share of the embedding's channels dropped", SHARE, Search(0, 0.4)
    ] = 0.1

    def adapt(self, fold: Fold) -> State:
        length = usual_length(fold.fields["words"].lengths(), self.max_words)
        width = np.array(fold.word_vectors["vectors"].shape[1])
        return {"words": fold.word_vectors["keys"], "word_width": width, "length": length}

    def vectoriser(self, state: State) -> Vectoriser:
        vocabulary = Vocabulary(state["words"])

        def vectorise(fields: Fields) -> dict[str, tf.Tensor]:
            frame = Frame(fields["words"], int(state["length"]))
            traits = {name: frame(fields[name].values + RESERVED) for name in self.traits}
            return {"words": frame(vocabulary.token_ids(fields["words"].values)), **traits}

        return vectorise

    def word_table(self, state: State) -> layers.Embedding:
        return LargeEmbedding(
            RESERVED + len(state["words"]), int(state["word_width"]), name="word_vectors"
        )

    def embed(
        self, state: State, table: layers.Embedding | None = None
    ) -> tuple[dict[str, keras.KerasTensor], keras.KerasTensor, keras.KerasTensor]:
        """The inputs, each token's vector and the mask."""
        inputs = {name: sequence_input(name) for name in ("words", *self.traits)}
        table = table or self.word_table(state)
        parts = [table(TokenDropout(self.word_dropout)(inputs["words"]))]
        for name, (ids, width) in self.traits.items():
            parts.append(layers.Embedding(RESERVED + ids, width)(inputs[name]))
        embedded = channel_dropout(ops.concatenate(parts, axis=2), self.channel_dropout)
        return inputs, embedded, mask_of(inputs["words"])

    def initialise(self, model: keras.Model, fold: Fold) -> None:
        table = model.get_layer("word_vectors").embeddings
        table.assign(np.concatenate([table.numpy()[:RESERVED], fold.word_vectors["vectors"]]))
