"""The layout of a run folder, and the rules for writing to one."""

import hashlib
import importlib.metadata
import json
import re
import zipfile
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

import filelock
import joblib
import numpy as np

from a2text.atomic import PARTIAL_SUFFIX, remove, replacing, write_json
from a2text.errors import InputError
from a2text.version import __version__

FORMAT_VERSION = 1

RUN = "run.json"
STACK = "stack.json"
METRICS = "metrics.json"
MODEL = "model"
OUT_OF_FOLD = "out_of_fold.npz"
TRAINED_ROWS = "trained_rows.npz"
ROWS = "rows.parquet"
SIGNALS = "signals.csv"
REPORT = "report.html"
FOLDS = "folds"
# Checked whenever a run is opened. The other results may be edited or deleted.
_ESSENTIAL = (MODEL, OUT_OF_FOLD, TRAINED_ROWS)
_RESULTS = (STACK, *_ESSENTIAL, ROWS, SIGNALS, REPORT)
_LOCK = ".lock"
_MAPPED = f".fields{PARTIAL_SUFFIX}"
_PACKAGES = ("tensorflow", "tensorflow-text", "keras", "scikit-learn", "gensim", "numpy")

_KEPT_NAMES = ("stack", "word_vectors")

Item = TypeVar("Item")
Arrays = dict[str, np.ndarray]


def read_json(folder: Path, name: str) -> dict[str, Any]:
    try:
        content = json.loads((folder / name).read_text("utf-8"))
    except (ValueError, FileNotFoundError):
        content = None
    if not isinstance(content, dict):
        raise damaged(folder, name)
    return content


def damaged(folder: Path, name: str) -> InputError:
    rebuild = "train it again with --overwrite" if RUN in name else "repeat its train command"
    return InputError(
        f"The run in {folder} is damaged: {name} is missing or has changed. "
        f"Copy it again, or {rebuild}."
    )


def read_description(folder: Path) -> dict[str, Any]:
    """``run.json``, once the folder is known to be a run that this version can read."""
    if not (folder / RUN).is_file():
        state = f"it has no {RUN}" if folder.exists() else "it does not exist"
        raise InputError(f"{folder} is not a run folder: {state}.")
    description = read_json(folder, RUN)
    version = description.get("format_version")
    if isinstance(version, int) and version > FORMAT_VERSION:
        raise InputError(
            f"The run in {folder} has a newer format ({version}) than this a2text reads "
            f"({FORMAT_VERSION}). Upgrade a2text."
        )
    if version != FORMAT_VERSION or not {"settings", "data", "versions"} <= description.keys():
        raise damaged(folder, RUN)
    return description


def checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def read_arrays(path: Path) -> Arrays:
    with np.load(path, allow_pickle=False) as arrays:
        return dict(arrays)


