"""A small network on the features beside the text."""

from collections.abc import Sequence
from typing import Annotated

import keras
import pandas as pd
from keras import layers

from a2text.features.chi_squared import FALSE_DISCOVERY_RATE
from a2text.features.levels import (
    FEATURE_FIELDS,
    choose_features,
    feature_table,
    feature_vectoriser,
    feature_width,
)
from a2text.members.base import AnalysedCorpus
from a2text.members.fold import Fold, State
from a2text.members.network import NetworkMember, Vectoriser
from a2text.members.options import Search, Within


class Features(NetworkMember):
    """It reads those that pass the chi-squared test. With none, it gives the base rate."""

    reads = FEATURE_FIELDS
    learning_rate, dropout = 0.01, 0.1
    false_discovery_rate: Annotated[float, "the level of the chi-squared test", Within(0, 1)] = (
        FALSE_DISCOVERY_RATE
    )
    hidden_units: Annotated[int, "the width of the hidden layer", Search(8, 64)] = 32

    def adapt(self, fold: Fold) -> State:
        return choose_features(
            fold.fields,
            fold.tested_targets(fold.fields["feature_keys"]),
            fold.task,
            self.false_discovery_rate,
        )

    def vectoriser(self, state: State) -> Vectoriser:
        vectorise = feature_vectoriser(state)
        return lambda fields: {"features": vectorise(fields)}

    def body(self, state: State) -> tuple[dict[str, keras.KerasTensor], keras.KerasTensor]:
        vector = keras.Input((feature_width(state),), name="features")
        return {"features": vector}, layers.Dense(self.hidden_units, activation="relu")(vector)

    def tables(self, states: Sequence[State], rows: AnalysedCorpus) -> dict[str, pd.DataFrame]:
        return {"features": feature_table(rows.corpus, rows.fields, states)}
