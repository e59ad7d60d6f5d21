"""A2Text-Net: side signals that pass a chi-squared test, joined to the embedded text."""

import keras
import tensorflow as tf
from keras import layers, ops

from a2text.features.chi_squared import choose_signals
from a2text.fields import Fields
from a2text.members.network import Encoder
from a2text.members.protocol import Fold, State
from a2text.members.words import WordMember
from a2text.networks.layers import MaxPool, PlacePool
from a2text.text.vocabulary import Vocabulary


class A2TextNet(WordMember):
    reads = (*WordMember.reads, "signals")

    def adapt(self, fold: Fold) -> State:
        chosen = choose_signals(fold.fields["signals"], fold.targets)
        return super().adapt(fold) | {"signals": chosen}

    def encoder(self, state: State) -> Encoder:
        encode_words = super().encoder(state)
        chosen = Vocabulary(state["signals"])

        def encode(fields: Fields) -> dict[str, tf.Tensor]:
            signals = fields["signals"]
            places = [tf.cast(signals.value_rowids(), tf.int32), chosen.positions(signals.values)]
            counts = tf.scatter_nd(
                tf.stack(places, 1),
                tf.ones_like(signals.values, tf.float32),
                [signals.nrows(tf.int32), chosen.size + 1],
            )
            # The last column counts the signals not chosen. Zeroed, it leaves the network an
            # input even when no signal passes.
            counts = tf.pad(counts[:, :-1], [[0, 0], [0, 1]])
            return encode_words(fields) | {"signals": tf.math.log1p(counts)}

        return encode

    def body(self, state: State) -> tuple[dict[str, keras.KerasTensor], keras.KerasTensor]:
        inputs, embedded, mask = self.embed(state)
        inputs["signals"] = keras.Input((len(state["signals"]) + 1,), name="signals")
        text = [PlacePool()(embedded, mask), MaxPool()(embedded, mask)]
        joined = ops.concatenate([*text, inputs["signals"]], axis=1)
        return inputs, layers.Dense(128, activation="relu")(joined)
