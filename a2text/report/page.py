"""A run's report: one HTML file that opens offline."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import jinja2
import numpy as np
import pandas as pd

from a2text.corpora.corpus import Corpus
from a2text.report import plots
from a2text.runs.stacking import Stack
from a2text.version import __version__
from ensembles.metrics import calibration_error
from ensembles.significance import estimates, paired_p

_RANKED = ("accuracy", "roc_auc", "precision", "recall", "f1")
_LISTED, _MISTAKES, _SHOWN_CHARACTERS = 20, 10, 400


@dataclass(frozen=True)
class Report:
    corpus: Corpus
    stack: Stack
    findings: Sequence[str]
    # Each network's curve on each fold.
    curves: Mapping[str, Sequence[np.ndarray]]
    signals: pd.DataFrame | None
    ngrams: pd.DataFrame | None

    def write(self, path: Path) -> None:
        pages = jinja2.Environment(
            loader=jinja2.PackageLoader("a2text.report", ""),
            autoescape=True,
            undefined=jinja2.StrictUndefined,
        )
        page = pages.get_template("report.html").render(
            version=__version__,
            sources=self.corpus.origins["source"].unique(),
            findings=self.findings,
            metrics=_RANKED,
            labels=[self._label(index) for index in range(len(self.corpus.labels))],
            curves={name: plots.learning_curves(folds) for name, folds in self.curves.items()},
        )
        path.write_text(page, "utf-8", errors="replace")

    def _label(self, index: int) -> dict[str, Any]:
        label, combiner, arrays = (
            self.corpus.labels[index],
            self.stack.combiners[index],
            self.stack.out_of_fold,
        )
        rows = np.flatnonzero(np.isfinite(arrays["targets"][:, index]))
        truth, groups = arrays["targets"][rows, index] == 1, arrays["group"][rows]
        suffixes = {"stack": ""} | {name: f"_{name}" for name in self.stack.metrics["members"]}
        probability = {n: arrays[f"probability{s}"][rows, index] for n, s in suffixes.items()}
        decision = {n: arrays[f"decision{s}"][rows, index] for n, s in suffixes.items()}
        found = {name: estimates(truth, probability[name], decision[name]) for name in suffixes}
        members = sorted(self.stack.metrics["members"], key=lambda n: -found[n]["roc_auc"].value)
        weights = dict(zip(self.stack.members, combiner.weights, strict=True))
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
                        (found[name][m].value, *found[name][m].interval(groups)) for m in _RANKED
                    ],
                    "ece": calibration_error(truth, probability[name]),
                    "p": paired_p(found[name]["roc_auc"], found["stack"]["roc_auc"], groups),
                    "weight": weights.get(name),
                }
                for name in ("stack", *members)
            ],
            "curves": plots.score_curves(truth, {n: probability[n] for n in ("stack", members[0])}),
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
        if self.signals is None:
            return []
        return self.signals[self.signals["label"] == label].head(_LISTED).to_dict("records")

    def _ngrams(self, index: int) -> list[pd.Series]:
        if self.ngrams is None:
            return []
        weights = self.ngrams[index]
        return [weights[weights > 0].nlargest(_LISTED), weights[weights < 0].nsmallest(_LISTED)]
