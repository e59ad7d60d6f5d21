"""A pretrained encoder, fine-tuned inside each fold."""

import functools
from collections.abc import Callable, Collection, Sequence
from typing import Annotated, Any, Self

import numpy as np
import tensorflow as tf

from a2text.members import probe
from a2text.members.base import Member, Scorer, Setup, SharingScorer
from a2text.members.fold import Fold, State
from a2text.members.options import ZERO_OR_MORE, Search
from a2text.members.pretrained import PretrainedMember
from a2text.pretrained.checkpoint import (
    NEW_WINDOW,
    Checkpoint,
    Tokens,
    by_window,
    mean_of_text,
    window_counts,
)
from a2text.pretrained.fine_tuning import fine_tune
from a2text.pretrained.tokenising import MAX_TEXT_TOKENS, PairTokenizer
from a2text.pretrained.transformer import batches_by_length, constants, in_chunks, product_type
from a2text.text.fields import FieldMakers, Fields
from a2text.text.ragged import Ragged

_MAX_CACHE_BYTES, _TRAINED_WINDOWS = 2**30, 4


def _some_windows(tokens: Tokens) -> tf.Tensor:
    """Which of the ``tokens`` a training step reads: those of a few evenly spaced windows a row."""
    row, opens = tokens[0].value_rowids(), tf.cast(tokens[1].values == NEW_WINDOW, tf.int32)
    stride = tf.cast(tf.math.ceil(window_counts(tokens)[:, 0] / _TRAINED_WINDOWS), tf.int32)
    return (tf.cumsum(opens) + tf.random.uniform([], 0, 2**20, tf.int32)) % tf.gather(
        stride, row
    ) == 0


