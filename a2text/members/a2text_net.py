"""A2Text-Net: side signals that pass a chi-squared test, joined to the embedded text."""

from collections.abc import Sequence
from typing import Annotated

import keras
import numpy as np
import pandas as pd
import tensorflow as tf
from keras import layers, ops
from sklearn.linear_model import LogisticRegression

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
from a2text.members.base import AnalysedCorpus, Scorer
from a2text.members.fold import Fold, State
from a2text.members.network import Vectoriser
from a2text.members.options import ZERO_OR_MORE, Among, Search, Within
from a2text.members.words import WordMember
from a2text.networks.layers import FixedDense, MaxPool, PlacePool
from a2text.networks.ngram_bags import BagLogits, adapt_bags, bag_inputs, bag_vectoriser
from a2text.text.fields import SIGNAL_GLOSSARY, Fields, score_rows
from a2text.text.options import SIGNAL_FAMILIES
from a2text.text.ragged import Ragged
from a2text.text.vocabulary import Vocabulary
from ensembles.weights import weights_of

_NGRAMS = ("word_ngrams", "character_ngrams")
_SIGNALS = ("signals", "signal_amounts", "signal_families")


def _of_families(fields: Fields, families: Sequence[str]) -> Ragged:
    is_wanted = np.array([family in families for family in SIGNAL_FAMILIES])
    return fields["signals"].where(is_wanted[fields["signal_families"].values])


def _signal_vectoriser(keys: np.ndarray) -> Scorer:
    """Ops from fields to the logarithm of each text's amount of the signals with these ``keys``."""
    chosen = Vocabulary(keys)

    def vectorise(fields: Fields) -> tf.Tensor:
        signals = fields["signals"]
        places = [tf.cast(signals.value_rowids(), tf.int32), chosen.positions(signals.values)]
        amounts = tf.scatter_nd(
            tf.stack(places, 1),
            tf.cast(fields["signal_amounts"].values, tf.float32),
            [signals.nrows(tf.int32), chosen.size + 1],
        )
        # The last column counts the signals not chosen. Zeroed, it leaves the network an input
        # even when no signal passes.
        return tf.math.log1p(tf.pad(amounts[:, :-1], [[0, 0], [0, 1]]))

    return vectorise


class A2TextNet(WordMember):
    """Its state lists the chosen signals' hashes, under ``signals``."""

    reads = (*WordMember.reads, *_SIGNALS, *FEATURE_FIELDS, *_NGRAMS)
    code_revision = 1
    false_discovery_rate: Annotated[
        float, "the level of the chi-squared test", Within(0, 1), Search(0.001, 0.5)
    ] = FALSE_DISCOVERY_RATE
    families: Annotated[
        tuple[str, ...],
        f"the families of signals that are tested, or none: {', '.join(SIGNAL_FAMILIES)}",
        Among(tuple(SIGNAL_FAMILIES)),
    ] = tuple(SIGNAL_FAMILIES)
    hidden_units: Annotated[int, "the width of the last hidden layer", Search(32, 256)] = 128
    # Pooled word vectors cannot see word pairs, or the words inside a hashtag.
    ngram_gain: Annotated[
        float, "the scale of the direct path from n-grams; 0 for none", ZERO_OR_MORE, Search(1, 8)
    ] = 3.0

    @property
    def _bags(self) -> tuple[str, ...]:
        return _NGRAMS if self.ngram_gain else ()

    def _candidates(self, fields: Fields) -> Ragged:
        """The signals in ``fields`` that are of its families."""
        return _of_families(fields, self.families)

    def _direct_path(self, fold: Fold, chosen: np.ndarray) -> State:
        """A regression on those of the ``chosen`` signals that the user brought, if there are any.

        In the hidden layer alone, one input among hundreds is learned only once the words have
        been learned by heart.
        """
        is_own = np.isin(chosen, _of_families(fold.fields, ["own"]).values)
        if not is_own.any():
            return {}
        amounts = score_rows(
            _signal_vectoriser(chosen[is_own]), {n: fold.fields[n] for n in _SIGNALS}
        )[:, :-1]
        kernel = np.zeros((len(chosen) + 1, fold.targets.shape[1]), np.float32)
        for label, target in enumerate(fold.targets.T):
            if len(np.unique(target[known := np.isfinite(target)])) == 2:
                rows = (amounts[known], target[known], weights_of(fold.weights, known))
                kernel[:-1][is_own, label] = LogisticRegression().fit(*rows).coef_[0]
        return {"direct_kernel": kernel, "direct_bias": -amounts.mean(0) @ kernel[:-1][is_own]}

    def adapt(self, fold: Fold) -> State:
        chosen = choose_signals(
            self._candidates(fold.fields),
            fold.tested_targets(),
            self.false_discovery_rate,
            fold.task,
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
        signals = {"signals": chosen} | self._direct_path(fold, chosen)
        return super().adapt(fold) | signals | features | bags

    def vectoriser(self, state: State) -> Vectoriser:
        vectorise_words = super().vectoriser(state)
        vectorise_signals = _signal_vectoriser(state["signals"])
        features = {CHOSEN: feature_vectoriser(state)} if len(state[CHOSEN]) else {}
        bags = [bag_vectoriser(name, state) for name in self._bags]

        def vectorise(fields: Fields) -> dict[str, tf.Tensor]:
            ngrams = {name: part for bag in bags for name, part in bag(fields).items()}
            beside = {name: vector(fields) for name, vector in features.items()}
            return (
                vectorise_words(fields) | {"signals": vectorise_signals(fields)} | beside | ngrams
            )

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
        if "direct_kernel" in state:
            logits.append(
                FixedDense(state["direct_kernel"], state["direct_bias"])(inputs["signals"])
            )
        for name in self._bags:
            inputs |= (own := bag_inputs(name))
            logits.append(BagLogits(self.ngram_gain * state[f"{name}_leaning"])(*own.values()))
        return logits

    def tables(self, states: Sequence[State], rows: AnalysedCorpus) -> dict[str, pd.DataFrame]:
        corpus, fields, chosen = rows.corpus, rows.fields, [state["signals"] for state in states]
        tests = signal_tests(self._candidates(fields), corpus.tested_targets, corpus.task)
        return {
            "signals": signal_table(tests, corpus.label_names, fields[SIGNAL_GLOSSARY], chosen),
            "features": feature_table(corpus, fields, states),
        }
