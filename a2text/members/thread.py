"""A network in which the text attends to the words of its thread."""

from collections.abc import Mapping
from typing import Annotated

import keras
import numpy as np
import tensorflow as tf
from keras import layers, ops

from a2text.members.fold import Fold, State
from a2text.members.network import Vectoriser
from a2text.members.options import SHARE, Search
from a2text.members.words import WordMember
from a2text.networks.layers import (
    TokenDropout,
    attention_pool,
    convolutional_reader,
    mask_of,
    sequence_input,
)
from a2text.text.context import MAX_TURN_WORDS, MAX_TURNS
from a2text.text.fields import Fields
from a2text.text.sequences import Frame
from a2text.text.vocabulary import END, RESERVED, START, Vocabulary

_THREAD_INPUTS = ("thread_words", "thread_distances")


class Thread(WordMember):
    reads = (*WordMember.reads, "echoes", *_THREAD_INPUTS)
    traits: Mapping[str, tuple[int, int]] = {**WordMember.traits, "echoes": (2, 8)}
    widths: Annotated[tuple[int, ...], "the width of each convolution"] = (1, 3)
    filters: Annotated[int, "filters of each width", Search(32, 128)] = 64
    thread_width: Annotated[int, "the width of the attention over the thread"] = 32
    # So that a missing thread is nothing new.
    thread_dropout: Annotated[float, "the share of rows that train without their thread", SHARE] = (
        0.1
    )

    def vectoriser(self, state: State) -> Vectoriser:
        vectorise_words, vocabulary = super().vectoriser(state), Vocabulary(state["words"])

        def vectorise(fields: Fields) -> dict[str, tf.Tensor]:
            frame = Frame(fields["thread_words"], MAX_TURNS * MAX_TURN_WORDS)
            return vectorise_words(fields) | {
                "thread_words": frame(vocabulary.token_ids(fields["thread_words"].values)),
                "thread_distances": frame(fields["thread_distances"].values + RESERVED),
            }

        return vectorise

    def training_inputs(self, state: State, fold: Fold) -> dict[str, np.ndarray]:
        inputs = super().training_inputs(state, fold)
        alone = np.random.default_rng(fold.seed).random(len(fold.targets)) < self.thread_dropout
        for name in _THREAD_INPUTS:
            inputs[name][alone] = 0
            inputs[name][alone, :2] = START, END
        inputs["echoes"][alone] = np.minimum(inputs["echoes"][alone], RESERVED)
        return inputs

    def body(self, state: State) -> tuple[dict[str, keras.KerasTensor], keras.KerasTensor]:
        table, width = self.word_table(state), self.thread_width
        inputs, embedded, mask = self.embed(state, table)
        text = convolutional_reader(embedded, mask, self.widths, self.filters)

        words, distances = (inputs.setdefault(n, sequence_input(n)) for n in _THREAD_INPUTS)
        turns = layers.Embedding(RESERVED + 2, width)(distances)
        heard = layers.Dense(width)(table(TokenDropout(self.word_dropout)(words))) + turns
        query = layers.Dense(width, activation="tanh")(text)
        thread = attention_pool(heard, mask_of(words), query)
        joined = ops.concatenate([query, thread, query * thread], axis=1)
        return inputs, ops.concatenate([text, layers.Dense(width, "relu")(joined)], axis=1)
