"""A run's stack as it stands on its first fold, having never trained on that fold's rows."""

import dataclasses
import logging
from collections.abc import Mapping
from contextlib import closing
from pathlib import Path

import numpy as np
import tensorflow as tf
from scipy.special import expit, logit
from tqdm import tqdm

from a2text.corpora.corpus import Corpus
from a2text.errors import InputError, listing
from a2text.inference.run import Run
from a2text.members.protocol import Rival, State
from a2text.members.registry import MEMBERS, WORD_VECTORS
from a2text.members.together import joint_scorer
from a2text.store.folds import SavedFolds
from a2text.store.scratch import Scratch
from a2text.text.batching import map_batches
from a2text.training.fold_jobs import HELD_OUT_LOGITS
from a2text.training.folding import DEV, TRAINED
from a2text.training.member_set import MemberSet
from a2text.training.out_of_fold import OutOfFold
from a2text.training.recorded import recorded_members
from a2text.training.workers import open_workers
from ensembles.combining import Combiner
from ensembles.tasks import Task
from ensembles.weights import weights_of

log = logging.getLogger(__name__)

FOLD = 0


@dataclasses.dataclass(frozen=True)
class Blend:
    """Combiners of the members called ``names``, fitted without the first fold."""

    names: list[str]
    combiners: list[Combiner]

    @classmethod
    def fit(cls, scores: Mapping[str, np.ndarray], names: list[str], task: Task) -> "Blend":
        """``scores`` are a run's out-of-fold arrays."""
        judged = np.isfinite(scores["targets"]).any(1)
        # With one fold, the dev split is both the first fold and all that a combiner has.
        rest = scores["fold"] != FOLD if judged[scores["fold"] != FOLD].any() else judged
        weights = weights_of(scores.get("weight"), rest)
        logits = np.stack([scores[f"logits_{name}"][rest] for name in names], 2)
        return cls(
            names,
            task.fit_combiners(logits, scores["targets"][rest], scores["fold"][rest], weights),
        )

    @property
    def weights(self) -> dict[str, np.ndarray]:
        """Each label's weight, for the members that have any."""
        weights = np.array([combiner.weights for combiner in self.combiners], np.float32).T
        return {name: w for name, w in zip(self.names, weights, strict=True) if w.any()}

    @property
    def bias(self) -> np.ndarray:
        """Each label's bias."""
        return np.array([combiner.bias for combiner in self.combiners], np.float32)


class Teacher:
    """The first fold of ``run``, whose rows are ``corpus``.

    Members whose saved fold is missing or unfit are trained again, in a scratch folder under
    ``place``. ``whole`` is its stack. If that is slow, ``quick`` stacks the other members alone.
    ``thresholds`` are the run's, before any rescaling.
    """

    def __init__(self, run: Run, corpus: Corpus, place: Path, progress: bool = False) -> None:
        scores, names = run.out_of_fold(), run.stack["members"]
        if foreign := [name for name in names if name not in MEMBERS]:
            raise InputError(
                f"The run in {run.path} cannot be distilled: {foreign[0]} is not a built-in member."
            )
        self.held_out, self._progress = scores["fold"] == FOLD, progress
        self.whole = Blend.fit(scores, names, run.task)
        self.thresholds = _thresholds(run, self.whole)
        self.is_slow = any(MEMBERS[name].slow_to_score for name in self.whole.weights)
        others = [name for name in names if not MEMBERS[name].slow_to_score]
        self.quick = Blend.fit(scores, others, run.task) if self.is_slow and others else None

        used = list(self.whole.weights | (self.quick.weights if self.quick else {}))
        members = recorded_members(run, used)
        self._states = _saved_states(run, members, scores["fold"])
        if unfit := [name for name in used if name not in self._states]:
            log.info("Training %s again on the first fold, from the run's rows.", listing(unfit))
            folds = np.where(self.held_out, FOLD, np.where(corpus.is_dev, DEV, TRAINED))
            again = recorded_members(run, unfit, corpus)
            with (
                Scratch(place) as scratch,
                open_workers(None) as workers,
                closing(OutOfFold(scratch, corpus, folds, again)) as work,
            ):
                work.train(work.missing(unfit), workers, progress)
                self._states |= {name: work.states(name)[FOLD] for name in unfit}
        self._members, self._task = members, run.task

    def held_out_probability(self) -> np.ndarray:
        """Its probabilities for the rows of the first fold."""
        parts = [self._states[n][HELD_OUT_LOGITS] * w for n, w in self.whole.weights.items()]
        return self._task.link(sum(parts, np.zeros((self.held_out.sum(), 1)) + self.whole.bias))

    def logits(self, inputs: dict[str, np.ndarray], blend: Blend) -> np.ndarray:
        """The logits of ``blend`` for the strings of each role in ``inputs``."""
        weights, bias = blend.weights, blend.bias
        members = {n: m for n in weights if not isinstance(m := self._members.members[n], Rival)}
        each = joint_scorer({name: (one, [self._states[name]]) for name, one in members.items()})
        reads = {field for member in members.values() for field in member.reads}

        def stack(batch: dict[str, tf.Tensor]) -> tf.Tensor:
            fields = self._members.pipeline(reads, batch)
            total = tf.zeros([tf.size(batch["text"]), 1]) + bias
            return sum((logits * weights[name] for name, logits in each(fields).items()), total)

        specs = {role: tf.TensorSpec([None], tf.string) for role in inputs}
        traced = tf.function(stack, autograph=False).get_concrete_function(specs)
        rows = len(inputs["text"])
        with tqdm(total=rows, desc="Teaching", unit="row", disable=not self._progress) as bar:

            def score(batch: dict[str, np.ndarray]) -> np.ndarray:
                logits = traced({role: tf.constant(v) for role, v in batch.items()}).numpy()
                bar.update(len(logits))
                return logits

            return map_batches(score, inputs)


def _thresholds(run: Run, whole: Blend) -> np.ndarray:
    if "rescaling" in run.stack:
        slopes, offsets = np.array(run.stack["rescaling"])
        return expit((logit(run.thresholds) - offsets) / slopes)
    # A threshold that the user set is passed on. The run's own was chosen with the first fold too.
    fitted = np.array([combiner["threshold"] for combiner in run.stack["combiners"]])
    without = [combiner.threshold for combiner in whole.combiners]
    return np.where(run.thresholds == fitted, without, run.thresholds)


def _saved_states(run: Run, members: MemberSet, folds: np.ndarray) -> dict[str, State]:
    """The first fold of those ``members`` that today's code can use."""
    conditions = members.fold_conditions(run.description["data"]["sha256"], folds)
    for needs in conditions.values():
        # A file of vectors need not be there for a fold that has already started from it.
        if WORD_VECTORS in needs:
            needs[WORD_VECTORS] = run.description.get(WORD_VECTORS)
    descriptions = {
        name: now | {"loaded": run.description["members"][name]["loaded"]} | conditions[name]
        for name, now in members.describe().items()
    }
    saved = SavedFolds(run.path, descriptions)
    return {name: state for name in descriptions if (state := saved.read(name, FOLD)) is not None}
