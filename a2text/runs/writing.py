"""Writing to a run folder: one process at a time, and each file whole or not at all."""

import importlib.metadata
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

import filelock
import joblib
import numpy as np

from a2text.atomic import PARTIAL_SUFFIX, remove, replacing, write_json
from a2text.errors import InputError
from a2text.runs.folder import (
    ESSENTIAL,
    FOLDS,
    FORMAT_VERSION,
    METRICS,
    RESULTS,
    RUN,
    STACK,
    Arrays,
    checksum,
    piece_path,
    read_description,
)
from a2text.version import __version__

_LOCK = ".lock"
_MAPPED = f".fields{PARTIAL_SUFFIX}"
_PACKAGES = ("tensorflow", "tensorflow-text", "keras", "scikit-learn", "gensim", "numpy")

Item = TypeVar("Item")


class LockedFolder:
    """A folder that this process has locked for training."""

    def __init__(self, path: Path) -> None:
        self.path = path

    def save(self, name: str, fold: int, arrays: Arrays) -> None:
        with replacing(piece_path(self.path, name, fold)) as partial, partial.open("wb") as file:
            np.savez(file, allow_pickle=False, **arrays)

    def mapped(self, arrays: Item) -> Item:
        """The same arrays on disk, where this process and its workers share one copy."""
        joblib.dump(arrays, self.path / _MAPPED)
        return joblib.load(self.path / _MAPPED, mmap_mode="r")

    @contextmanager
    def publishing(self, stack: dict[str, Any], metrics: dict[str, Any]) -> Iterator[Path]:
        """A place to write results. Earlier results stay usable until the new ones are whole."""
        staging = self.path / f".results{PARTIAL_SUFFIX}"
        staging.mkdir()
        try:
            yield staging
            files = sorted(path for path in staging.rglob("*") if path.is_file())
            files = [path for path in files if path.relative_to(staging).parts[0] in ESSENTIAL]
            checksums = {path.relative_to(staging).as_posix(): checksum(path) for path in files}
            write_json(staging / STACK, stack | {"checksums": checksums})
            self._clear(METRICS, *RESULTS)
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
            self._clear(METRICS, *RESULTS, FOLDS)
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
def locked_folder(path: Path) -> Iterator[LockedFolder]:
    require_trainable(path)
    path.mkdir(parents=True, exist_ok=True)
    lock = filelock.FileLock(path / _LOCK, blocking=False)
    try:
        lock.acquire()
    except filelock.Timeout:
        raise InputError(f"Another process is training in {path}.") from None
    try:
        yield LockedFolder(path)
    finally:
        remove(path / _MAPPED)
        lock.release()
