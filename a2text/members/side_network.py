"""A CNN that learns another task, such as personality, and lends its last hidden layer."""

from typing import Annotated

import keras
from keras import layers

from a2text.corpora.corpus import Corpus
from a2text.members.fold import Fold, State
from a2text.members.word_vectors import WordVectors
from a2text.members.words import WordMember
from a2text.networks.layers import convolutional_reader
from a2text.text.fields import TextPipeline, corpus_fields
from a2text.text.options import AS_WRITTEN, TextOptions


class SideNetwork(WordMember):
    """Train it with ``learn``, and read its features with ``hidden``."""

    max_rounds = 6
    widths: Annotated[tuple[int, ...], "the width of each convolution"] = (1, 3)
    filters: Annotated[int, "filters of each width"] = 32
    hidden_units: Annotated[int, "the width of the last hidden layer"] = 32

    def body(self, state: State) -> tuple[dict[str, keras.KerasTensor], keras.KerasTensor]:
        inputs, embedded, mask = self.embed(state)
        features = convolutional_reader(embedded, mask, self.widths, self.filters)
        return inputs, layers.Dense(self.hidden_units, activation="tanh")(features)

    def learn(self, corpus: Corpus, seed: int, options: TextOptions = AS_WRITTEN) -> State:
        """Train on all of ``corpus``, with this ``seed`` and text ``options``."""
        fields = corpus_fields(self.reads, {"text": corpus.texts}, TextPipeline(options))
        vectors = WordVectors().for_fold(fields["words"], seed)
        return self.fit(
            Fold(fields, corpus.targets, corpus.groups, seed, vectors, task=corpus.task)
        )
