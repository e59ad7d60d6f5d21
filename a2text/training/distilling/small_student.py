"""A few narrow layers that start from an encoder's own, and learn the teacher's probabilities."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import tensorflow as tf

from a2text.errors import InputError
from a2text.inference.run import Run
from a2text.members.base import BaseMember
from a2text.members.encoder import TOKENS, mean_of_text
from a2text.members.protocol import Scorer, State
from a2text.members.starts import Start
from a2text.networks.fitting import Labelled
from a2text.pretrained.checkpoint import Checkpoint
from a2text.pretrained.narrowing import narrowed
from a2text.pretrained.tokenising import PairTokenizer
from a2text.pretrained.transformer import constants, in_chunks, product_type
from a2text.pretrained.tuning import fine_tune
from a2text.text.fields import FieldMakers, Fields, take, to_tensors
from a2text.training.head_start import load_start
from ensembles.tasks import Task

# For the same work, more layers that are narrower keep more of the teacher's accuracy.
_DEPTH, _ATTENTION_WIDTH, _UNITS, _SAMPLE_ROWS = 4, 96, 128, 400
_LAYER_RATE, _TOKEN_RATE, _BATCH_SIZE, _EPOCHS, _STEPS = 5e-4, 2e-3, 64, 2, (300, 4000)
# Softer probabilities keep more of how sure the teacher was.
_TEMPERATURE = 2.0
# With so few heads, this many rows take no more memory than a whole encoder's chunk.
_CHUNK_ROWS = 256


@dataclass
class SmallStudent(BaseMember):
    """The tokens' vectors of ``encoder`` under its first layers, narrowed. Both are trained."""

    encoder: Checkpoint
    reads = (TOKENS,)

    @classmethod
    def of(cls, teacher: Run) -> tuple[Self, FieldMakers]:
        """The student of ``teacher``, from its encoder or the default, and its field's maker."""
        recorded = teacher.description["settings"]
        start = load_start(recorded.get("start")) or Start.public(
            recorded.get("encoder"), recorded["text_language"]
        )
        if not isinstance(start.encoder, Checkpoint):
            raise InputError("--student small needs a teacher whose encoder has BERT's design.")
        return cls(start.encoder), {TOKENS: PairTokenizer(start.subwords, start.encoder.positions)}

    def loaded(self) -> dict[str, str]:
        return {"encoder": self.encoder.digest}

    def _logits(self, fields: Fields, weights: Sequence[Any], products: tf.DType) -> tf.Tensor:
        table, *layers, kernel, bias = weights
        states = self.encoder.embed(fields[TOKENS], [table, *self.encoder.embeddings[1:]])
        return (
            mean_of_text(fields[TOKENS], self.encoder.upper(states, layers, products)) @ kernel
            + bias
        )

    def fit(self, fields: Fields, logits: np.ndarray, task: Task, seed: int) -> State:
        """Learn from the ``fields`` of rows for which the teacher gave these ``logits``."""
        random, (table, *_, scale, _) = np.random.default_rng(seed), self.encoder.embeddings
        sample = to_tensors(take(fields, random.permutation(len(logits))[:_SAMPLE_ROWS]))[TOKENS]
        layers = narrowed(self.encoder, sample, _DEPTH, _ATTENTION_WIDTH, _UNITS).tunable(_DEPTH)
        wanted = task.link(logits / _TEMPERATURE).astype(np.float32)
        head = random.normal(0, 0.02, (self.encoder.width, wanted.shape[1])).astype(np.float32)
        start = {"tokens": table, **layers, "head/kernel": head, "head/bias": task.prior(wanted)}
        variables = [tf.Variable(weight) for weight in start.values()]
        # The rate is for the vectors as they are after their norm.
        rates = [_TOKEN_RATE * float(table.std() / np.abs(scale).mean())]
        per_epoch = len(logits) / _BATCH_SIZE
        fine_tune(
            lambda batch: self._logits(batch, variables, product_type()),
            variables,
            rates + [_LAYER_RATE] * (len(variables) - 1),
            fields,
            fields[TOKENS][0].lengths(),
            Labelled(wanted, np.ones(len(wanted), np.float32), task),
            seed,
            float(np.clip(_EPOCHS * per_epoch, *_STEPS)) / per_epoch,
            _BATCH_SIZE,
        )
        return {name: weight.numpy() for name, weight in zip(start, variables, strict=True)}

    def scorer(self, states: Sequence[State]) -> Scorer:
        (state,) = states
        weights = constants(list(state.values()))

        def score(fields: Fields) -> tf.Tensor:
            def chunk(rows: tf.Tensor) -> tf.Tensor:
                tokens = tuple(tf.gather(part, rows) for part in fields[TOKENS])
                return self._logits({TOKENS: tokens}, weights, tf.float32)

            lengths = fields[TOKENS][0].row_lengths()
            return in_chunks(chunk, lengths, len(state["head/bias"]), _CHUNK_ROWS)

        return score
