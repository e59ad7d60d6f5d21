"""A finished run: its description, its scores and its SavedModel."""

import dataclasses
import io
import logging
import os
import shutil
from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, Protocol

import numpy as np
import pandas as pd

from a2text.corpora.cells import read_inputs
from a2text.corpora.columns import Columns, describe_choice
from a2text.corpora.corpus import Corpus
from a2text.corpora.familiarity import MIN_ROWS, unfamiliarity
from a2text.corpora.fingerprints import Fingerprints
from a2text.corpora.frames import text_columns, unread_columns
from a2text.corpora.labels import Label, task_of
from a2text.errors import InputError
from a2text.files.frames import as_frame, frame_table
from a2text.inference.general import open_general
from a2text.report import tables
from a2text.runtime.forks import require_working_tensorflow
from a2text.runtime.host import root_logger_kept
from a2text.runtime.tensorflow_setup import import_tensorflow
from a2text.store import layout
from a2text.store.exporting import write_export
from a2text.store.folds import fold_files
from a2text.store.general_file import is_general
from a2text.store.layout import Files
from a2text.store.migrations import migrate_fingerprints
from a2text.store.model_card import base_rates
from a2text.store.publishing import new_run
from a2text.store.reading import holds_no_text, read_run
from a2text.store.records import Records, model_files
from a2text.store.rows import read_rows
from a2text.store.scratch import Scratch
from a2text.text.batching import map_batches
from a2text.text.roles import CONTEXT

log = logging.getLogger(__name__)

SERVING = "serving_default"

Inputs = Mapping[str, Sequence[str] | np.ndarray]


