"""A TensorFlow Hub text embedding, frozen, under a trained head."""

import importlib
from typing import Any

import keras
import numpy as np
import tensorflow as tf
from keras import layers

from a2text.errors import InputError
from a2text.members.network import Encoder, NetworkMember
from a2text.members.protocol import Fold, State
from a2text.text.context import RowAnalysis

VECTOR = "hub_vector"


class HubEmbedding(tf.Module):
    """Gives the field of vectors."""

    def __init__(self, handle: str) -> None:
        super().__init__()
        try:
            self._module = importlib.import_module("tensorflow_hub").load(handle)
        except (OSError, ValueError, RuntimeError, tf.errors.OpError) as error:
            reason = " ".join(str(error).split())[:200]
            raise InputError(
                f"Cannot load --hub {handle} ({reason}). Check the handle and the network."
            ) from None
        try:
            sample = self._embed(tf.constant(["one text", "and one more text"])).numpy()
        except (TypeError, ValueError, KeyError, AttributeError, tf.errors.OpError):
            sample = np.zeros(0)
        if sample.ndim != 2 or len(sample) != 2:
            raise InputError(
                f"--hub {handle} is not a text embedding: it must turn each string into a vector."
            )
        self._width = sample.shape[1]

    def _embed(self, texts: tf.Tensor) -> tf.Tensor:
        signatures = getattr(self._module, "signatures", {})
        if callable(self._module):
            found: Any = self._module(texts)
        else:
            found = signatures["default" if "default" in signatures else "serving_default"](texts)
        if isinstance(found, dict):
            found = found["default"] if len(found) > 1 else next(iter(found.values()))
        return tf.cast(found, tf.float32)

    def __call__(self, rows: RowAnalysis) -> tf.Tensor:
        # Some modules lose a blank text's row, or give NaN for it.
        vectors = self._embed(tf.where(rows.normalised == "", ".", rows.normalised))
        return tf.ensure_shape(
            tf.where(tf.math.is_finite(vectors), vectors, 0), [None, self._width]
        )


class HubHead(NetworkMember):
    reads = (VECTOR,)

    def adapt(self, fold: Fold) -> State:
        vectors = np.asarray(fold.fields[VECTOR])
        return {
            "mean": vectors.mean(0),
            "scale": np.array(vectors.std(0).mean() + 1e-6, np.float32),
        }

    def encoder(self, state: State) -> Encoder:
        return lambda fields: {VECTOR: (fields[VECTOR] - state["mean"]) / state["scale"]}

    def body(self, state: State) -> tuple[dict[str, keras.KerasTensor], keras.KerasTensor]:
        vector = keras.Input((len(state["mean"]),), name=VECTOR)
        return {VECTOR: vector}, layers.Dense(128, activation="relu")(layers.Dropout(0.1)(vector))
