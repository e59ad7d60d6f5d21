"""A bidirectional LSTM with attention, over characters."""

from typing import Annotated

import keras
from keras import layers

from a2text.members.characters import CharacterMember
from a2text.members.fold import State
from a2text.members.options import Search
from a2text.networks.layers import recurrent_reader


class CharRNN(CharacterMember):
    filters: Annotated[int, "filters of the convolution under the LSTM"] = 64
    units: Annotated[int, "the width of the LSTM, each way", Search(16, 64)] = 32

    def body(self, state: State) -> tuple[dict[str, keras.KerasTensor], keras.KerasTensor]:
        # A strided convolution shortens the sequence fourfold, and the LSTM's work with it.
        inputs, blocks, mask = self.embed(state, stride=4)
        syllables = layers.Conv1D(self.filters, 2, padding="same", activation="relu")(blocks)
        return inputs, recurrent_reader(syllables, mask, self.units)
