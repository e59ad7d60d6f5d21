"""The networks that A2Text-Net's paper compares with, and the script that its authors released."""

import string

import keras
import numpy as np
import tensorflow as tf
from keras import layers, ops

from a2text import research
from a2text.research import Fields, Fold, State, WordMember

Body = tuple[dict[str, keras.KerasTensor], keras.KerasTensor]

TAGS = (
    "CC CD DT EX FW IN JJ JJR JJS LS MD NN NNS NNP NNPS PDT POS PRP PRP$ RB RBR RBS RP TO UH "
    "VB VBD VBG VBN VBP VBZ WDT WP WP$ WRB"
)
MARKS = sorted(set(string.punctuation) - set("^`|~\\"))


class WordsAlone(WordMember):
    """The members' vectors, dropout and early stopping, without tags or other traits."""

    traits = {}  # noqa: RUF012
    reads = ("words",)


class Dense(WordsAlone):
    def body(self, state: State) -> Body:
        inputs, embedded, mask = self.embed(state)
        pooled = [research.mean_pool(embedded, mask), research.MaxPool()(embedded, mask)]
        return inputs, layers.Dense(128, activation="relu")(ops.concatenate(pooled, axis=1))


class Lstm(WordsAlone):
    def body(self, state: State) -> Body:
        inputs, embedded, mask = self.embed(state)
        return inputs, research.MaxPool()(research.BidirectionalLSTM(48)(embedded, mask), mask)


class Gru(WordsAlone):
    def body(self, state: State) -> Body:
        inputs, embedded, mask = self.embed(state)
        return inputs, research.MaxPool()(layers.GRU(64, return_sequences=True)(embedded), mask)


class ReleasedA2Text(research.Rival):
    """No test and no emoji: 62 raw counts beside a flattened 6-wide embedding of 10,000 words."""

    reads = ("words", "signals")

    def fit_and_score(self, fold: Fold, held_out: Fields) -> np.ndarray:
        names = [f"tag {tag}" for tag in TAGS.split()] + [f"mark {mark}" for mark in MARKS]
        counted = research.hashed(tf.constant(names)).numpy().tolist()
        words = research.most_frequent(fold.fields["words"].values, 1, 10_000).tolist()
        ids = {word: number for number, word in enumerate(words, 2)}
        length = min(int(fold.fields["words"].lengths().max()), 50)

        def encode(fields: Fields) -> list[np.ndarray]:
            rows = [[ids.get(word, 1) for word in row.tolist()] for row in fields["words"]]
            counts = [(row[:, None] == counted).sum(0) for row in fields["signals"]]
            return [
                keras.utils.pad_sequences(rows, length, padding="post"),
                np.array(counts, np.float32),
            ]

        keras.utils.set_random_seed(fold.seed)
        text, counts = keras.Input((length,), dtype="int32"), keras.Input((len(counted),))
        joined = ops.concatenate([layers.Flatten()(layers.Embedding(10_002, 6)(text)), counts], 1)
        hidden = layers.Dropout(0.2)(layers.Dense(64, activation="relu")(joined))
        model = keras.Model([text, counts], layers.Dense(1)(hidden))
        model.compile(
            "rmsprop", keras.losses.BinaryCrossentropy(from_logits=True), jit_compile=False
        )
        model.fit(encode(fold.fields), fold.targets, batch_size=256, epochs=10, verbose=0)
        return model(encode(held_out)).numpy()
