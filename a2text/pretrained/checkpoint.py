"""An encoder of BERT's design as plain arrays, run on unpadded tokens."""

import hashlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import tensorflow as tf

from a2text.pretrained.transformer import (
    LAYER_WEIGHTS,
    Architecture,
    constants,
    normalise,
    run_layers,
)

# Token ids, and each token's segment: 0 for the text and 1 for its parent.
Tokens = tuple[tf.RaggedTensor, tf.RaggedTensor]


@dataclass(frozen=True)
class Checkpoint:
    """The fast path. ``KerasBackbone`` has the same methods, for any other design."""

    architecture: Architecture
    # The tables of tokens, positions and segments, then their norm's scale and shift.
    embeddings: list[np.ndarray]
    layers: list[list[np.ndarray]]

    @property
    def width(self) -> int:
        """The length of a token's vector."""
        return self.embeddings[0].shape[1]

    @property
    def depth(self) -> int:
        """The number of layers."""
        return len(self.layers)

    @property
    def positions(self) -> int:
        """The most tokens that it can read."""
        return len(self.embeddings[1])

    @cached_property
    def digest(self) -> str:
        """A hash of its weights. Runs store it, so it must stay the same for the same model."""
        tokens, positions, segments, *norm = self.embeddings
        # A model with one kind of segment is hashed as if it had no table of them.
        segments = np.zeros_like(segments) if (segments == segments[0]).all() else segments
        digest = hashlib.sha256()
        for weights in ([tokens, positions, segments, *norm], *self.layers):
            for array in weights:
                digest.update(array.tobytes())
        return digest.hexdigest()

    def tunable(self, tuned: int) -> dict[str, np.ndarray]:
        """The weights of the top ``tuned`` layers, by name."""
        return {
            f"layer_{index}/{name}": array
            for index in range(max(self.depth - tuned, 0), self.depth)
            for name, array in zip(LAYER_WEIGHTS, self.layers[index], strict=True)
        }

    def with_weights(self, weights: Mapping[str, np.ndarray]) -> "Checkpoint":
        """A copy with these ``weights``, which are named as in ``tunable``."""
        layers = [
            [
                weights.get(f"layer_{index}/{n}", a)
                for n, a in zip(LAYER_WEIGHTS, layer, strict=True)
            ]
            for index, layer in enumerate(self.layers)
        ]
        return Checkpoint(self.architecture, self.embeddings, layers)

    def embed(self, given: Tokens, embeddings: Sequence[Any]) -> tf.RaggedTensor:
        """The first layer's input for the ``given`` tokens, from these ``embeddings``."""
        (ids, segment), (tokens, positions, segments, scale, shift) = given, embeddings
        row = ids.value_rowids()
        place = tf.range(tf.size(row, tf.int64)) - tf.gather(ids.row_starts(), row)
        summed = (
            tf.gather(tokens, ids.values)
            + tf.gather(positions, place)
            + tf.gather(segments, segment.values)
        )
        return ids.with_values(normalise(summed, scale, shift, self.architecture.epsilon))

    def reader(
        self, depths: Sequence[int], products: tf.DType
    ) -> Callable[[Tokens], list[tf.Tensor]]:
        """Ops from tokens to their states after each of ``depths`` layers, ``[tokens, width]``.

        ``products`` is the precision of the large matrix products.
        """
        embeddings = constants(self.embeddings)
        layers = [constants(layer) for layer in self.layers[: max(depths)]]

        def read(given: Tokens) -> list[tf.Tensor]:
            states, found = self.embed(given, embeddings), []
            for start, stop in zip((0, *depths), depths, strict=False):
                if start < stop:
                    states = run_layers(states, layers[start:stop], self.architecture, products)
                found.append(states.values)
            return found

        return read

    def upper(
        self, states: tf.RaggedTensor, weights: Sequence[Any], products: tf.DType
    ) -> tf.Tensor:
        """The ``states`` that leave the top layers, whose ``weights`` are as in ``tunable``."""
        size = len(LAYER_WEIGHTS)
        layers = [weights[start : start + size] for start in range(0, len(weights), size)]
        return run_layers(states, layers, self.architecture, products).values

    def network(
        self, tuned: int, products: tf.DType
    ) -> Callable[[Tokens, Sequence[Any]], tf.Tensor]:
        """Ops from tokens, and the weights of the ``tuned`` layers, to the last states."""
        lower = self.reader([max(self.depth - tuned, 0)], products)
        return lambda tokens, weights: self.upper(
            tokens[0].with_values(lower(tokens)[0]), weights, products
        )
