"""From a teacher's logits to a student's state, its combiners and the files of its run."""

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
from a2text.training.distilling.lessons import Lessons
from a2text.training.distilling.ngram_student import NgramStudent
from a2text.training.distilling.small_student import SmallStudent
from a2text.training.distilling.student_features import feature_makers
from a2text.training.perturbing import Inputs
from a2text.training.results import model_results
from a2text.training.stacking import Stack
from ensembles.calibration import choose_threshold
from ensembles.combining import Combiner


class Student:
    """This ``kind`` of student of ``run``, which will learn from the rows of ``inputs``.

    Any encoder loads here, so that a mistake stops the command before the teacher has worked.
    """

    def __init__(self, run: Run, kind: str, inputs: Inputs) -> None:
        settings = run.description["settings"]
        options = TextOptions(
            removed_tags=tuple(settings["removed_tags"]), language=settings["text_language"]
        )
        ngrams, makers = NgramStudent(inputs), dict(feature_makers(inputs["text"], options))
        self._member: NgramStudent | SmallStudent = ngrams
        if kind == SMALL:
            self._member, more = SmallStudent.of(run, ngrams)
            makers |= more
        self._run, self._name = run, SMALL if kind == SMALL else STUDENT
        self._pipeline = TextPipeline(options, makers)
        self._state: State = {}

    def _fields(self, inputs: Inputs) -> dict[str, Any]:
        fields = corpus_fields(self._member.reads, inputs, self._pipeline)
        return {field: fields[field] for field in self._member.reads}

    def learn(self, lessons: Lessons) -> None:
        """Fit it to the ``lessons``."""
        self._state = self._member.fit(self._fields(lessons.inputs), lessons)

    def stack(self, held: Corpus, teachers: np.ndarray, thresholds: np.ndarray | None) -> Stack:
        """Its stack and its scores on ``held``, whose probabilities ``teachers`` gives.

        Those, and not the labels, fit the combiners. Without ``thresholds``, they choose those too.
        """
        task, targets, name = self._run.task, held.scored_targets, self._name
        logits = score_rows(self._member.scorer([self._state]), self._fields(held.inputs))
        fitted = task.fit_combiners(logits[:, :, None], teachers, held.groups % 2)
        probability = task.combine(fitted, logits[:, :, None])
        if thresholds is None:
            thresholds = np.array([choose_threshold(probability[:, 0], targets[:, 0])])
        combiners = [
            Combiner("distilled", one.weights, one.bias, t)
            for one, t in zip(fitted, thresholds.tolist(), strict=True)
        ]
        decision = task.decide(probability, thresholds)
        arrays = {
            "row": held.origins["row"].to_numpy(),
            "fold": np.zeros(len(held), int),
            "group": held.groups,
            "targets": targets,
            f"logits_{name}": logits,
        }
        for suffix in ("", f"_{name}"):
            arrays |= {f"probability{suffix}": probability, f"decision{suffix}": decision}
        scores = scored(held, targets, probability, decision, True)
        metrics: Record = {"rows": len(held), "stack": scores, "members": {name: scores}}
        return Stack([name], combiners, metrics, arrays)

    def files(self, stack: Stack, held: Corpus, seen: Fingerprints, data: Record) -> Files:
        """Its run, with its ``stack`` on ``held``, the rows ``seen``, and changed ``data``."""
        members = {self._name: (self._member, [self._state])}
        results = model_results(stack, members, self._pipeline, held, seen)
        if stack.metrics.get("labelled_by"):
            # The rows have no labels of their own to keep.
            del results[layout.ROWS]
        run = self._run
        # With no digest of its data, no training takes it for a run to resume.
        description = new_description(
            run.description["settings"], run.description["data"] | data | {"sha256": None}
        )
        description["members"] = {self._name: describe(self._member)}
        assumed = {"base_rates": run.base_rates.tolist()}
        return Records(description, stack.describe() | assumed, stack.metrics).sealed(results)
