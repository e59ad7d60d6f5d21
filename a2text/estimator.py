"""The scikit-learn estimator."""

import dataclasses
import os
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from a2text.config import with_config
from a2text.corpora.classes import has_several_classes, read_classes
from a2text.corpora.columns import Columns
from a2text.corpora.frames import corpus_from_frame
from a2text.corpora.label_values import value_key
from a2text.corpora.sources import TrainingSchema
from a2text.errors import InputError, require_choice, several
from a2text.files.frames import as_frame
from a2text.inference.run import Run
from a2text.members.listing import option_defaults
from a2text.members.registry import CONFIGURABLE, MEMBERS, WORD_VECTORS
from a2text.settings import Settings, flat_options, from_options
from a2text.store.scratch import Scratch
from a2text.text.options import PACKAGED
from a2text.text.roles import feature_roles
from a2text.training.training import train


class _LabelName:
    """Equal to its string. Scorers would take two real strings for the classes of one label."""

    def __init__(self, name: str) -> None:
        self._name = name

    def __eq__(self, other: object) -> bool:
        return other == self._name

    def __hash__(self) -> int:
        return hash(self._name)

    def __repr__(self) -> str:
        return self._name


def _values(y: pd.DataFrame) -> list[list[Any]]:
    """Each column of ``y``, with None where it is blank."""
    return [column.tolist() for _, column in y.astype(object).where(y.notna(), None).items()]


