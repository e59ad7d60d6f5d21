"""A pretrained encoder, fine-tuned inside each fold."""

import functools
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from typing import Annotated, Any, Self

import numpy as np
import tensorflow as tf

from a2text.members import probe
from a2text.members.base import BaseMember, Setup
from a2text.members.options import ZERO_OR_MORE, Search
from a2text.members.protocol import Fold, Scorer, SharingScorer, State
from a2text.members.starts import Start
from a2text.pretrained.checkpoint import Checkpoint, Tokens
from a2text.pretrained.loading import Encoder
from a2text.pretrained.tokenising import MAX_TEXT_TOKENS, PairTokenizer
from a2text.pretrained.transformer import constants, in_chunks, product_type
from a2text.pretrained.tuning import fine_tune
from a2text.text.fields import FieldMakers, Fields, tensor_batches
from a2text.text.ragged import Ragged

TOKENS, LOWER_STATES = "encoder_tokens", "encoder_lower_states"
_MAX_CACHE_BYTES = 2**30


def mean_of_text(tokens: Tokens, states: tf.Tensor) -> tf.Tensor:
    """Each row's mean of the ``states`` of its ``tokens``, leaving out the parent's."""
    owner = tf.where(tokens[1].values == 0, tokens[0].value_rowids(), -1)
    return tf.math.unsorted_segment_mean(states, owner, tokens[0].nrows())


