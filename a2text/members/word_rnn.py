"""A bidirectional LSTM with attention, over words."""

from typing import Annotated

import keras

from a2text.members.fold import State
from a2text.members.options import Search
from a2text.members.words import WordMember
from a2text.networks.layers import recurrent_reader


class WordRNN(WordMember):
    units: Annotated[int, "the width of the LSTM, each way", Search(24, 96)] = 48

    def body(self, state: State) -> tuple[dict[str, keras.KerasTensor], keras.KerasTensor]:
        inputs, embedded, mask = self.embed(state)
        return inputs, recurrent_reader(embedded, mask, self.units)
