"""A2Text-Net: side signals that pass a chi-squared test, joined to the embedded text."""

from collections.abc import Sequence
from typing import Annotated

import keras
import pandas as pd
import tensorflow as tf
from keras import layers, ops

from a2text.features.chi_squared import FALSE_DISCOVERY_RATE, choose_signals, signal_table
from a2text.members.base import AnalysedCorpus
from a2text.members.network import Vectoriser
from a2text.members.protocol import Fold, State
from a2text.members.words import WordMember
from a2text.networks.layers import MaxPool, PlacePool
from a2text.text.fields import SIGNAL_GLOSSARY, Fields
from a2text.text.vocabulary import Vocabulary


class A2TextNet(WordMember):
    """Its state lists the chosen signals' hashes, under ``signals``."""

    reads = (*WordMember.reads, "signals")
    false_discovery_rate: Annotated[float, "the level of the chi-squared test"] = (
        FALSE_DISCOVERY_RATE
    )
    hidden_units: Annotated[int, "the width of the last hidden layer"] = 128

    def adapt(self, fold: Fold) -> State:
        chosen = choose_signals(fold.fields["signals"], fold.targets, self.false_discovery_rate)
        return super().adapt(fold) | {"signals": chosen}

    def vectoriser(self, state: State) -> Vectoriser:
        vectorise_words = super().vectoriser(state)
        chosen = Vocabulary(state["signals"])

        def vectorise(fields: Fields) -> dict[str, tf.Tensor]:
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
            return vectorise_words(fields) | {"signals": tf.math.log1p(counts)}

        return vectorise

    def body(self, state: State) -> tuple[dict[str, keras.KerasTensor], keras.KerasTensor]:
        inputs, embedded, mask = self.embed(state)
        inputs["signals"] = keras.Input((len(state["signals"]) + 1,), name="signals")
        text = [PlacePool()(embedded, mask), MaxPool()(embedded, mask)]
        joined = ops.concatenate([*text, inputs["signals"]], axis=1)
        return inputs, layers.Dense(self.hidden_units, activation="relu")(joined)

    def tables(self, states: Sequence[State], rows: AnalysedCorpus) -> dict[str, pd.DataFrame]:
        corpus, fields, chosen = rows.corpus, rows.fields, [state["signals"] for state in states]
        table = signal_table(
            fields["signals"], corpus.targets, corpus.label_names, fields[SIGNAL_GLOSSARY], chosen
        )
        return {"signals": table}