class PretrainedEncoder(PretrainedMember):
    """The encoder's embeddings, and the layers under the tuned ones, stay as they are."""

    averages_weights = uses_many_cores = True
    code_revision = 1
    caches: str
    # The layers and the field of a probe whose vectors come out of the same frozen pass.
    probed: tuple[int, ...] = ()
    probe_field = ""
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
    max_tokens: Annotated[int, "tokens in each window of a long text"] = MAX_TEXT_TOKENS
    unwraps: Annotated[
        bool, "whether to ignore mentions, links, outer quotation marks and a last full stop"
    ] = False

    @classmethod
    def build(cls, setup: Setup) -> tuple[Self, FieldMakers]:
        start, member = setup.start, cls(setup)
        member.caches = f"{setup.name}/lower_states"
        asked = setup.settings.get("tuned_layers") or cls.tuned_layers
        member.tuned_layers = min(asked, start.encoder.depth)
        longest = setup.options.get("max_tokens", cls.max_tokens)
        tokenizer = PairTokenizer(
            start.subwords,
            start.encoder.positions,
            longest,
            unwraps=setup.options.get("unwraps", False),
        )
        return member, {member.tokens: tokenizer}

    def share_work(self, others: Collection[Member], roles: Collection[str]) -> None:
        frozen = self.backbone.depth - self.tuned_layers
        # With a parent or another length, the two members do not read the same tokens.
        if "parent" in roles or self.max_tokens != MAX_TEXT_TOKENS or self.unwraps:
            return
        for one in others:
            if isinstance(one, probe.Probe) and one.reads_within(self.backbone, frozen):
                self.probed, self.probe_field = one.layers, one.caches

    def passed_on(self, states: Sequence[State]) -> State:
        return {name: np.mean([s[name] for s in states], 0) for name in states[0] if "/" in name}

    def _weight_names(self) -> list[str]:
        return [
            *self.backbone.tunable(self.tuned_layers),
            "head/kernel",
            "head/length",
            "head/bias",
        ]

    def _lower(self, products: tf.DType) -> Callable[[Tokens], list[tf.Tensor]]:
        """Ops from tokens to the frozen layers' last states, and then any probe's vectors."""
        read = self.backbone.reader(
            [*self.probed, self.backbone.depth - self.tuned_layers], products
        )

        def lower(tokens: Tokens) -> list[tf.Tensor]:
            *probed, last = read(tokens)
            return (
                [last, tf.concat([*probe.pooled(tokens, probed), probe.length(tokens)], 1)]
                if probed
                else [last]
            )

        return lower

    def _forward(self, is_cached: bool, products: tf.DType) -> Callable[..., tf.Tensor]:
        """Ops from fields and weights to logits: the head reads the mean of the text's tokens.

        A mean of many windows is nearer to zero than one window's, so the head also learns a
        slope and an offset that grow with their number.
        """
        encoder: Any = self.backbone
        network = None if is_cached else encoder.network(self.tuned_layers, products)

        def forward(fields: Fields, weights: Sequence[Any], is_training: bool = False) -> tf.Tensor:
            *body, kernel, by_length, bias = weights
            tokens = fields[self.tokens]
            lower: Any = fields.get(self.caches)
            length = probe.length(tokens)
            if is_training:
                kept = tokens[0].with_values(_some_windows(tokens))
                tokens = tuple(tf.ragged.boolean_mask(part, kept) for part in tokens)
                lower = None if network else tf.ragged.boolean_mask(lower, kept)
            if network:
                values = network(tokens, body)
            else:
                states = by_window(tokens)[0].with_values(tf.cast(lower.values, tf.float32))
                values = encoder.upper(states, body, products)
            logits = mean_of_text(tokens, values) @ kernel
            return logits * tf.exp(length * by_length[0]) + length * by_length[1] + bias

        return forward

    def worth_caching(self, fields: Fields) -> bool:
        size = 2 * len(fields[self.tokens][0].values) * self.backbone.width
        has_frozen = (
            isinstance(self.backbone, Checkpoint) and self.backbone.depth > self.tuned_layers
        )
        return has_frozen and size <= _MAX_CACHE_BYTES

    def cache(self, fields: Fields) -> dict[str, Any]:
        lower = tf.function(self._lower(product_type()), autograph=False, reduce_retracing=True)
        lengths = fields[self.tokens][0].lengths()
        batches, order = batches_by_length(fields, lengths)
        parts = [
            [part.numpy().astype(np.float16) for part in lower(batch[self.tokens])]
            for batch in batches
        ]
        values, *vectors = map(np.concatenate, zip(*parts, strict=True))
        found: dict[str, Any] = {self.caches: Ragged.from_lengths(values, lengths[order])}
        found |= dict(zip([self.probe_field], vectors, strict=False))
        return {name: rows[np.argsort(order)] for name, rows in found.items()}

    def fit(self, fold: Fold) -> State:
        width, body = self.backbone.width, list(self.backbone.tunable(self.tuned_layers).values())
        # Every fold starts from the same head, which is what lets their weights be averaged.
        head = np.random.default_rng(0).normal(0, 0.02, (width, fold.targets.shape[1]))
        heads = (head.astype(np.float32), np.zeros((2, head.shape[1]), np.float32), fold.prior())
        variables = [tf.Variable(weight) for weight in (*body, *heads)]
        forward = self._forward(self.caches in fold.fields, product_type())
        rate = self.learning_rate or min(1e-4 * (384 / width) ** 1.25, 3e-3)
        rates = [rate] * len(body) + [self.head_learning_rate] * len(heads)
        lengths = fold.fields[self.tokens][0].lengths()
        curve = fine_tune(
            lambda batch: forward(batch, variables, is_training=True),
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
            own = {name: fields[name] for name in (self.tokens, self.caches) if name in fields}
            with tf.init_scope():
                run = forward(self.caches in own)

            def chunk(rows: tf.Tensor) -> tf.Tensor:
                return run(tf.nest.map_structure(lambda part: tf.gather(part, rows), own), weights)

            return in_chunks(chunk, own[self.tokens][0].row_lengths(), weights[-1].shape[0])

        return score

    def sharing_scorer(self, states: Sequence[State]) -> SharingScorer | None:
        if not self.probed:
            return None
        weights, lower = self._mean_weights(states), self._lower(tf.float32)
        forward, columns = self._forward(True, tf.float32), weights[-1].shape[0]

        def score(fields: Fields) -> tuple[tf.Tensor, Fields]:
            def chunk(rows: tf.Tensor) -> tf.Tensor:
                ids, segments = (tf.gather(part, rows) for part in fields[self.tokens])
                last, vectors = lower((ids, segments))
                cached = {self.tokens: (ids, segments), self.caches: ids.with_values(last)}
                return tf.concat([forward(cached, weights), vectors], 1)

            width = columns + (len(self.probed) + 1) * self.backbone.width + 1
            both = in_chunks(chunk, fields[self.tokens][0].row_lengths(), width)
            return both[:, :columns], {self.probe_field: both[:, columns:]}

        return score

    def _mean_weights(self, states: Sequence[State]) -> list[tf.Variable]:
        # A ready model has only a head, since its layers are its start's.
        weights = self.backbone.tunable(self.tuned_layers) | self.passed_on(states)
        return constants([weights[name] for name in self._weight_names()])
