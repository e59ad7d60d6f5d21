"""A CNN that learns another task, such as personality, and lends its last hidden layer."""

import keras
from keras import layers

from a2text.corpora.corpus import Corpus
from a2text.embeddings.words import train_word_vectors
from a2text.fields import TextPath, corpus_fields
from a2text.members.protocol import Fold, State
from a2text.members.words import WordMember
from a2text.networks.fitting import Schedule
from a2text.networks.layers import convolutional_reader
from a2text.text.options import AS_WRITTEN, TextOptions


class SideNetwork(WordMember):
    schedule = Schedule(learning_rate=0.004, max_rounds=6)

    def body(self, state: State) -> tuple[dict[str, keras.KerasTensor], keras.KerasTensor]:
        inputs, embedded, mask = self.embed(state)
        features = convolutional_reader(embedded, mask, widths=(1, 3), filters=32)
        return inputs, layers.Dense(32, activation="tanh")(features)

    def learn(self, corpus: Corpus, seed: int, options: TextOptions = AS_WRITTEN) -> State:
        fields = corpus_fields(self.reads, {"text": corpus.texts}, TextPath(options))
        vectors = train_word_vectors(fields["words"], "word2vec", seed)
        return self.fit(Fold(fields, corpus.targets, corpus.groups, seed, vectors))
