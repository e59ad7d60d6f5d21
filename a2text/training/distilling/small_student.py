"""A few narrow layers of an encoder, for the rows that the n-grams are unsure of."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import tensorflow as tf
from scipy.special import expit, logit

from a2text.errors import InputError
from a2text.inference.run import Run
from a2text.members.base import BaseMember
from a2text.members.encoder import TOKENS, mean_of_text
from a2text.members.protocol import Scorer, State
from a2text.members.starts import Start
from a2text.networks.fitting import Labelled
from a2text.pretrained.checkpoint import Checkpoint, Tokens
from a2text.pretrained.narrowing import narrowed
from a2text.pretrained.tokenising import PairTokenizer
from a2text.pretrained.transformer import constants, in_chunks, product_type
from a2text.pretrained.tuning import fine_tune
from a2text.text.fields import FieldMakers, Fields, take, to_tensors
from a2text.training.distilling.lessons import Lessons
from a2text.training.distilling.ngram_student import NgramStudent
from a2text.training.head_start import load_start
from ensembles.tasks import Task

log = logging.getLogger(__name__)

# For the same work, both fewer layers and more keep less of the teacher's accuracy.
_DEPTH, _ATTENTION_WIDTH, _UNITS, _SAMPLE_ROWS = 6, 192, 384, 400
_LAYER_RATE, _TOKEN_RATE, _BATCH_SIZE, _EPOCHS, _STEPS = 4e-4, 2e-3, 64, 2, (300, 4000)
# Softer probabilities keep more of how sure the teacher was.
_TEMPERATURE = 2.0
# In log-odds. Further than this from a threshold, the layers seldom overturn the n-grams.
_MARGIN = 2.0
# Of a hard row's logit. The rest is the n-grams'.
_NETWORK_SHARE = 0.85
_NETWORK = "network/"


def unsure(probability: tf.Tensor, thresholds: np.ndarray, exclusive: bool) -> tf.Tensor:
    """Which rows have a ``probability`` near one of the ``thresholds``.

    Among ``exclusive`` classes, those where no class is far ahead.
    """
    if exclusive:
        return tf.reduce_max(probability, 1) < float(expit(_MARGIN))
    low, high = (expit(logit(thresholds) + side).astype(np.float32) for side in (-_MARGIN, _MARGIN))
    return tf.reduce_any((probability > low) & (probability < high), 1)


@dataclass
class SmallStudent(BaseMember):
    """``ngrams`` score every row. The first layers of ``encoder``, narrowed, score hard ones."""

    ngrams: NgramStudent
    encoder: Checkpoint
    task: Task
    seed: int

    @classmethod
    def of(cls, teacher: Run, ngrams: NgramStudent) -> tuple[Self, FieldMakers]:
        """The student of ``teacher`` behind these ``ngrams``, and the maker of its own field."""
        recorded = teacher.description["settings"]
        start = load_start(recorded.get("start")) or Start.public(
            recorded.get("encoder"), recorded["text_language"]
        )
        if not isinstance(start.encoder, Checkpoint):
            raise InputError("--student small needs a teacher whose encoder has BERT's design.")
        tokenizer = PairTokenizer(start.subwords, start.encoder.positions)
        return cls(ngrams, start.encoder, teacher.task, recorded["seed"]), {TOKENS: tokenizer}

    @property
    def reads(self) -> tuple[str, ...]:
        """The names of its fields."""
        return (*self.ngrams.reads, TOKENS)

    def loaded(self) -> dict[str, str]:
        return {"encoder": self.encoder.digest}

    def _logits(self, tokens: Tokens, weights: Sequence[Any], products: tf.DType) -> tf.Tensor:
        table, *layers, kernel, bias = weights
        states = self.encoder.embed(tokens, [table, *self.encoder.embeddings[1:]])
        return mean_of_text(tokens, self.encoder.upper(states, layers, products)) @ kernel + bias

    def fit(self, fields: Fields, lessons: Lessons) -> State:
        """Learn the ``lessons``, whose rows have these ``fields``."""
        state = self.ngrams.fit(fields, lessons) | {"thresholds": lessons.thresholds}
        log.info("Training the small student on %s rows.", f"{lessons.in_full:,}")
        rows = np.s_[: lessons.in_full]
        network = self._network(take({TOKENS: fields[TOKENS]}, rows), lessons.logits[rows])
        return state | {_NETWORK + name: weight for name, weight in network.items()}

    def _network(self, fields: Fields, logits: np.ndarray) -> State:
        random, (table, *_, scale, _) = np.random.default_rng(self.seed), self.encoder.embeddings
        sample = to_tensors(take(fields, random.permutation(len(logits))[:_SAMPLE_ROWS]))[TOKENS]
        layers = narrowed(self.encoder, sample, _DEPTH, _ATTENTION_WIDTH, _UNITS).tunable(_DEPTH)
        wanted = self.task.link(logits / _TEMPERATURE).astype(np.float32)
        head = random.normal(0, 0.02, (self.encoder.width, wanted.shape[1])).astype(np.float32)
        start = {"tokens": table, **layers, "kernel": head, "bias": self.task.prior(wanted)}
        variables = [tf.Variable(weight) for weight in start.values()]
        # The rate is for the vectors as they are after their norm.
        rates = [_TOKEN_RATE * float(table.std() / np.abs(scale).mean())]
        per_epoch = len(logits) / _BATCH_SIZE
        fine_tune(
            lambda batch: self._logits(batch[TOKENS], variables, product_type()),
            variables,
            rates + [_LAYER_RATE] * (len(variables) - 1),
            fields,
            fields[TOKENS][0].lengths(),
            Labelled(wanted, np.ones(len(wanted), np.float32), self.task),
            self.seed,
            float(np.clip(_EPOCHS * per_epoch, *_STEPS)) / per_epoch,
            _BATCH_SIZE,
        )
        return {name: weight.numpy() for name, weight in zip(start, variables, strict=True)}

    def scorer(self, states: Sequence[State]) -> Scorer:
        (state,) = states
        guess = self.ngrams.scorer(states)
        weights = constants([array for name, array in state.items() if name.startswith(_NETWORK)])

        def score(fields: Fields) -> tf.Tensor:
            logits = guess(fields)
            probability = self.task.graph_link(tf, logits)
            hard = tf.where(unsure(probability, state["thresholds"], self.task.exclusive))[:, 0]

            def chunk(rows: tf.Tensor) -> tf.Tensor:
                ids, segments = (tf.gather(part, tf.gather(hard, rows)) for part in fields[TOKENS])
                return _TEMPERATURE * self._logits((ids, segments), weights, tf.float32)

            lengths = tf.gather(fields[TOKENS][0].row_lengths(), hard)
            second = in_chunks(chunk, lengths, logits.shape[1])
            blended = _NETWORK_SHARE * second + (1 - _NETWORK_SHARE) * tf.gather(logits, hard)
            return tf.tensor_scatter_nd_update(logits, hard[:, None], blended)

        return score