class SarcasmClassifier(ClassifierMixin, BaseEstimator):
    """A stack of sarcasm models, as a scikit-learn classifier.

    ``X`` is a sequence, tensor or dataset of strings, or a DataFrame or dict with a text column
    and any context.

    Args:
        preset: "fast", "scratch", "default" or "best".
        members: Names of built-in members, in place of the preset's.
        embedding: "word2vec" or "glove" to train word vectors, or a file of published ones.
        folds: The number of cross-validation folds.
        seed: Decides the folds and all other randomness.
        jobs: How many worker processes. The default is one a core, up to 8; -1 is every core.
        positive: The positive class's value in ``y``, or several. Usual values such as 1 need none.
        negative: The negative class's value, or several. Any other value is then left out.
        text: The text's column in a DataFrame, or several to be joined. Usual names are found.
        parent: The column of the text that each row answers, if it is not named "parent".
        author: The column of authors, if it is not named "author".
        forum: The column of forums, if it is not named "forum".
        scheduler: The address of a Dask scheduler, to train on its cluster.
        time_limit: Seconds, after which the members that have not finished are skipped.
        encoder: A Hugging Face name or a folder, for probe and encoder. It adds the latter.
        tuned_layers: How many of the encoder's top layers are trained. The default is 6.
        hub: A TensorFlow Hub text embedding, as a handle or a folder.
        abusive_words: Words to fold into one token: "packaged", a file, or the words themselves.
        drop_stop_words: Whether members read the text without English stop words.
        essays: A file of Big Five essays, for the member cascade.
        essays_encoding: That file's encoding.
        history: A file of unlabelled comments, for the member cascade.
        keep_giveaways: Keep the tags, and allow the features, that give a label away.
        from_run: What probe and encoder start from: a run with an encoder, "general" or "none".
        seeds: How many times to train, for a mean and deviation in ``metrics_["seeds"]``.
        set: Members' options, such as ``{"a2text.learning_rate": 0.003}``. Each is also a
            parameter of its own, such as ``a2text__learning_rate``, for ``GridSearchCV``.
        config: A TOML file of options. Parameters that differ from their defaults win.
        features: Columns of a DataFrame, of numbers or categories, to read beside the text.
        multiclass: Learn each value of ``y`` as a class. The default is to if there are over two.
        language: The texts' ISO 639 code, such as "en". The default is to detect it.
        verbose: Show a progress bar.

    Attributes:
        classes_: The values of one label, sorted, or the names of several labels.
        metrics_: Out-of-fold scores of the ``stack`` and of each of its ``members``.
        run_: The ``Run``.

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
        negative: Any = None,
        text: str | Sequence[str] | None = None,
        parent: str | None = None,
        author: str | None = None,
        forum: str | None = None,
        scheduler: str | None = None,
        time_limit: float | None = None,
        encoder: str | None = None,
        tuned_layers: int | None = None,
        hub: str | None = None,
        abusive_words: str | Sequence[str] | None = None,
        drop_stop_words: bool = False,
        essays: str | None = None,
        essays_encoding: str = "utf-8",
        history: str | None = None,
        keep_giveaways: bool = False,
        from_run: str | None = None,
        seeds: int = 1,
        set: Mapping[str, Any] | None = None,
        config: str | None = None,
        features: str | Sequence[str] | None = None,
        multiclass: bool | None = None,
        language: str | None = None,
        verbose: bool = False,
    ) -> None:
        self.preset = preset
        self.members = members
        self.embedding = embedding
        self.folds = folds
        self.seed = seed
        self.jobs = jobs
        self.positive = positive
        self.negative = negative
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
        self.keep_giveaways = keep_giveaways
        self.from_run = from_run
        self.seeds = seeds
        self.set = set
        self.config = config
        self.features = features
        self.multiclass = multiclass
        self.language = language
        self.verbose = verbose

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """The parameters and, if ``deep``, every member's options as ``member__option``."""
        own = super().get_params(deep=False)
        if not deep:
            return own
        options = option_defaults() | self._given_options()
        return own | {name.replace(".", "__"): value for name, value in options.items()}

    def _given_options(self) -> dict[str, Any]:
        # A set of the wrong type is refused by fit, as scikit-learn expects.
        return flat_options(self.set) if isinstance(self.set, Mapping) else {}

    def set_params(self, **params: Any) -> "SarcasmClassifier":
        """Change the ``params``, which may be members' options."""
        own = self.get_params(deep=False)
        for name in params.keys() - own.keys():
            require_choice("parameter", name, self.get_params())
        for name in params.keys() & own.keys():
            setattr(self, name, params[name])
        options = {k.replace("__", "."): v for k, v in params.items() if k not in own}
        if options:
            merged, usual = self._given_options() | flat_options(options), option_defaults()
            # A default is no change, and so may be for a member that the run lacks.
            changed = {k: v for k, v in merged.items() if self.config or v != usual.get(k)}
            if changed or isinstance(self.set, Mapping):
                self.set = changed
        return self

    def fit(
        self,
        X: Any,
        y: Any,
        groups: Any = None,
        sample_weight: Any = None,
        dev: tuple[Any, ...] | None = None,
        test: tuple[Any, ...] | None = None,
    ) -> "SarcasmClassifier":
        """Train in a temporary folder.

        Args:
            X: The texts.
            y: Each row's label, or a column for each of several labels. NaN is unknown.
            groups: A value for each row. Rows that share one stay in one fold.
            sample_weight: How much each row counts, in every loss and in ``metrics_``.
            dev: ``(X, y)`` for early stopping, the combiner and the threshold.
            test: ``(X, y)`` to score once, into ``metrics_["test"]``.
        """
        usual = SarcasmClassifier().get_params(deep=False)
        given = {k: v for k, v in self.get_params(deep=False).items() if repr(v) != repr(usual[k])}
        options = with_config(given)
        settings = from_options(Settings, options)
        columns, y = from_options(Columns, options), as_frame(y, "y", "label")
        for role, name, given_values in (
            ("group", "groups", groups),
            ("weight", "sample_weight", sample_weight),
        ):
            if getattr(columns, role) and given_values is None:
                raise InputError(f"The config names a {role} column. Pass its values as {name}.")
        # cross_val_predict and VotingClassifier put 0 and 1 in place of the user's own values.
        is_encoded = y.shape[1] == 1 and {repr(v) for v in y.iloc[:, 0].tolist()} == {"0", "1"}
        if is_encoded and not {value_key(v) for v in several(self.positive)} <= {"0", "1"}:
            columns = dataclasses.replace(columns, positive=None, negative=None)
        is_open = self.multiclass is None and not several(columns.positive) + several(
            columns.negative
        )
        if is_open and y.shape[1] == 1 and has_several_classes(_values(y)[0], "y"):
            columns = dataclasses.replace(columns, multiclass=True)
        corpus = corpus_from_frame(X, y, groups, columns, sample_weight)
        splits: dict[str, Any] = {}
        for name, pair in (("dev", dev), ("test", test)):
            if pair is not None:
                if not isinstance(pair, tuple | list) or len(pair) != 2:
                    raise InputError(f"{name} must be a pair, (X, y); got {pair!r:.40}.")
                schema = TrainingSchema(corpus.columns, corpus.labels)
                splits[name] = corpus_from_frame(*pair, None, columns, schema=schema)
        scratch = Scratch()
        run = train(
            corpus,
            scratch.path,
            settings,
            **splits,
            jobs=self.jobs,
            scheduler=self.scheduler,
            time_limit=self.time_limit,
            progress=self.verbose,
        )
        run.own(scratch)
        return self._adopt(run)

    def _adopt(self, run: Run) -> "SarcasmClassifier":
        self.run_, self.metrics_ = run, run.metrics
        label = run.labels[0]
        if run.task.exclusive:
            values = [one.positive for one in run.labels]
            self.classes_ = np.array(values, None if len(set(map(type, values))) == 1 else object)
        elif len(run.labels) > 1:
            self.classes_ = np.array([label.name for label in run.labels])
            if len(run.labels) == 2:
                self.classes_ = np.array([_LabelName(label.name) for label in run.labels])
        elif type(label.negative) is type(label.positive):
            self.classes_ = np.array(sorted([label.negative, label.positive]))
        else:
            self.classes_ = np.array([label.negative, label.positive], object)
        return self

    def _probabilities(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        return self.run_.probabilities(X)

    def _decisions(self, X: Any) -> np.ndarray:
        probability = self._probabilities(X)
        return self.run_.decide(probability)

    def _positive_index(self) -> int:
        return self.classes_.tolist().index(self.run_.labels[0].positive)

    def predict_proba(self, X: Any) -> np.ndarray:
        """Calibrated probabilities for the texts ``X``, with a column for each of ``classes_``."""
        probability = self._probabilities(X).astype(np.float64)
        if self.run_.task.exclusive:
            return probability / probability.sum(1, keepdims=True)
        if len(self.run_.labels) > 1:
            return probability
        both = np.hstack([1 - probability, probability])
        return both if self._positive_index() else both[:, ::-1]

    def predict(self, X: Any) -> np.ndarray:
        """Decisions on the texts ``X``, at the run's thresholds."""
        decision = self._decisions(X)
        if self.run_.task.exclusive:
            return self.classes_[decision.argmax(1)]
        if len(self.run_.labels) > 1:
            return decision.astype(int)
        positive = self._positive_index()
        return self.classes_[np.where(decision[:, 0], positive, 1 - positive)]

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Accuracy on ``X`` over the known labels in ``y``, weighted by any ``sample_weight``."""
        decision, labels, given = self._decisions(X), self.run_.labels, as_frame(y, "y", "label")
        shape = (len(decision), 1 if self.run_.task.exclusive else len(labels))
        if given.shape != shape:
            raise InputError(f"y must have the shape {shape}; got {given.shape}.")
        if self.run_.task.exclusive:
            # Of each row, only its own class counts.
            targets = read_classes(labels, _values(given)[0], "y")
            targets[targets == 0] = np.nan
        else:
            targets = np.column_stack(
                [x.read(v, "y") for x, v in zip(labels, _values(given), strict=True)]
            )
        weights = np.ones(len(targets)) if sample_weight is None else np.asarray(sample_weight)
        return float(
            np.average(decision == targets, weights=np.isfinite(targets) * weights[:, None])
        )

    def save(self, path: str | os.PathLike[str], overwrite: bool = False) -> None:
        """Write a run folder, which ``a2text.load`` and the command line can open.

        Args:
            path: The folder.
            overwrite: Replace an earlier run there. Any other files in the folder stay.
        """
        check_is_fitted(self)
        self.run_.copy_to(path, overwrite)

    def export(self, path: str | os.PathLike[str], overwrite: bool = False) -> None:
        """Write the SavedModel.

        Args:
            path: The folder that will hold ``saved_model.pb``.
            overwrite: Replace an earlier export there. Any other files in the folder stay.
        """
        check_is_fitted(self)
        self.run_.export(path, overwrite)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.two_d_array = True, False
        tags.classifier_tags.multi_class, tags.classifier_tags.multi_label = True, True
        return tags

    def _repr_mimebundle_(self, **options: Any) -> dict[str, str]:
        shown = super()._repr_mimebundle_(**options)
        if hasattr(self, "run_"):
            shown["text/html"] = shown.get("text/html", "") + self.run_._repr_html_()
        return shown

    def __getstate__(self) -> dict[str, Any]:
        state = dict(super().__getstate__())
        return state | ({"run_": state["run_"].files()} if "run_" in state else {})

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        if "run_" in state:
            self.run_ = Run.from_files(state["run_"])


def load(path: str | os.PathLike[str]) -> SarcasmClassifier:
    """Open a finished run as a fitted estimator, which no longer needs the folder.

    Args:
        path: The run's folder, or "general" for the ready model.

    Returns:
        An estimator whose parameters are those that the run was trained with.

    >>> load("runs/tweets").predict(["Oh great, another Monday."])
    """
    run, model = Run(path), SarcasmClassifier()
    context = {role: name for role, name in run.columns.items() if not feature_roles([role])}
    saved, label = run.description["settings"] | context, run.labels[0]
    saved["members"] = [name for name in run.stack["members"] if name in MEMBERS] or None
    if saved["abusive_words"] != PACKAGED:
        # The file that they came from may have changed or gone.
        saved["abusive_words"] = saved["folded_words"] or None
    # As the members took them, with their own types.
    members = run.description["members"] | {WORD_VECTORS: run.description.get(WORD_VECTORS, {})}
    taken = flat_options(
        {name: one.get("options", {}) for name, one in members.items() if name in CONFIGURABLE}
    )
    given = saved.get("configured", {}) | saved.get("set", {})
    saved["set"] = {key: taken[key] for key in given if key in taken} or None
    saved |= label.parameters()
    saved["features"] = [run.columns[role] for role in feature_roles(run.columns)] or None
    model.set_params(
        **{name: saved[name] for name in model.get_params(deep=False) if name in saved}
    )
    return model._adopt(run)
