"""A convolutional network over characters."""

import keras
from keras import layers

from a2text.members.characters import CharacterMember
from a2text.members.protocol import State
from a2text.networks.layers import convolutional_reader


class CharCNN(CharacterMember):
    def body(self, state: State) -> tuple[dict[str, keras.KerasTensor], keras.KerasTensor]:
        inputs, pairs, mask = self.embed(state, stride=2)
        features = convolutional_reader(pairs, mask, widths=(3,), filters=160)
        return inputs, layers.Dense(64, activation="relu")(features)
