"""A finished run: its description, its scores and its SavedModel."""

import logging
import os
import shutil
from collections.abc import Collection, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from a2text.atomic import replacing, require_free_folder
from a2text.batching import map_batches
from a2text.corpora.labels import Label
from a2text.errors import InputError
from a2text.runs import folder

log = logging.getLogger(__name__)

Inputs = Mapping[str, Sequence[str] | np.ndarray]


class Run:
    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = Path(path)
        self.description = folder.read_description(self.path)
        if not (self.path / folder.METRICS).exists():
            raise InputError(
                f"The run in {self.path} is unfinished. Repeat its train command to resume it."
            )
        self.metrics = folder.read_json(self.path, folder.METRICS)
        self.stack = folder.read_json(self.path, folder.STACK)
        try:
            self.labels = [Label(**label) for label in self.description["data"]["labels"]]
            self.columns: dict[str, str] = self.description["data"]["columns"]
            self.thresholds = np.array([part["threshold"] for part in self.stack["combiners"]])
            checksums = self.stack["checksums"].items()
        except (KeyError, TypeError, AttributeError):
            raise folder.damaged(self.path, f"{folder.RUN} or {folder.STACK}") from None
        for name, expected in checksums:
            file = self.path / name
            if not file.is_file() or folder.checksum(file) != expected:
                raise folder.damaged(self.path, name)

    def out_of_fold(self) -> dict[str, np.ndarray]:
        """Each row's ``fold``, ``targets``, the stack's ``probability``, and more."""
        return folder.read_arrays(self.path / folder.OUT_OF_FOLD)

    def note_missing_context(self, found: Collection[str]) -> None:
        missing = [f"{role} ({name!r})" for role, name in self.columns.items() if role not in found]
        if missing:
            log.warning("No column for %s: scoring without that context.", " or ".join(missing))

    @cached_property
    def _model(self) -> Any:
        import tensorflow as tf
        import tensorflow_text  # noqa: F401  (registers the ops that the model uses)

        return tf.saved_model.load(str(self.path / folder.MODEL))

    def probabilities(self, inputs: Inputs) -> np.ndarray:
        """``[rows, labels]`` from the SavedModel. Context that is not given counts as blank."""
        return self._call("serving_default", inputs, ["probability"])["probability"]

    def member_probabilities(self, inputs: Inputs) -> dict[str, np.ndarray]:
        """The same for each member that is served."""
        return self._call("members", inputs, self.stack["served"])

    def _call(self, signature: str, inputs: Inputs, outputs: list[str]) -> dict[str, np.ndarray]:
        rows = len(inputs["text"])
        columns = {
            role: np.asarray(inputs[role] if role in inputs else [""] * rows, object)
            for role in self.columns
        }
        serve = self._model.signatures[signature]

        def score(batch: dict[str, np.ndarray]) -> np.ndarray:
            found = serve(**batch)
            return np.stack([found[name] for name in outputs], 1)

        return dict(zip(outputs, map_batches(score, columns).swapaxes(0, 1), strict=True))

    def export(self, path: str | os.PathLike[str], overwrite: bool = False) -> None:
        """Write the SavedModel directly in ``path``."""
        self._copy(self.path / folder.MODEL, Path(path), overwrite, "saved_model.pb", "an export")

    def copy_to(self, path: str | os.PathLike[str], overwrite: bool = False) -> None:
        if Path(path).resolve().is_relative_to(self.path.resolve()):
            raise InputError(f"{path} is inside the run itself. Choose another folder.")
        self._copy(self.path, Path(path), overwrite, folder.RUN, "a run")

    def require_apart(self, target: Path) -> None:
        here, there = self.path.resolve(), target.resolve()
        if here.is_relative_to(there) or any(
            there.is_relative_to(here / part) for part in (folder.MODEL, folder.FOLDS)
        ):
            raise InputError(f"{target} overlaps the run itself. Choose another folder.")

    def _copy(self, source: Path, target: Path, overwrite: bool, sign: str, kind: str) -> None:
        self.require_apart(target)
        require_free_folder(target, overwrite, sign, kind)
        with replacing(target) as partial:
            shutil.copytree(source, partial)
