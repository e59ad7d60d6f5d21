"""A pretrained encoder, fine-tuned inside each fold."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import tensorflow as tf

from a2text.fields import Fields, tensor_batches
from a2text.members.protocol import Fold, Scorer, State
from a2text.pretrained.loading import Checkpoint
from a2text.pretrained.transformer import (
    WEIGHTS_PER_LAYER,
    constants,
    in_chunks,
    normalise,
    run_layers,
)
from a2text.pretrained.tuning import fine_tune
from a2text.ragged import Ragged
from a2text.runtime import has_fast_bfloat16

TOKENS, LOWER_STATES = "encoder_tokens", "encoder_lower_states"
# For a width of 384. Wider encoders need smaller steps.
_RATE, _HEAD_RATE = 1e-4, 1e-3
_MAX_CACHE_BYTES = 2**30


@dataclass(frozen=True)
class PretrainedEncoder:
    """The embeddings and the ``frozen`` lowest layers stay as they are."""

    checkpoint: Checkpoint
    frozen: int = 0
    reads = (TOKENS,)
    uses_word_vectors = False

    def _lower(self, products: tf.DType) -> Any:
        """Ops from the field of tokens to the states that enter the first trained layer."""
        tokens, positions, segments, *norm = constants(self.checkpoint.embeddings)
        layers = [constants(layer) for layer in self.checkpoint.layers[: self.frozen]]
        architecture = self.checkpoint.architecture

        def lower(ids: tf.RaggedTensor, segment: tf.RaggedTensor) -> tf.RaggedTensor:
            row = ids.value_rowids()
            place = tf.range(tf.size(row, tf.int64)) - tf.gather(ids.row_starts(), row)
            summed = (
                tf.gather(tokens, ids.values)
                + tf.gather(positions, place)
                + tf.gather(segments, segment.values)
            )
            states = ids.with_values(normalise(summed, norm[0], norm[1], architecture.epsilon))
            return run_layers(states, layers, architecture, products) if layers else states

        return lower

    def _upper(
        self,
        states: tf.RaggedTensor,
        segment: tf.RaggedTensor,
        weights: Sequence[Any],
        products: tf.DType,
    ) -> tf.Tensor:
        """The trained layers, the mean over the text's own tokens, and the head."""
        *body, kernel, bias = weights
        layers = [body[i : i + WEIGHTS_PER_LAYER] for i in range(0, len(body), WEIGHTS_PER_LAYER)]
        values = run_layers(states, layers, self.checkpoint.architecture, products).values
        owner = tf.where(segment.values == 0, states.value_rowids(), -1)
        return tf.math.unsorted_segment_mean(values, owner, states.nrows()) @ kernel + bias

    def worth_caching(self, fields: Fields) -> bool:
        size = 2 * len(fields[TOKENS][0].values) * self.checkpoint.embeddings[0].shape[1]
        return self.frozen > 0 and size <= _MAX_CACHE_BYTES

    def cache(self, fields: Fields) -> dict[str, Ragged]:
        lower, lengths = (
            tf.function(self._lower(_products()), autograph=False, reduce_retracing=True),
            fields[TOKENS][0].lengths(),
        )
        batches = tensor_batches(fields, np.arange(len(lengths)), 64)
        values = [lower(*batch[TOKENS]).values.numpy().astype(np.float16) for batch in batches]
        return {LOWER_STATES: Ragged.from_lengths(np.concatenate(values), lengths)}

    def fit(self, fold: Fold) -> State:
        width, products = self.checkpoint.embeddings[0].shape[1], _products()
        body = [array for layer in self.checkpoint.layers[self.frozen :] for array in layer]
        # Every fold starts from the same head, which is what lets their weights be averaged.
        head = np.random.default_rng(0).normal(0, 0.02, (width, fold.targets.shape[1]))
        variables = [tf.Variable(w) for w in (*body, head.astype(np.float32), fold.prior())]
        lower = None if LOWER_STATES in fold.fields else self._lower(products)

        def forward(batch: Fields) -> tf.Tensor:
            states = lower(*batch[TOKENS]) if lower else tf.cast(batch[LOWER_STATES], tf.float32)
            return self._upper(states, batch[TOKENS][1], variables, products)

        rates = [min(_RATE * (384 / width) ** 1.25, 3e-3)] * len(body) + [_HEAD_RATE] * 2
        lengths = fold.fields[TOKENS][0].lengths()
        curve = fine_tune(forward, variables, rates, fold.fields, lengths, fold.targets, fold.seed)
        return {"curve": curve} | {f"weight_{i}": v.numpy() for i, v in enumerate(variables)}

    def scorer(self, states: Sequence[State]) -> Scorer:
        """One network with the mean of the folds' weights, a fifth of the size and work of five."""
        count = WEIGHTS_PER_LAYER * (len(self.checkpoint.layers) - self.frozen) + 2
        weights = constants([np.mean([s[f"weight_{i}"] for s in states], 0) for i in range(count)])
        lower = self._lower(tf.float32)

        def score(fields: Fields) -> tf.Tensor:
            def chunk(rows: tf.Tensor) -> tf.Tensor:
                ids, segment = (tf.gather(part, rows) for part in fields[TOKENS])
                return self._upper(lower(ids, segment), segment, weights, tf.float32)

            return in_chunks(chunk, fields[TOKENS][0].row_lengths(), weights[-1].shape[0])

        return score


def _products() -> tf.DType:
    on_cpu = not tf.config.list_physical_devices("GPU")
    return tf.bfloat16 if on_cpu and has_fast_bfloat16() else tf.float32
