"""A2Text-Net: side signals that pass a chi-squared test, joined to the embedded text."""

from collections.abc import Sequence
from typing import Annotated

import keras
import pandas as pd
import tensorflow as tf
from keras import layers, ops

from a2text.features.chi_squared import (
    FALSE_DISCOVERY_RATE,
    choose_signals,
    signal_table,
    signal_tests,
)
from a2text.features.levels import (
    CHOSEN,
    FEATURE_FIELDS,
    choose_features,
    feature_table,
    feature_vectoriser,
    feature_width,
)
from a2text.members.base import AnalysedCorpus
from a2text.members.fold import Fold, State
from a2text.members.network import Vectoriser
from a2text.members.options import ZERO_OR_MORE, Search, Within
from a2text.members.words import WordMember
from a2text.networks.layers import MaxPool, PlacePool
from a2text.networks.ngram_bags import BagLogits, adapt_bags, bag_inputs, bag_vectoriser
from a2text.text.fields import SIGNAL_GLOSSARY, Fields
from a2text.text.vocabulary import Vocabulary

_NGRAMS = ("word_ngrams", "character_ngrams")


class A2TextNet(WordMember):
    """Its state lists the chosen signals' hashes, under ``signals``."""

    reads = (*WordMember.reads, "signals", *FEATURE_FIELDS, *_NGRAMS)
    code_revision = 1
    false_discovery_rate: Annotated[
        float, "the level of the chi-squared test", Within(0, 1), Search(0.001, 0.5)
    ] = FALSE_DISCOVERY_RATE
    hidden_units: Annotated[int, "the width of the last hidden layer", Search(32, 256)] = 128
    # Pooled word vectors cannot see word pairs, or the words inside a hashtag.
    ngram_gain: Annotated[
        float, "the scale of the direct path from n-grams; 0 for none", ZERO_OR_MORE, Search(1, 8)
    ] = 3.0

    @property
    def _families(self) -> tuple[str, ...]:
        return _NGRAMS if self.ngram_gain else ()

    def adapt(self, fold: Fold) -> State:
        chosen = choose_signals(
            fold.fields["signals"], fold.tested_targets(), self.false_discovery_rate, fold.task
        )
        features = choose_features(
            fold.fields,
            fold.tested_targets(fold.fields["feature_keys"]),
            fold.task,
            self.false_discovery_rate,
        )
        bags = (
            adapt_bags(_NGRAMS, fold.fields, fold.targets, fold.weights) if self.ngram_gain else {}
        )
        return super().adapt(fold) | {"signals": chosen} | features | bags

    def vectoriser(self, state: State) -> Vectoriser:
        vectorise_words = super().vectoriser(state)
        chosen = Vocabulary(state["signals"])
        features = {CHOSEN: feature_vectoriser(state)} if len(state[CHOSEN]) else {}
        bags = [bag_vectoriser(name, state) for name in self._families]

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
            ngrams = {name: part for bag in bags for name, part in bag(fields).items()}
            beside = {name: vector(fields) for name, vector in features.items()}
            return vectorise_words(fields) | {"signals": tf.math.log1p(counts)} | beside | ngrams

        return vectorise

    def body(self, state: State) -> tuple[dict[str, keras.KerasTensor], keras.KerasTensor]:
        inputs, embedded, mask = self.embed(state)
        inputs["signals"] = keras.Input((len(state["signals"]) + 1,), name="signals")
        text = [PlacePool()(embedded, mask), MaxPool()(embedded, mask)]
        if len(state[CHOSEN]):
            inputs[CHOSEN] = keras.Input((feature_width(state),), name=CHOSEN)
        side = [inputs[name] for name in ("signals", CHOSEN) if name in inputs]
        joined = ops.concatenate([*text, *side], axis=1)
        return inputs, layers.Dense(self.hidden_units, activation="relu")(joined)

    def shortcuts(
        self, state: State, inputs: dict[str, keras.KerasTensor]
    ) -> list[keras.KerasTensor]:
        logits = []
        for name in self._families:
            inputs |= (own := bag_inputs(name))
            logits.append(BagLogits(self.ngram_gain * state[f"{name}_leaning"])(*own.values()))
        return logits

    def tables(self, states: Sequence[State], rows: AnalysedCorpus) -> dict[str, pd.DataFrame]:
        corpus, fields, chosen = rows.corpus, rows.fields, [state["signals"] for state in states]
        tests = signal_tests(fields["signals"], corpus.tested_targets, corpus.task)
        return {
            "signals": signal_table(tests, corpus.label_names, fields[SIGNAL_GLOSSARY], chosen),
            "features": feature_table(corpus, fields, states),
        }
