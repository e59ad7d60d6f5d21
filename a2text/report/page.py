"""A run's report: one HTML file that opens offline."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import matplotlib.style
import numpy as np
import pandas as pd

from a2text.corpora.corpus import Corpus
from a2text.files.markup import cell, shortened
from a2text.report import plots, tables
from a2text.report.mistakes import Mistakes, ScoredRows
from a2text.report.templates import render
from a2text.version import __version__
from ensembles.combining import Combiner
from ensembles.metrics import RANKED, binary_scores, roc_auc
from ensembles.significance import paired_p
from ensembles.weights import Weights, weights_of

_OUT_OF_FOLD = "The leaderboard is out of fold: no model saw the rows that it is scored on."
_ON_DEV = "The leaderboard is on the dev split, which flatters it a little: networks stopped on it."
_KINDS = ("probability", "decision")
_LISTED, _MISTAKES, _SHOWN_CHARACTERS = 20, 10, 400


@dataclass(frozen=True)
class Report:
    corpus: Corpus
    metrics: Mapping[str, Any]
    out_of_fold: Mapping[str, np.ndarray]
    # The members that the combiners weigh, and each label's combiner.
    stacked: Sequence[str]
    combiners: Mapping[str, Combiner]
    findings: Sequence[str]
    # Each network's curve on each fold.
    curves: Mapping[str, Sequence[np.ndarray]]
    # What members add: "signals", "features" and "ngrams".
    tables: Mapping[str, pd.DataFrame]
    # Sentences on the rows and members that the leaderboard lacks.
    absent: Sequence[str] = ()

    # The host's own style may need LaTeX, or a font that is not here.
    @matplotlib.style.context("default")
    def render(self) -> bytes:
        """The content of the HTML file."""
        scored = ScoredRows.out_of_fold(self.corpus, self.out_of_fold, [*self.stacked])
        return render(
            "report.html",
            scored_on=_ON_DEV if self.corpus.is_dev.any() else _OUT_OF_FOLD,
            sections=tables.sections(self.metrics, "html"),
            version=__version__,
            sources=self.corpus.origins["source"].unique(),
            findings=self.findings,
            absent=self.absent,
            metrics=RANKED,
            parts=self._parts(),
            mistakes=Mistakes(scored.findings({})),
            shown_characters=_SHOWN_CHARACTERS,
            cell=cell,
            exclusive=self.corpus.task.exclusive,
            features=self.tables.get("features", pd.DataFrame()).to_dict("records"),
            curves={name: plots.learning_curves(folds) for name, folds in self.curves.items()},
        )

    def _parts(self) -> list[dict[str, Any]]:
        """A part for each label. Exclusive classes are ranked together, and then described."""
        labels = self.corpus.labels
        if not self.corpus.task.exclusive:
            return [
                {"title": f"Label: {label.name}", "ranking": self._ranking([index])}
                | self._label(index)
                for index, label in enumerate(labels)
            ]
        whole: dict[str, Any] = {
            "title": "All classes",
            "ranking": self._ranking(list(range(len(labels)))),
        }
        whole["tables"] = tables.label_table(self.metrics["stack"], style="html")
        return [
            whole,
            *({"title": f"Class: {x.name}"} | self._label(i) for i, x in enumerate(labels)),
        ]

    def _predictions(self, kind: str, rows: np.ndarray, columns: Any) -> dict[str, np.ndarray]:
        suffixes = {"stack": ""} | {name: f"_{name}" for name in self.metrics["members"]}
        return {
            name: self.out_of_fold[kind + end][rows][:, columns] for name, end in suffixes.items()
        }

    def _ranking(self, columns: list[int]) -> dict[str, Any]:
        arrays = self.out_of_fold
        task = self.corpus.task
        names = [str(column) for column in columns]
        rows = np.flatnonzero(np.isfinite(arrays["targets"][:, columns[0]]))
        targets, groups = arrays["targets"][rows][:, columns], arrays["group"][rows]
        probability, decision = (self._predictions(kind, rows, columns) for kind in _KINDS)
        counts = weights_of(arrays.get("weight"), rows)
        found = {n: task.estimates(targets, probability[n], decision[n], counts) for n in decision}
        members = sorted(self.metrics["members"], key=lambda n: -found[n]["roc_auc"].value)
        combiner = list(self.combiners.values())[columns[0]]
        weights = dict(zip(self.stacked, combiner.weights, strict=True))
        logits = pd.DataFrame(
            {name: arrays[f"logits_{name}"][rows][:, columns].ravel() for name in members}
        )
        return {
            "rows": len(rows),
            "combiner": combiner,
            "leaderboard": [
                {
                    "name": name,
                    "scores": [
                        (found[name][m].value, *found[name][m].interval(groups)) for m in RANKED
                    ],
                    "ece": task.scores(targets, probability[name], decision[name], names, counts)[
                        "ece"
                    ],
                    "p": paired_p(found[name]["roc_auc"], found["stack"]["roc_auc"], groups),
                    "weight": weights.get(name),
                }
                for name in ("stack", *members)
            ],
            "agreement": logits.corr(),
        }

    def _label(self, index: int) -> dict[str, Any]:
        label, arrays = self.corpus.labels[index], self.out_of_fold
        rows = np.flatnonzero(np.isfinite(arrays["targets"][:, index]))
        truth, counts = arrays["targets"][rows, index] == 1, weights_of(arrays.get("weight"), rows)
        probability, decision = (self._predictions(kind, rows, index) for kind in _KINDS)
        best = max(
            self.metrics["members"], key=lambda n: roc_auc(truth, probability[n], counts) or 0
        )
        wrong = np.flatnonzero(decision["stack"] != truth)
        surest = wrong[np.argsort(-np.abs(probability["stack"] - truth)[wrong], kind="stable")]
        return {
            "label": label,
            "curves": plots.score_curves(
                truth, {n: probability[n] for n in ("stack", best)}, counts
            ),
            "confusion": np.bincount(2 * ~truth + ~decision["stack"], minlength=4).reshape(2, 2),
            "thresholds": []
            if label.is_class
            else self._thresholds(label.name, truth, probability["stack"], counts),
            "signals": self._signals(label.name),
            "ngrams": self._ngrams(index),
            "mistakes": [
                {
                    "text": shortened(self.corpus.texts[rows[place]], _SHOWN_CHARACTERS),
                    "row": arrays["row"][rows[place]],
                    "label": label.positive if side else label.negative,
                    "probability": probability["stack"][place],
                }
                for side in (True, False)
                for place in surest[truth[surest] == side][:_MISTAKES]
            ],
        }

    def _thresholds(
        self, label: str, truth: np.ndarray, probability: np.ndarray, weights: Weights
    ) -> list[dict[str, Any]]:
        own = self.combiners[label].threshold
        return [
            {
                "threshold": at,
                "is_own": at == own,
                "flagged": np.average(probability >= at, weights=weights),
            }
            | binary_scores(truth.astype(float), probability, probability >= at, weights)
            for at in sorted({own, *(np.arange(1, 10) / 10)})
        ]

    def _signals(self, label: str) -> list[dict[str, Any]]:
        if (signals := self.tables.get("signals")) is None:
            return []
        return signals[signals["label"] == label].head(_LISTED).to_dict("records")

    def _ngrams(self, index: int) -> list[pd.Series]:
        if "ngrams" not in self.tables:
            return []
        weights = self.tables["ngrams"][index]
        return [weights[weights > 0].nlargest(_LISTED), weights[weights < 0].nsmallest(_LISTED)]
