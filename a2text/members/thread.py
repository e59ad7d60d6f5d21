"""A network in which the text attends to the words of its thread."""

from collections.abc import Mapping

import keras
import numpy as np
import tensorflow as tf
from keras import layers, ops

from a2text.fields import Fields
from a2text.members.network import Encoder
from a2text.members.protocol import Fold, State
from a2text.members.words import WordMember
from a2text.networks.layers import (
    TokenDropout,
    attention_pool,
    convolutional_reader,
    mask_of,
    sequence_input,
)
from a2text.text.context import MAX_TURN_WORDS, MAX_TURNS
from a2text.text.sequences import Frame
from a2text.text.vocabulary import END, RESERVED, START, Vocabulary

_THREAD_INPUTS = ("thread_words", "thread_distances")
# The share of rows that train without their thread, so that a missing one is nothing new.
_ALONE = 0.1
_WIDTH = 32


class Thread(WordMember):
    reads = (*WordMember.reads, "echoes", *_THREAD_INPUTS)
    traits: Mapping[str, tuple[int, int]] = {**WordMember.traits, "echoes": (2, 8)}

    def encoder(self, state: State) -> Encoder:
        encode_words, vocabulary = super().encoder(state), Vocabulary(state["words"])

        def encode(fields: Fields) -> dict[str, tf.Tensor]:
            frame = Frame(fields["thread_words"], MAX_TURNS * MAX_TURN_WORDS)
            return encode_words(fields) | {
                "thread_words": frame(vocabulary.token_ids(fields["thread_words"].values)),
                "thread_distances": frame(fields["thread_distances"].values + RESERVED),
            }

        return encode

    def training_inputs(self, state: State, fold: Fold) -> dict[str, np.ndarray]:
        inputs = super().training_inputs(state, fold)
        alone = np.random.default_rng(fold.seed).random(len(fold.targets)) < _ALONE
        for name in _THREAD_INPUTS:
            inputs[name][alone] = 0
            inputs[name][alone, :2] = START, END
        inputs["echoes"][alone] = np.minimum(inputs["echoes"][alone], RESERVED)
        return inputs

    def body(self, state: State) -> tuple[dict[str, keras.KerasTensor], keras.KerasTensor]:
        table = self.word_table(state)
        inputs, embedded, mask = self.embed(state, table)
        text = convolutional_reader(embedded, mask, widths=(1, 3), filters=64)

        words, distances = (inputs.setdefault(n, sequence_input(n)) for n in _THREAD_INPUTS)
        turns = layers.Embedding(RESERVED + 2, _WIDTH)(distances)
        heard = layers.Dense(_WIDTH)(table(TokenDropout(self.word_dropout)(words))) + turns
        query = layers.Dense(_WIDTH, activation="tanh")(text)
        thread = attention_pool(heard, mask_of(words), query)
        joined = ops.concatenate([query, thread, query * thread], axis=1)
        return inputs, ops.concatenate([text, layers.Dense(_WIDTH, "relu")(joined)], axis=1)