@dataclass
class PretrainedEncoder(BaseMember):
    """The embeddings of ``encoder``, and the layers under the tuned ones, stay as they are."""

    encoder: Encoder
    # The layers of a probe whose vectors come out of the same pass through the frozen ones.
    probed: tuple[int, ...] = ()
    averages_weights = uses_many_cores = True
    reads, caches = (TOKENS,), LOWER_STATES
    tuned_layers: Annotated[int, "how many of the top layers are trained"] = 6
    learning_rate: Annotated[
        float,
        "the peak rate; 0 is 1e-4 at a width of 384, and less if wider",
        ZERO_OR_MORE,
        Search(2e-5, 3e-4),
    ] = 0.0
    head_learning_rate: Annotated[float, "the head's peak rate"] = 1e-3
    epochs: Annotated[
        float,
        "passes over the rows; 0 is two, kept within 200 to 750 steps",
        ZERO_OR_MORE,
        Search(1, 4),
    ] = 0.0
    batch_size: Annotated[int, "rows in a step"] = 32
    max_tokens: Annotated[int, "tokens read, from the opening and ending"] = MAX_TEXT_TOKENS

    @classmethod
    def build(cls, setup: Setup) -> tuple[Self, FieldMakers]:
        given = setup.settings
        start = setup.start or Start.public(given["encoder"], setup.text_options.language)
        tuned = min(given["tuned_layers"] or cls.tuned_layers, start.encoder.depth)
        member = cls(start.encoder, tuned_layers=tuned)
        member.pretrained_on = start.seen
        longest = setup.options.get("max_tokens", cls.max_tokens)
        return member, {TOKENS: PairTokenizer(start.subwords, start.encoder.positions, longest)}

    def meet(self, others: Collection[object], roles: Collection[str]) -> None:
        frozen = self.encoder.depth - self.tuned_layers
        # With a parent or another length, the two members do not read the same tokens.
        reads_alike = "parent" not in roles and self.max_tokens == MAX_TEXT_TOKENS
        probes = [
            one for one in others if isinstance(one, probe.Probe) and one.layers[-1] <= frozen
        ]
        self.probed = probes[0].layers if probes and reads_alike else ()

    def loaded(self) -> dict[str, str]:
        return {"encoder": self.encoder.digest}

    def _weight_names(self) -> list[str]:
        return [*self.encoder.tunable(self.tuned_layers), "head/kernel", "head/bias"]

    def _lower(self, products: tf.DType) -> Callable[[Tokens], list[tf.Tensor]]:
        """Ops from tokens to the frozen layers' last states, and then any probe's vectors."""
        read = self.encoder.reader([*self.probed, self.encoder.depth - self.tuned_layers], products)

        def lower(tokens: Tokens) -> list[tf.Tensor]:
            *probed, last = read(tokens)
            return [last, tf.concat(probe.pooled(tokens[0], probed), 1)] if probed else [last]

        return lower

    def _forward(self, is_cached: bool, products: tf.DType) -> Callable[..., tf.Tensor]:
        """Ops from fields and weights to logits: the head reads the mean of the text's tokens."""
        encoder: Any = self.encoder
        network = None if is_cached else encoder.network(self.tuned_layers, products)

        def forward(fields: Fields, weights: Sequence[Any]) -> tf.Tensor:
            *body, kernel, bias = weights
            tokens: Tokens = fields[TOKENS]
            if network:
                values = network(tokens, body)
            else:
                values = encoder.upper(tf.cast(fields[LOWER_STATES], tf.float32), body, products)
            return mean_of_text(tokens, values) @ kernel + bias

        return forward

    def worth_caching(self, fields: Fields) -> bool:
        size = 2 * len(fields[TOKENS][0].values) * self.encoder.width
        has_frozen = isinstance(self.encoder, Checkpoint) and self.encoder.depth > self.tuned_layers
        return has_frozen and size <= _MAX_CACHE_BYTES

    def cache(self, fields: Fields) -> dict[str, Any]:
        lower = tf.function(self._lower(product_type()), autograph=False, reduce_retracing=True)
        lengths = fields[TOKENS][0].lengths()
        order = np.argsort(lengths, kind="stable")
        batches = [
            [part.numpy().astype(np.float16) for part in lower(batch[TOKENS])]
            for batch in tensor_batches(fields, order, 32)
        ]
        values, *vectors = map(np.concatenate, zip(*batches, strict=True))
        found: dict[str, Any] = {LOWER_STATES: Ragged.from_lengths(values, lengths[order])}
        found |= dict(zip([probe.VECTORS], vectors, strict=False))
        return {name: rows[np.argsort(order)] for name, rows in found.items()}

    def fit(self, fold: Fold) -> State:
        width, body = self.encoder.width, list(self.encoder.tunable(self.tuned_layers).values())
        # Every fold starts from the same head, which is what lets their weights be averaged.
        head = np.random.default_rng(0).normal(0, 0.02, (width, fold.targets.shape[1]))
        variables = [tf.Variable(w) for w in (*body, head.astype(np.float32), fold.prior())]
        forward = self._forward(LOWER_STATES in fold.fields, product_type())
        rate = self.learning_rate or min(1e-4 * (384 / width) ** 1.25, 3e-3)
        rates = [rate] * len(body) + [self.head_learning_rate] * 2
        lengths = fold.fields[TOKENS][0].lengths()
        curve = fine_tune(
            lambda batch: forward(batch, variables),
            variables,
            rates,
            fold.fields,
            lengths,
            fold.labelled(),
            fold.seed,
            self.epochs,
            self.batch_size,
        )
        return {"curve": curve} | {
            n: v.numpy() for n, v in zip(self._weight_names(), variables, strict=True)
        }

    def scorer(self, states: Sequence[State]) -> Scorer:
        """One network with the mean of the folds' weights, a fifth of the size and work of five."""
        weights = self._mean_weights(states)
        forward = functools.cache(lambda is_cached: self._forward(is_cached, tf.float32))

        def score(fields: Fields) -> tf.Tensor:
            own = {name: fields[name] for name in (TOKENS, LOWER_STATES) if name in fields}
            with tf.init_scope():
                run = forward(LOWER_STATES in own)

            def chunk(rows: tf.Tensor) -> tf.Tensor:
                return run(tf.nest.map_structure(lambda part: tf.gather(part, rows), own), weights)

            return in_chunks(chunk, own[TOKENS][0].row_lengths(), weights[-1].shape[0])

        return score

    def sharing_scorer(self, states: Sequence[State]) -> SharingScorer | None:
        """Like ``scorer``, and it leaves the probe its vectors. None if it has none to leave."""
        if not self.probed:
            return None
        weights, lower = self._mean_weights(states), self._lower(tf.float32)
        forward, columns = self._forward(True, tf.float32), weights[-1].shape[0]

        def score(fields: Fields) -> tuple[tf.Tensor, Fields]:
            def chunk(rows: tf.Tensor) -> tf.Tensor:
                ids, segments = (tf.gather(part, rows) for part in fields[TOKENS])
                last, vectors = lower((ids, segments))
                cached = {TOKENS: (ids, segments), LOWER_STATES: ids.with_values(last)}
                return tf.concat([forward(cached, weights), vectors], 1)

            width = columns + (len(self.probed) + 1) * self.encoder.width
            both = in_chunks(chunk, fields[TOKENS][0].row_lengths(), width)
            return both[:, :columns], {probe.VECTORS: both[:, columns:]}

        return score

    def _mean_weights(self, states: Sequence[State]) -> list[tf.Variable]:
        return constants([np.mean([s[n] for s in states], 0) for n in self._weight_names()])
