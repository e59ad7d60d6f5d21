"""A run's report: one HTML file that opens offline."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import matplotlib.style
import numpy as np
import pandas as pd

from a2text.corpora.corpus import Corpus
from a2text.report import plots, tables
from a2text.report.templates import render
from a2text.version import __version__
from ensembles.combining import Combiner
from ensembles.metrics import RANKED, calibration_error
from ensembles.significance import estimates, paired_p
from ensembles.weights import weights_of

_OUT_OF_FOLD = "The leaderboard is out of fold: no model saw the rows that it is scored on."
_ON_DEV = "The leaderboard is on the dev split, which flatters it a little: networks stopped on it."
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
    # What members add: "signals" and "ngrams".
    tables: Mapping[str, pd.DataFrame]
    # Sentences on the members that the leaderboard lacks.
    absent: Sequence[str] = ()

    # The host's own style may need LaTeX, or a font that is not here.
    @matplotlib.style.context("default")
    def render(self) -> bytes:
        """The content of the HTML file."""
        return render(
            "report.html",
            scored_on=_ON_DEV if "dev" in self.metrics else _OUT_OF_FOLD,
            sections=tables.sections(self.metrics, "html"),
            version=__version__,
            sources=self.corpus.origins["source"].unique(),
            findings=self.findings,
            absent=self.absent,
            metrics=RANKED,
            labels=[self._label(index) for index in range(len(self.corpus.labels))],
            curves={name: plots.learning_curves(folds) for name, folds in self.curves.items()},
        )

    def _label(self, index: int) -> dict[str, Any]:
        label, arrays = self.corpus.labels[index], self.out_of_fold
        combiner = self.combiners[label.name]
        rows = np.flatnonzero(np.isfinite(arrays["targets"][:, index]))
        truth, groups = arrays["targets"][rows, index] == 1, arrays["group"][rows]
        counts = weights_of(arrays.get("weight"), rows)
        suffixes = {"stack": ""} | {name: f"_{name}" for name in self.metrics["members"]}
        probability = {n: arrays[f"probability{s}"][rows, index] for n, s in suffixes.items()}
        decision = {n: arrays[f"decision{s}"][rows, index] for n, s in suffixes.items()}
        found = {
            name: estimates(truth, probability[name], decision[name], counts) for name in suffixes
        }
        members = sorted(self.metrics["members"], key=lambda n: -found[n]["roc_auc"].value)
        weights = dict(zip(self.stacked, combiner.weights, strict=True))
        logits = pd.DataFrame({name: arrays[f"logits_{name}"][rows, index] for name in members})
        wrong = np.flatnonzero(decision["stack"] != truth)
        surest = wrong[np.argsort(-np.abs(probability["stack"] - truth)[wrong], kind="stable")]
        return {
            "label": label,
            "rows": len(rows),
            "combiner": combiner,
            "leaderboard": [
                {
                    "name": name,
                    "scores": [
                        (found[name][m].value, *found[name][m].interval(groups)) for m in RANKED
                    ],
                    "ece": calibration_error(truth, probability[name], counts),
                    "p": paired_p(found[name]["roc_auc"], found["stack"]["roc_auc"], groups),
                    "weight": weights.get(name),
                }
                for name in ("stack", *members)
            ],
            "curves": plots.score_curves(
                truth, {n: probability[n] for n in ("stack", members[0])}, counts
            ),
            "confusion": np.bincount(2 * ~truth + ~decision["stack"], minlength=4).reshape(2, 2),
            "agreement": logits.corr(),
            "signals": self._signals(label.name),
            "ngrams": self._ngrams(index),
            "mistakes": [
                {
                    "text": self.corpus.texts[rows[place]][:_SHOWN_CHARACTERS],
                    "row": arrays["row"][rows[place]],
                    "label": label.positive if side else label.negative,
                    "probability": probability["stack"][place],
                }
                for side in (True, False)
                for place in surest[truth[surest] == side][:_MISTAKES]
            ],
        }

    def _signals(self, label: str) -> list[dict[str, Any]]:
        if (signals := self.tables.get("signals")) is None:
            return []
        return signals[signals["label"] == label].head(_LISTED).to_dict("records")

    def _ngrams(self, index: int) -> list[pd.Series]:
        if "ngrams" not in self.tables:
            return []
        weights = self.tables["ngrams"][index]
        return [weights[weights > 0].nlargest(_LISTED), weights[weights < 0].nsmallest(_LISTED)]
