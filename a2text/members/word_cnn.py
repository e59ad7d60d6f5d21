"""A convolutional network over words."""

import keras

from a2text.members.protocol import State
from a2text.members.words import WordMember
from a2text.networks.layers import convolutional_reader


class WordCNN(WordMember):
    def body(self, state: State) -> tuple[dict[str, keras.KerasTensor], keras.KerasTensor]:
        inputs, embedded, mask = self.embed(state)
        return inputs, convolutional_reader(embedded, mask, widths=(1, 2, 3), filters=64)
