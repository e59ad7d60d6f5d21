"""Word, character and part-of-speech n-grams under logistic regression."""

import functools
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Annotated

import numpy as np
import pandas as pd
import tensorflow as tf

from a2text.features.ngram_names import ngram_weights
from a2text.features.regression import STRENGTHS, TUNING_PARTS, fit_label
from a2text.features.tfidf import tfidf_matrix
from a2text.members.base import AnalysedCorpus, Member, Scorer
from a2text.members.fold import Fold, State
from a2text.members.options import ZERO_OR_MORE, Search
from a2text.text.fields import Fields
from a2text.text.vocabulary import Vocabulary
from ensembles.folds import assign_folds


class NgramRegression(Member, ABC):
    """Each family of n-grams has unit length on its own, and is then weighted."""

    strengths: Annotated[tuple[float, ...], "the values of C that inner folds try"] = STRENGTHS
    max_ngrams: Annotated[int, "the most n-grams kept of each family"] = 300_000

    @property
    @abstractmethod
    def families(self) -> tuple[tuple[str, float], ...]:
        """The fields of n-grams, each with its weight."""

    @property
    def reads(self) -> tuple[str, ...]:  # type: ignore[override]
        return tuple(name for name, _ in self.families)

    def fit(self, fold: Fold) -> State:
        state: State = {}
        matrix, keys, idfs = tfidf_matrix(
            [(fold.fields[name], weight) for name, weight in self.families], self.max_ngrams
        )
        inner = assign_folds(fold.targets, fold.groups, TUNING_PARTS, fold.seed)
        fitted = [
            fit_label(matrix, target, inner, fold.seed, self.strengths, fold.weights)
            for target in fold.targets.T
        ]
        state["bias"] = np.array([bias for _, bias in fitted], np.float32)
        coefficients = np.stack([weights for weights, _ in fitted], 1)
        by_family = np.split(coefficients, np.cumsum([len(idf) for idf in idfs]))
        for index, (name, weight) in enumerate(self.families):
            state[f"{name}_keys"], state[f"{name}_idf"] = keys[index], idfs[index]
            state[f"{name}_weights"] = (weight * by_family[index]).astype(np.float32)
        return state

    def scorer(self, states: Sequence[State]) -> Scorer:
        families = {name: _FamilyScorer(name, states) for name in self.reads}
        bias = np.mean([state["bias"] for state in states], 0)

        def score(fields: Fields) -> tf.Tensor:
            return sum(family(*fields[name]) for name, family in families.items()) + bias

        return score


class Tfidf(NgramRegression):
    """The text's own n-grams."""

    character_weight: Annotated[
        float, "the scale of character n-grams beside words", ZERO_OR_MORE, Search(0.3, 2.5)
    ] = 1.0
    syntax_weight: Annotated[
        float, "the scale of n-grams of shapes and tags", ZERO_OR_MORE, Search(0.2, 2)
    ] = 1.0

    @property
    def families(self) -> tuple[tuple[str, float], ...]:
        return (
            ("word_ngrams", 1.0),
            ("word_triples", 0.6),
            ("character_ngrams", self.character_weight),
            ("shape_ngrams", 0.5 * self.syntax_weight),
            ("tag_ngrams", 0.5 * self.syntax_weight),
            ("mixed_ngrams", 0.7 * self.syntax_weight),
        )

    def tables(self, states: Sequence[State], rows: AnalysedCorpus) -> dict[str, pd.DataFrame]:
        return {"ngrams": ngram_weights(rows.corpus.texts, rows.pipeline, states)}


class _FamilyScorer:
    """All folds' models of one family in one table, so that an n-gram is looked up once."""

    def __init__(self, name: str, states: Sequence[State]) -> None:
        keys = functools.reduce(np.union1d, [state[f"{name}_keys"] for state in states])
        self._folds, self._labels = len(states), len(states[0]["bias"])
        squares = np.zeros((len(keys) + 1, self._folds), np.float32)
        products = np.zeros((len(keys) + 1, self._folds, self._labels), np.float32)
        for fold, state in enumerate(states):
            rows, idf = np.searchsorted(keys, state[f"{name}_keys"]), state[f"{name}_idf"]
            squares[rows, fold] = idf**2
            products[rows, fold] = idf[:, None] * state[f"{name}_weights"]
        self._vocabulary = Vocabulary(keys)
        self._squares = tf.Variable(squares, trainable=False)
        self._products = tf.Variable(products.reshape(len(products), -1), trainable=False)

    def __call__(self, ngrams: tf.RaggedTensor, counts: tf.RaggedTensor) -> tf.Tensor:
        # Each pair of an n-gram and a count is worked out once, and one op sums them into rows.
        radix = counts.dtype.max + 1
        pairs = tf.cast(ngrams.values, tf.int64) * radix + tf.cast(counts.values, tf.int64)
        distinct, which = tf.unique(pairs)
        places = self._vocabulary.positions(tf.cast(distinct // radix, tf.int32))
        frequency = 1 + tf.math.log(tf.cast(distinct % radix, tf.float32))[:, None]
        squares = tf.gather(self._squares, places) * frequency**2
        both = tf.concat([squares, tf.gather(self._products, places) * frequency], 1)
        totals = tf.sparse.segment_sum(
            both, which, ngrams.value_rowids(), num_segments=ngrams.nrows()
        )
        norms, sums = tf.sqrt(totals[:, : self._folds]), totals[:, self._folds :]
        by_fold = tf.reshape(sums, [-1, self._folds, self._labels])
        return tf.reduce_mean(tf.math.divide_no_nan(by_fold, norms[:, :, None]), 1)
