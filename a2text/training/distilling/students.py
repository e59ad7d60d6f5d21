"""From a teacher's logits to the students' states, their combiners and the files of their run."""

import logging
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

import numpy as np

from a2text.corpora.corpus import Corpus
from a2text.corpora.fingerprints import Fingerprints
from a2text.inference.run import Run
from a2text.inference.scoring import scored
from a2text.members.base import describe
from a2text.members.protocol import State
from a2text.members.registry import SMALL, STUDENT
from a2text.store import layout
from a2text.store.layout import Files, Record
from a2text.store.records import Records, new_description
from a2text.text.fields import TextPipeline, corpus_fields, score_rows
from a2text.text.options import TextOptions
from a2text.training.distilling.ngram_student import MAKERS, NgramStudent
from a2text.training.distilling.small_student import SmallStudent
from a2text.training.perturbing import Inputs
from a2text.training.results import model_results
from a2text.training.stacking import Stack
from ensembles.calibration import choose_threshold
from ensembles.combining import Combiner

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Lessons:
    """Rows with ``logits`` and ``weights``. The first ``in_full`` suit a small student."""

    inputs: Inputs
    logits: np.ndarray
    weights: np.ndarray
    in_full: int


class Students:
    """The n-gram student of ``run`` for these ``roles`` and, if that is the ``kind``, a small one.

    Any encoder loads here, so that a mistake stops the command before the teacher has worked.
    """

    def __init__(self, run: Run, kind: str, roles: Collection[str]) -> None:
        self._run, makers = run, dict(MAKERS)
        self._members: dict[str, Any] = {STUDENT: NgramStudent(roles)}
        if kind == SMALL:
            self._members[SMALL], more = SmallStudent.of(run)
            makers |= more
        tags = tuple(run.description["settings"]["removed_tags"])
        self._pipeline = TextPipeline(TextOptions(removed_tags=tags), makers)
        self._states: dict[str, State] = {}

    def _fields(self, name: str, inputs: Inputs) -> dict[str, Any]:
        reads = self._members[name].reads
        fields = corpus_fields(reads, inputs, self._pipeline)
        return {field: fields[field] for field in reads}

    def learn(self, lessons: Lessons) -> None:
        """Fit each student to the ``lessons``."""
        fields = self._fields(STUDENT, lessons.inputs)
        self._states[STUDENT] = self._members[STUDENT].fit(fields, lessons.logits, lessons.weights)
        if SMALL in self._members:
            log.info("Training the small student on %s rows.", f"{lessons.in_full:,}")
            fields = self._fields(
                SMALL, {role: v[: lessons.in_full] for role, v in lessons.inputs.items()}
            )
            logits, seed = (
                lessons.logits[: lessons.in_full],
                self._run.description["settings"]["seed"],
            )
            self._states[SMALL] = self._members[SMALL].fit(fields, logits, self._run.task, seed)

    def stack(self, held: Corpus, teachers: np.ndarray, thresholds: np.ndarray | None) -> Stack:
        """Their stack and its scores on ``held``, whose probabilities ``teachers`` gives.

        Those, and not the labels, fit the combiners. Without ``thresholds``, they choose those too.
        """
        task, targets = self._run.task, held.scored_targets
        logits = {
            name: score_rows(member.scorer([self._states[name]]), self._fields(name, held.inputs))
            for name, member in self._members.items()
        }
        together = np.stack(list(logits.values()), 2)
        fitted = task.fit_combiners(together, teachers, held.groups % 2)
        if thresholds is None:
            flagged = task.combine(fitted, together)[:, 0]
            thresholds = np.array([choose_threshold(flagged, targets[:, 0])])
        combiners = [
            Combiner("distilled", one.weights, one.bias, t)
            for one, t in zip(fitted, thresholds.tolist(), strict=True)
        ]
        probability = task.combine(combiners, together)
        decision = task.decide(probability, thresholds)
        arrays = {
            "row": held.origins["row"].to_numpy(),
            "fold": np.zeros(len(held), int),
            "group": held.groups,
        }
        arrays |= {"targets": targets, "probability": probability, "decision": decision}
        metrics: Record = {
            "rows": len(held),
            "stack": scored(held, targets, probability, decision, True),
            "members": {},
        }
        for name, own in logits.items():
            slopes, offsets = task.calibration(own, teachers)
            alone = task.link(slopes * own + offsets)
            flags = task.decide(alone, thresholds)
            metrics["members"][name] = scored(held, targets, alone, flags)
            arrays |= {
                f"logits_{name}": own,
                f"probability_{name}": alone,
                f"decision_{name}": flags,
            }
        return Stack(list(logits), combiners, metrics, arrays)

    def files(self, stack: Stack, held: Corpus, seen: Fingerprints, data: Record) -> Files:
        """Their run, with its ``stack`` on ``held``, the rows ``seen``, and changed ``data``."""
        members = {name: (one, [self._states[name]]) for name, one in self._members.items()}
        results = model_results(stack, members, self._pipeline, held, seen)
        if stack.metrics.get("labelled_by"):
            # The rows have no labels of their own to keep.
            del results[layout.ROWS]
        run = self._run
        # With no digest of its data, no training takes it for a run to resume.
        description = new_description(
            run.description["settings"], run.description["data"] | data | {"sha256": None}
        )
        description["members"] = {name: describe(member) for name, member in self._members.items()}
        assumed = {"base_rates": run.base_rates.tolist()}
        return Records(description, stack.describe() | assumed, stack.metrics).sealed(results)
