"""A folder in TensorFlow's in-memory file system.

SavedModels pass through it because TensorFlow reads brackets and backslashes in a path as a
pattern, and because it leaves nothing on disk when the process is killed.
"""

import posixpath
import uuid
import weakref
from collections.abc import Mapping
from contextlib import suppress

import tensorflow as tf


class MemoryFolder:
    """It starts with ``files``, by their relative paths, and lasts as long as this object."""

    def __init__(self, files: Mapping[str, bytes] | None = None) -> None:
        self.path = f"ram://a2text-{uuid.uuid4().hex}"
        weakref.finalize(self, _remove, self.path).atexit = False
        for name, content in (files or {}).items():
            tf.io.gfile.makedirs(posixpath.dirname(f"{self.path}/{name}"))
            with tf.io.gfile.GFile(f"{self.path}/{name}", "wb") as file:
                file.write(content)

    def drop_variables(self) -> None:
        """Free a loaded SavedModel's weights. Its assets may be read later, so they stay."""
        _remove(f"{self.path}/variables")


def read_folder(path: str, prefixes: tuple[str, ...] = ("",)) -> dict[str, bytes]:
    """The files under ``path`` whose relative paths start with one of ``prefixes``."""
    files: dict[str, bytes] = {}
    # In memory, a listing also has the files of folders further down.
    entries = {entry.strip("/").partition("/")[0] for entry in tf.io.gfile.listdir(path)}
    for name in sorted(entry for entry in entries if entry.startswith(prefixes)):
        if tf.io.gfile.isdir(f"{path}/{name}"):
            files |= {f"{name}/{n}": c for n, c in read_folder(f"{path}/{name}").items()}
        else:
            with tf.io.gfile.GFile(f"{path}/{name}", "rb") as file:
                files[name] = file.read()
    return files


def _remove(path: str) -> None:
    with suppress(tf.errors.NotFoundError):
        tf.io.gfile.rmtree(path)
