"""A pretrained encoder, fine-tuned inside each fold."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Any, Self

import numpy as np
import tensorflow as tf

from a2text.members.base import BaseMember, Setup
from a2text.members.protocol import Fold, Scorer, State
from a2text.pretrained.loading import Checkpoint, open_preset, read_preset
from a2text.pretrained.transformer import (
    LAYER_WEIGHTS,
    constants,
    in_chunks,
    normalise,
    run_layers,
)
from a2text.pretrained.tuning import fine_tune
from a2text.runtime.tensorflow_setup import has_fast_bfloat16
from a2text.text.fields import FieldMakers, Fields, tensor_batches
from a2text.text.ragged import Ragged

TOKENS, LOWER_STATES = "encoder_tokens", "encoder_lower_states"
DEFAULT_ENCODER = "intfloat/e5-small-v2"
_MAX_CACHE_BYTES = 2**30


@dataclass
class PretrainedEncoder(BaseMember):
    """The embeddings, and the layers under the tuned ones, stay as they are."""

    checkpoint: Checkpoint
    reads = (TOKENS,)
    tuned_layers: Annotated[int, "how many of the top layers are trained"] = 6
    learning_rate: Annotated[float, "the peak rate at a width of 384; less if wider"] = 1e-4
    head_learning_rate: Annotated[float, "the head's peak rate"] = 1e-3
    epochs: Annotated[float, "passes over the rows, kept within 200 to 750 steps"] = 2.0
    batch_size: Annotated[int, "rows in a step"] = 32

    @classmethod
    def build(cls, setup: Setup) -> tuple[Self, FieldMakers]:
        given = setup.settings
        checkpoint, tokenizer = read_preset(*open_preset(given["encoder"] or DEFAULT_ENCODER))
        tuned = min(given["tuned_layers"] or cls.tuned_layers, len(checkpoint.layers))
        return cls(checkpoint, tuned), {TOKENS: tokenizer}

    def loaded(self) -> dict[str, str]:
        return {"encoder": self.checkpoint.digest}

    @property
    def frozen(self) -> int:
        """How many of the lowest layers are not trained."""
        return max(len(self.checkpoint.layers) - self.tuned_layers, 0)

    def _weight_names(self) -> list[str]:
        tuned = range(self.frozen, len(self.checkpoint.layers))
        body = [f"layer_{index}/{name}" for index in tuned for name in LAYER_WEIGHTS]
        return [*body, "head/kernel", "head/bias"]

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
        size = len(LAYER_WEIGHTS)
        layers = [body[start : start + size] for start in range(0, len(body), size)]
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

        rate = min(self.learning_rate * (384 / width) ** 1.25, 3e-3)
        rates = [rate] * len(body) + [self.head_learning_rate] * 2
        lengths = fold.fields[TOKENS][0].lengths()
        curve = fine_tune(
            forward,
            variables,
            rates,
            fold.fields,
            lengths,
            fold.targets,
            fold.seed,
            self.epochs,
            self.batch_size,
        )
        return {"curve": curve} | {
            n: v.numpy() for n, v in zip(self._weight_names(), variables, strict=True)
        }

    def scorer(self, states: Sequence[State]) -> Scorer:
        """One network with the mean of the folds' weights, a fifth of the size and work of five."""
        weights = constants([np.mean([s[n] for s in states], 0) for n in self._weight_names()])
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