class RunFolder:
    """A folder that this process has locked for training."""

    def __init__(self, path: Path) -> None:
        self.path = path

    def saved(self, name: str, fold: int) -> Arrays | None:
        """One finished piece of work. A damaged one is simply done again."""
        try:
            return read_arrays(self._piece(name, fold))
        except (OSError, ValueError, EOFError, zipfile.BadZipFile):
            return None

    def has(self, name: str, fold: int) -> bool:
        return self.saved(name, fold) is not None

    def save(self, name: str, fold: int, arrays: Arrays) -> None:
        with replacing(self._piece(name, fold)) as partial, partial.open("wb") as file:
            np.savez(file, allow_pickle=False, **arrays)

    def mapped(self, arrays: Item) -> Item:
        """The same arrays on disk, where this process and its workers share one copy."""
        joblib.dump(arrays, self.path / _MAPPED)
        return joblib.load(self.path / _MAPPED, mmap_mode="r")

    def _piece(self, name: str, fold: int) -> Path:
        return self.path / FOLDS / name / f"{fold}.npz"

    @contextmanager
    def publishing(self, stack: dict[str, Any], metrics: dict[str, Any]) -> Iterator[Path]:
        """A place to write results. Earlier results stay usable until the new ones are whole."""
        staging = self.path / f".results{PARTIAL_SUFFIX}"
        staging.mkdir()
        try:
            yield staging
            files = sorted(path for path in staging.rglob("*") if path.is_file())
            files = [path for path in files if path.relative_to(staging).parts[0] in _ESSENTIAL]
            checksums = {path.relative_to(staging).as_posix(): checksum(path) for path in files}
            write_json(staging / STACK, stack | {"checksums": checksums})
            self._clear(METRICS, *_RESULTS)
            for path in staging.iterdir():
                path.rename(self.path / path.name)
            write_json(self.path / METRICS, metrics)
        finally:
            remove(staging)

    def _clear(self, *names: str) -> None:
        for name in names:
            remove(self.path / name)

    def begin(self, settings: dict[str, Any], data: dict[str, Any], overwrite: bool) -> None:
        for partial in list(self.path.rglob(f".*{PARTIAL_SUFFIX}")):
            remove(partial)
        if overwrite:
            self._clear(METRICS, *_RESULTS, FOLDS)
        elif (self.path / RUN).exists():
            earlier = read_description(self.path)
            self._require_same(earlier, settings, data)
            # A member that is added brings its own settings.
            if settings.keys() - earlier["settings"].keys():
                write_json(self.path / RUN, earlier | {"settings": earlier["settings"] | settings})
            return
        versions = {name: importlib.metadata.version(name) for name in _PACKAGES}
        description = {
            "format_version": FORMAT_VERSION,
            "settings": settings,
            "data": data,
            "versions": {"a2text": __version__, **versions},
        }
        write_json(self.path / RUN, description)

    def _require_same(
        self, earlier: dict[str, Any], settings: dict[str, Any], data: dict[str, Any]
    ) -> None:
        changes = [
            f"other settings ({name} was {earlier['settings'][name]!r:.60}, not {value!r:.60})"
            for name, value in settings.items()
            if earlier["settings"].get(name, value) != value
        ]
        if earlier["data"].get("sha256") != data["sha256"]:
            changes.append("other data")
        if earlier["versions"].get("a2text") != __version__:
            changes = [f"a2text {earlier['versions'].get('a2text')}"]
        if changes:
            raise InputError(
                f"The run in {self.path} was trained with {' and '.join(changes)}. "
                "Choose another folder, or use --overwrite to replace it."
            )


def checked_names(models: Mapping[str, Item], taken: Collection[str] = ()) -> Mapping[str, Item]:
    """A model's name becomes a folder, and one of the SavedItem's outputs."""
    for name in models:
        if not re.fullmatch(r"[A-Za-z][A-Za-z0-9_]*", name) or name.lower() in (
            *taken,
            *_KEPT_NAMES,
        ):
            raise InputError(
                f"A model cannot be named {name!r}: use a new name of letters, digits and _."
            )
    return models


def require_trainable(path: Path) -> None:
    if path.exists() and not path.is_dir():
        raise InputError(f"{path} is a file, and a run needs a folder.")
    names = [entry.name for entry in path.glob("*") if entry.suffix != PARTIAL_SUFFIX]
    # Only a folder that was once locked for training may have lost or damaged its description.
    if set(names) - {_LOCK} and not (RUN in names and _LOCK in names):
        try:
            read_description(path)
        except InputError as error:
            raise InputError(f"{error} It is not empty: choose another folder.") from None


@contextmanager
def locked_folder(path: Path) -> Iterator[RunFolder]:
    require_trainable(path)
    path.mkdir(parents=True, exist_ok=True)
    lock = filelock.FileLock(path / _LOCK, blocking=False)
    try:
        lock.acquire()
    except filelock.Timeout:
        raise InputError(f"Another process is training in {path}.") from None
    try:
        yield RunFolder(path)
    finally:
        remove(path / _MAPPED)
        lock.release()