class Run:
    """A finished run. Its model is read at once, so its folder may then move, change or go.

    Args:
        path: The run's folder, or "general" for the ready model.

    Attributes:
        metrics: Out-of-fold scores of the ``stack`` and of each of its ``members``.
        description: The settings, data, package versions and members that it was trained with.
        stack: The combiners, and which members are ``served``.

    Raises:
        InputError: If the folder is not a run, or the run is unfinished or damaged.

    >>> run = Run("runs/tweets")
    >>> run.probabilities(["Oh great, another Monday."])
    """

    def __init__(self, path: str | os.PathLike[str]) -> None:
        files, folder = open_general() if is_general(path) else (read_run(Path(path)), Path(path))
        self._open(files, path)
        if folder is not None:
            self.path = folder.absolute()

    @classmethod
    def from_files(cls, files: Files) -> "Run":
        """The run that ``files`` hold, as ``Run.files`` gives them."""
        run = cls.__new__(cls)
        run._open(files, "this pickle")
        return run

    def _open(self, files: Files, where: object) -> None:
        records = Records.parse(files, where)
        self._files, self._scratch = files, None
        self._warnings: set[str] = set()
        self._has_judged_texts = False
        self.description, self.stack, self.metrics = vars(records).values()
        try:
            self._labels = records.labels()
            self.task = task_of(self._labels)
            self._columns = dict(self.description["data"]["columns"])
            self._thresholds = np.array([part["threshold"] for part in self.stack["combiners"]])
        except (KeyError, TypeError, AttributeError):
            raise layout.damaged(where, f"{layout.RUN} or {layout.STACK}") from None

    def __repr__(self) -> str:
        where = f" in {self.path}" if "path" in vars(self) else ""
        return f"<Run{where}: {tables.headline(self.metrics, self.stack['served'])}>"

    def _repr_html_(self) -> str:
        return tables.notebook_leaderboard(self.metrics, self.stack["served"])

    @cached_property
    def path(self) -> Path:
        """Its folder. An unpickled run is given a temporary one."""
        scratch = Scratch()
        layout.write_files(scratch.path, self._files)
        self.own(scratch)
        return scratch.path

    def own(self, scratch: Scratch) -> None:
        """Keep the temporary folder ``scratch`` for as long as this run."""
        self._scratch = scratch  # type: ignore[assignment]

    @property
    def labels(self) -> list[Label]:
        """Each label's ``name`` and its ``positive`` and ``negative`` values, in output order."""
        return list(self._labels)

    @property
    def columns(self) -> dict[str, Any]:
        """The column that each role was read from in training, or a list of joined ones."""
        return dict(self._columns)

    @property
    def thresholds(self) -> np.ndarray:
        """The probability from which each label is predicted.

        New ones reach predictions, ``export``, ``copy_to`` and pickles, but not ``metrics``.
        ``calibrate`` changes those too.
        """
        return self._thresholds

    @thresholds.setter
    def thresholds(self, values: Any) -> None:
        wanted = np.array(values, np.float64).ravel()
        if len(wanted) not in (1, len(self._labels)) or not ((wanted >= 0) & (wanted <= 1)).all():
            raise InputError(f"thresholds takes one number from 0 to 1 a label; got {values!r}.")
        self._thresholds = np.resize(wanted, len(self._labels))

    @property
    def base_rates(self) -> np.ndarray:
        """The share of positives that each label's probabilities assume."""
        return np.array(base_rates(self.stack, self.metrics))

    def decide(self, probability: np.ndarray) -> np.ndarray:
        """The decisions for each row's ``probability``, as booleans of the same shape."""
        return self.task.decide(probability, self.thresholds)

    def other_seeds(self) -> list["Run"]:
        """The runs of its further seeds, which are read from its folder."""
        seeds = self.metrics.get("seeds", {}).get("values", [])[1:]
        folders = [self.path / layout.SEEDS / str(seed) for seed in seeds]
        if folders and not (self._folder_is_current() and all(map(Path.is_dir, folders))):
            log.warning("%s no longer has its other seeds, so only the first is used.", self.path)
            return []
        return [Run(folder) for folder in folders]

    def out_of_fold(self) -> dict[str, np.ndarray]:
        """Arrays by training row: ``fold``, ``targets``, ``probability`` and ``decision``.

        Each member has its own ``probability_<member>``, ``decision_<member>`` and
        ``logits_<member>``.
        """
        if layout.OUT_OF_FOLD not in self._files:
            raise InputError(f"This needs the run's {layout.OUT_OF_FOLD}, which was deleted.")
        return layout.parse_arrays(self._files[layout.OUT_OF_FOLD])

    def rows(self) -> Corpus:
        """The training rows, which are read from the run's folder."""
        if not self._folder_is_current():
            raise InputError(f"This needs the run's rows, and {self.path} has gone or changed.")
        return read_rows(self.path, self.columns, self.labels)

    def fingerprints(self) -> Fingerprints | None:
        """Those of the training rows, or None if every file that shows them was deleted."""
        if layout.TRAINED_ROWS in self._files:
            arrays = layout.parse_arrays(self._files[layout.TRAINED_ROWS])
            seen = migrate_fingerprints(arrays)
            # Those of format 1 were made from text that was cleaned in another way.
            is_old = "openings" not in arrays and self._folder_is_current()
            if is_old and (self.path / layout.ROWS).exists():
                return seen + Fingerprints.of(self.rows().word_sets)
            return seen
        # A student keeps only the rows that it was scored on.
        if "teacher" in self.metrics or not (self.path / layout.ROWS).exists():
            return None
        return Fingerprints.of(self.rows().word_sets)

    def signals(self) -> pd.DataFrame | None:
        """The chi-squared test of each side signal, if the run has one."""
        if layout.SIGNALS not in self._files:
            return None
        content = io.BytesIO(self._files[layout.SIGNALS])
        return pd.read_csv(content, dtype={"label": str}, keep_default_na=False)

    def note_missing_context(self, found: Mapping[str, Any]) -> None:
        """Warn of what the run was trained with and ``found``, the inputs by role, lacks."""
        missing = {role: name for role, name in self.columns.items() if role not in found}
        if missing:
            self._warn(f"No column for {describe_choice(missing)}: scoring as if blank.")

    def note_unfamiliar(self, texts: Sequence[str] | np.ndarray) -> None:
        """Warn if ``texts`` are far from the training text. Only the first sizeable lot counts."""
        if not self._has_judged_texts:
            self._has_judged_texts = len(texts) >= MIN_ROWS
            self._warn(unfamiliarity(texts, self.description["data"].get("profiles", ())))

    def _warn(self, message: str | None) -> None:
        """Once only, since a server may call with the same columns again and again."""
        if message and message not in self._warnings:
            self._warnings.add(message)
            log.warning("%s", message)

    @cached_property
    def _model(self) -> tuple[Any, Any]:
        """The loaded SavedModel, and the folder that holds its assets."""
        import_tensorflow()
        import tensorflow as tf
        import tensorflow_text  # noqa: F401  (registers the ops that the model uses)

        from a2text.runtime.memory_folder import MemoryFolder

        folder = MemoryFolder(model_files(self._files))
        with root_logger_kept():
            model = tf.saved_model.load(folder.path)
        folder.drop_variables()
        return model, folder

    def probabilities(self, inputs: Any) -> np.ndarray:
        """Calibrated probabilities from the SavedModel.

        Args:
            inputs: Texts, a DataFrame, or a dict with the strings of ``text`` and of any of
                ``parent``, ``author``, ``forum`` and the features. Any that is absent is blank.

        Returns:
            An array ``[rows, labels]``. A blank text has the probability 0 or, among exclusive
            classes, their base rates.
        """
        strings = self.strings(inputs)
        if len(strings["text"]) >= MIN_ROWS:
            self.note_unfamiliar(strings["text"])
        blank = np.fromiter((not t or t.isspace() for t in strings["text"]), bool)
        if blank.any():
            self._warn(
                "Some texts are blank. They are given "
                + ("the base rates." if self.task.exclusive else "the probability 0.")
            )
        unread = (self.base_rates * self.task.exclusive).astype(np.float32)
        return np.where(blank[:, None], unread, self.served(strings))

    def served(self, strings: Inputs) -> np.ndarray:
        """Just what the export gives for the ``strings`` of each role, even for a blank text."""
        return self.call(SERVING, strings)["probability"]

    def member_probabilities(self, inputs: Any) -> dict[str, np.ndarray]:
        """For the same ``inputs``, each served member's own probabilities, uncalibrated."""
        return self.call("members", self.strings(inputs))

    def strings(self, inputs: Any) -> Inputs:
        """The strings of each role in ``inputs``, which are as for ``probabilities``."""
        by_role = isinstance(inputs, Mapping) and "text" in inputs
        by_role = by_role and inputs.keys() <= {"text", *CONTEXT, *self.columns}
        if by_role and all(_are_strings(v, inputs["text"]) for v in inputs.values()):
            return inputs
        table = frame_table(as_frame(inputs, "X", "text"), "X")
        trained = {role: role for role in self.columns} if by_role else self.columns
        indices = text_columns(table, Columns(), trained)
        self.note_missing_context(indices)
        self._warn(unread_columns(table, indices))
        return read_inputs(table.name, table.rows(), indices)

    def call(self, signature: str, inputs: Inputs) -> dict[str, np.ndarray]:
        """The outputs of one ``signature`` of the export, for the strings of each role."""
        require_working_tensorflow()
        outputs = ["probability"] if signature == SERVING else self.stack["served"]
        rows = len(inputs["text"])
        columns = {
            role: np.asarray(inputs[role] if role in inputs else [""] * rows, object)
            for role in self.columns
        }
        serve = self._model[0].signatures[signature]

        def score(batch: dict[str, np.ndarray]) -> np.ndarray:
            found = serve(**batch)
            return np.stack([found[name] for name in outputs], 1)

        return dict(zip(outputs, map_batches(score, columns).swapaxes(0, 1), strict=True))

    def export(self, path: str | os.PathLike[str], overwrite: bool = False) -> None:
        """Write the SavedModel, with the run's present thresholds.

        Args:
            path: The folder that will hold ``saved_model.pb``.
            overwrite: Replace an earlier export there. Any other files in the folder stay.
        """
        self.require_apart(Path(path))
        model = {n: c for n, c in self._files.items() if n.startswith(f"{layout.MODEL}/")}
        write_export(Path(path), model_files(self._records().sealed(model)), overwrite)

    def copy_to(self, path: str | os.PathLike[str], overwrite: bool = False) -> None:
        """Write the run to another folder, with its present thresholds.

        Args:
            path: The new run folder.
            overwrite: Replace an earlier run there. Any other files in the folder stay.
        """
        self.write(path, overwrite, self.files(), self._records(), [layout.REPORT, layout.CONFIG])

    def write(
        self,
        path: str | os.PathLike[str],
        overwrite: bool,
        files: Files,
        records: Records,
        more: Sequence[str] = (),
    ) -> None:
        """Write a run of ``files`` and ``records`` at ``path``, with this one's rows and folds.

        ``more`` names others of its files to copy, and ``overwrite`` is as in ``copy_to``.
        """
        self.require_apart(Path(path))
        with new_run(Path(path), overwrite) as staging:
            originals = {}
            if self._folder_is_current():
                names = {layout.ROWS, *more} & self.stack["checksums"].keys()
                originals = {n: self.path / n for n in names if (self.path / n).is_file()}
                files = files | {name: source.read_bytes() for name, source in originals.items()}
                for name in fold_files(self.path):
                    (staging / name).parent.mkdir(parents=True, exist_ok=True)
                    shutil.copyfile(self.path / name, staging / name)
            else:
                log.warning("%s has gone or changed: saving without rows or folds.", self.path)
            layout.write_files(staging, records.sealed(files))
            # Rows that were kept private stay so.
            for name, source in originals.items():
                (staging / name).chmod(source.stat().st_mode & 0o777 | 0o200)

    def file(self, name: str) -> bytes | None:
        """The file with this ``name`` in the run's folder, as it was read, or None."""
        return self._files.get(name)

    def files(self) -> Files:
        """All that a pickle carries: the model and its scores, but no rows, report or folds."""
        files = {name: content for name, content in self._files.items() if holds_no_text(name)}
        if layout.TRAINED_ROWS in files:
            seen = migrate_fingerprints(layout.parse_arrays(files[layout.TRAINED_ROWS]))
            files[layout.TRAINED_ROWS] = layout.array_bytes(dataclasses.asdict(seen))
        return self._records().sealed(files)

    def __reduce__(self) -> tuple[Any, ...]:
        return Run.from_files, (self.files(),)

    def require_apart(self, target: Path) -> None:
        """Refuse an output folder ``target`` that is this run's folder, or holds it."""
        holds = "path" in vars(self) and self.path.resolve().is_relative_to(target.resolve())
        if holds and self._folder_is_current():
            raise InputError(f"{target} overlaps the run itself. Choose another folder.")

    def _records(self) -> Records:
        combiners = [
            combiner | {"threshold": float(threshold)}
            for combiner, threshold in zip(self.stack["combiners"], self.thresholds, strict=True)
        ]
        return Records(self.description, self.stack | {"combiners": combiners}, self.metrics)

    def _folder_is_current(self) -> bool:
        """Whether the folder still holds this run. Its stack.json has every checksum."""
        path = self.path / layout.STACK
        return path.is_file() and path.read_bytes() == self._files[layout.STACK]


def _are_strings(values: Any, texts: Any) -> bool:
    """Whether ``values`` need no converting, and are as many as ``texts``."""
    is_list = isinstance(values, list | tuple) or getattr(values, "ndim", 0) == 1
    return is_list and set(map(type, values)) <= {str} and len(values) == len(texts)


class _Fitted(Protocol):
    run_: Run


RunLike = Run | _Fitted | str | os.PathLike[str]


def as_run(run: RunLike) -> Run:
    """The run that ``run`` is, or holds as a fitted estimator, or names as a path."""
    if isinstance(run, str | os.PathLike):
        return Run(run)
    found = getattr(run, "run_", run)
    if not isinstance(found, Run):
        raise InputError(f"run must be a Run, a fitted model or a run's folder; got {run!r:.40}.")
    return found
