"""A small dense network on statistics of the whole, uncut text."""

from typing import Annotated

import keras
import numpy as np
import tensorflow as tf
from keras import layers

from a2text.members.fold import Fold, State
from a2text.members.network import NetworkMember, Vectoriser
from a2text.members.options import Search

# Keeps a text far longer than any in training from swamping the stack.
_MAX_DEVIATIONS = 5.0


class StatsMLP(NetworkMember):
    reads = ("statistics",)
    first_units: Annotated[int, "the width of the first hidden layer", Search(32, 192)] = 96
    hidden_units: Annotated[int, "the width of the last hidden layer"] = 32

    def adapt(self, fold: Fold) -> State:
        statistics = np.asarray(fold.fields["statistics"])
        return {"mean": statistics.mean(0), "scale": statistics.std(0) + np.float32(0.05)}

    def vectoriser(self, state: State) -> Vectoriser:
        return lambda fields: {
            "statistics": tf.clip_by_value(
                (fields["statistics"] - state["mean"]) / state["scale"],
                -_MAX_DEVIATIONS,
                _MAX_DEVIATIONS,
            )
        }

    def body(self, state: State) -> tuple[dict[str, keras.KerasTensor], keras.KerasTensor]:
        statistics = keras.Input((len(state["mean"]),), name="statistics")
        hidden = layers.Dropout(self.dropout)(
            layers.Dense(self.first_units, activation="relu")(statistics)
        )
        return {"statistics": statistics}, layers.Dense(self.hidden_units, activation="relu")(
            hidden
        )
