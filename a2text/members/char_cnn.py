"""A convolutional network over characters."""

from typing import Annotated

import keras
from keras import layers

from a2text.members.characters import CharacterMember
from a2text.members.fold import State
from a2text.members.options import Search
from a2text.networks.layers import convolutional_reader


class CharCNN(CharacterMember):
    widths: Annotated[tuple[int, ...], "the width of each convolution"] = (3,)
    filters: Annotated[int, "filters of each width", Search(64, 256)] = 160
    hidden_units: Annotated[int, "the width of the last hidden layer"] = 64

    def body(self, state: State) -> tuple[dict[str, keras.KerasTensor], keras.KerasTensor]:
        inputs, pairs, mask = self.embed(state, stride=2)
        features = convolutional_reader(pairs, mask, self.widths, self.filters)
        return inputs, layers.Dense(self.hidden_units, activation="relu")(features)
