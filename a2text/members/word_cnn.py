"""A convolutional network over words."""

from typing import Annotated

import keras

from a2text.members.fold import State
from a2text.members.options import Search
from a2text.members.words import WordMember
from a2text.networks.layers import convolutional_reader


class WordCNN(WordMember):
    widths: Annotated[tuple[int, ...], "the width of each convolution"] = (1, 2, 3)
    filters: Annotated[int, "filters of each width", Search(32, 160)] = 64

    def body(self, state: State) -> tuple[dict[str, keras.KerasTensor], keras.KerasTensor]:
        inputs, embedded, mask = self.embed(state)
        return inputs, convolutional_reader(embedded, mask, self.widths, self.filters)
