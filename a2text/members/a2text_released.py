"""A2Text-Net as its authors released it: 62 raw counts beside a flattened embedding."""

import string
from typing import Annotated, Any

import keras
import numpy as np
import tensorflow as tf
from keras import layers, ops

from a2text.members.fold import Fold, State
from a2text.members.network import NetworkMember, Vectoriser
from a2text.networks.weights import named_weights, seeded
from a2text.text.counting import look_up, word_hashes
from a2text.text.fields import Fields
from a2text.text.vocabulary import Vocabulary, most_frequent

_TAGS = (
    "CC CD DT EX FW IN JJ JJR JJS LS MD NN NNS NNP NNPS PDT POS PRP PRP$ RB RBR RBS RP TO UH "
    "VB VBD VBG VBN VBP VBZ WDT WP WP$ WRB"
)
_MARKS = sorted(set(string.punctuation) - set("^`|~\\"))
_COUNTED = [f"tag {tag}" for tag in _TAGS.split()] + [f"mark {mark}" for mark in _MARKS]
# The ids of padding and of an unknown word come before the vocabulary's.
_UNKNOWN, _RESERVED = 1, 2


class ReleasedA2Text(NetworkMember):
    """Unlike the paper, it has no chi-squared test, no emoji and no trained word vectors."""

    reads = ("words", "signals")
    learning_rate: Annotated[float, "RMSprop's step size"] = 0.001
    batch_size: Annotated[int, "rows in a step"] = 256
    epochs: Annotated[int, "passes over the rows, with no early stopping"] = 10
    dropout = 0.2
    vocabulary: Annotated[int, "the most words that have a vector"] = 10_000
    width: Annotated[int, "the width of a word's vector"] = 6
    max_words: Annotated[int, "words read, from the ending"] = 50
    hidden_units: Annotated[int, "the width of the hidden layer"] = 64

    @classmethod
    def option_types(cls) -> dict[str, Any]:
        of_stopping = ("max_rounds", "patience")
        return {
            name: one for name, one in super().option_types().items() if name not in of_stopping
        }

    def adapt(self, fold: Fold) -> State:
        words = fold.fields["words"]
        length = np.clip(words.lengths().max(), 1, self.max_words)
        return {"words": most_frequent(words.values, 1, self.vocabulary), "length": length}

    def vectoriser(self, state: State) -> Vectoriser:
        known, length = Vocabulary(state["words"]), int(state["length"])

        def vectorise(fields: Fields) -> dict[str, tf.Tensor]:
            words, signals = fields["words"][:, -length:], fields["signals"]
            places = known.positions(words.values)
            ids = words.with_values(tf.where(places < known.size, places + _RESERVED, _UNKNOWN))
            each = look_up(signals.values, word_hashes(_COUNTED), np.eye(len(_COUNTED)))
            counts = tf.math.unsorted_segment_sum(each, signals.value_rowids(), signals.nrows())
            return {"words": ids.to_tensor(shape=[None, length]), "counts": counts}

        return vectorise

    def body(self, state: State) -> tuple[dict[str, keras.KerasTensor], keras.KerasTensor]:
        words = keras.Input((int(state["length"]),), dtype="int32", name="words")
        counts = keras.Input((len(_COUNTED),), name="counts")
        embedded = layers.Embedding(self.vocabulary + _RESERVED, self.width)(words)
        joined = ops.concatenate([layers.Flatten()(embedded), counts], 1)
        hidden = layers.Dense(self.hidden_units, activation="relu")(joined)
        return {"words": words, "counts": counts}, hidden

    def _network(self, state: State) -> keras.Model:
        """Its output starts from zero, and not from the base rate."""
        inputs, hidden = self.body(state)
        dropped = layers.Dropout(self.dropout)(hidden)
        return keras.Model(inputs, layers.Dense(len(state["prior"]), name="logits")(dropped))

    def fit(self, fold: Fold) -> State:
        state, labelled = self.adapt(fold) | {"prior": fold.prior()}, fold.labelled()
        with seeded(fold.seed):
            model = self._network(state)
        model.compile(
            keras.optimizers.RMSprop(self.learning_rate),
            # Each row's weight travels as its last target.
            lambda wanted, logits: labelled.loss((wanted[:, :-1], wanted[:, -1]), logits),
            jit_compile=False,
        )
        wanted = np.column_stack([labelled.targets, labelled.weights]).astype(np.float32)
        inputs = self.training_inputs(state, fold)
        losses = model.fit(inputs, wanted, self.batch_size, self.epochs, verbose=0).history["loss"]
        state["curve"] = np.array([(loss, np.nan) for loss in losses], np.float32)
        return state | {name: weight.numpy() for name, weight in named_weights(model).items()}
