"""The scikit-learn estimator."""

import os
import shutil
import tempfile
import weakref
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from a2text.corpora.columns import Columns, input_columns, read_inputs
from a2text.corpora.frames import corpus_from_frame, frame_table
from a2text.runs.run import Run
from a2text.runs.training import train
from a2text.settings import MEMBERS, Settings, from_options


class SarcasmClassifier(ClassifierMixin, BaseEstimator):
    """A stack of sarcasm models. The parameters are those of ``a2text train``.

    ``X`` is a sequence of strings or a DataFrame. After ``fit``, ``metrics_`` holds the
    out-of-fold scores and ``run_`` the run.

    >>> model = SarcasmClassifier(preset="fast").fit(texts, labels)
    >>> model.predict_proba(["oh great, another Monday"])
    """

    def __init__(
        self,
        preset: str = "default",
        *,
        members: Sequence[str] | str | None = None,
        embedding: str = "word2vec",
        folds: int = 5,
        seed: int = 0,
        jobs: int | None = None,
        positive: Any = None,
        text: str | None = None,
        parent: str | None = None,
        author: str | None = None,
        forum: str | None = None,
        scheduler: str | None = None,
        time_limit: float | None = None,
        encoder: str | None = None,
        tuned_layers: int | None = None,
        hub: str | None = None,
        abusive_words: str | None = None,
        drop_stop_words: bool = False,
        essays: str | None = None,
        essays_encoding: str = "utf-8",
        history: str | None = None,
        verbose: bool = False,
    ) -> None:
        self.preset = preset
        self.members = members
        self.embedding = embedding
        self.folds = folds
        self.seed = seed
        self.jobs = jobs
        self.positive = positive
        self.text = text
        self.parent = parent
        self.author = author
        self.forum = forum
        self.scheduler = scheduler
        self.time_limit = time_limit
        self.encoder = encoder
        self.tuned_layers = tuned_layers
        self.hub = hub
        self.abusive_words = abusive_words
        self.drop_stop_words = drop_stop_words
        self.essays = essays
        self.essays_encoding = essays_encoding
        self.history = history
        self.verbose = verbose

    def fit(self, X: Any, y: Any, groups: Any = None) -> "SarcasmClassifier":
        """Rows that share a value in ``groups`` stay in one fold."""
        members = self.members.split(",") if isinstance(self.members, str) else self.members
        plain = {"members": tuple(members or ()), "folds": int(self.folds), "seed": int(self.seed)}
        settings = from_options(Settings, self.get_params() | plain)
        corpus = corpus_from_frame(X, y, groups, from_options(Columns, self.get_params()))
        run = train(
            corpus,
            self._scratch(),
            settings,
            jobs=self.jobs,
            scheduler=self.scheduler,
            time_limit=self.time_limit,
            progress=self.verbose,
        )
        return self._adopt(run)

    def _scratch(self) -> Path:
        """A folder that lasts as long as this estimator."""
        folder = Path(tempfile.mkdtemp(prefix="a2text-"))
        weakref.finalize(self, shutil.rmtree, folder, ignore_errors=True)
        return folder

    def _adopt(self, run: Run) -> "SarcasmClassifier":
        self.run_, self.metrics_ = run, run.metrics
        label = run.labels[0]
        if len(run.labels) > 1:
            self.classes_ = np.array([label.name for label in run.labels])
        elif type(label.negative) is type(label.positive):
            self.classes_ = np.array(sorted([label.negative, label.positive]))
        else:
            self.classes_ = np.array([label.negative, label.positive], object)
        return self

    def _probabilities(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        table = frame_table(X)
        indices = input_columns(table, Columns(), self.run_.columns)
        self.run_.note_missing_context(indices)
        return self.run_.probabilities(read_inputs(table.name, table.rows(), indices))

    def _positive_index(self) -> int:
        return self.classes_.tolist().index(self.run_.labels[0].positive)

    def predict_proba(self, X: Any) -> np.ndarray:
        """One column for each of ``classes_``: the two values of one label, or several labels."""
        probability = self._probabilities(X).astype(np.float64)
        if len(self.run_.labels) > 1:
            return probability
        both = np.hstack([1 - probability, probability])
        return both if self._positive_index() else both[:, ::-1]

    def predict(self, X: Any) -> np.ndarray:
        """Decisions at the run's thresholds, which are not one half on skewed data."""
        decision = self._probabilities(X) >= self.run_.thresholds
        if len(self.run_.labels) > 1:
            return decision.astype(int)
        positive = self._positive_index()
        return self.classes_[np.where(decision[:, 0], positive, 1 - positive)]

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Accuracy over the known labels, read as they were in training."""
        decision = self._probabilities(X) >= self.run_.thresholds
        columns = pd.DataFrame(y).items()
        targets = np.column_stack(
            [x.read(v.tolist(), "y") for x, (_, v) in zip(self.run_.labels, columns, strict=True)]
        )
        weights = np.ones(len(targets)) if sample_weight is None else np.asarray(sample_weight)
        return float(
            np.average(decision == targets, weights=np.isfinite(targets) * weights[:, None])
        )

    def save(self, path: str | os.PathLike[str], overwrite: bool = False) -> None:
        """Write a run folder, which ``a2text.load`` and the command line can open."""
        check_is_fitted(self)
        self.run_.copy_to(path, overwrite)

    def export(self, path: str | os.PathLike[str], overwrite: bool = False) -> None:
        """Write the SavedModel."""
        check_is_fitted(self)
        self.run_.export(path, overwrite)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.two_d_array = True, False
        tags.classifier_tags.multi_class, tags.classifier_tags.multi_label = False, True
        return tags

    def __getstate__(self) -> dict[str, Any]:
        # The run's files travel with the estimator, since its folder may be temporary.
        state = dict(super().__getstate__())
        if run := state.get("run_"):
            files = (path for path in run.path.rglob("*") if path.is_file())
            state["run_"] = {str(path.relative_to(run.path)): path.read_bytes() for path in files}
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        if "run_" in state:
            folder = self._scratch()
            for name, content in state["run_"].items():
                (folder / name).parent.mkdir(parents=True, exist_ok=True)
                (folder / name).write_bytes(content)
            self.run_ = Run(folder)


def load(path: str | os.PathLike[str]) -> SarcasmClassifier:
    """Open a finished run as a fitted estimator."""
    run = Run(path)
    model = SarcasmClassifier(
        members=[name for name in run.stack["members"] if name in MEMBERS] or None
    )
    saved = run.description["settings"] | run.columns
    model.set_params(**{name: saved[name] for name in model.get_params() if name in saved})
    return model._adopt(run)
