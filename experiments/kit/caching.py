"""Finished work, kept under a hash of all that made it, so that nothing stale is reused."""

import functools
import hashlib
import importlib.metadata
import json
import platform
import re
import shutil
import types
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

import a2text
from a2text.research import Corpus
from a2text.store.replacing import replacing_file

ROOT = Path(__file__).parents[2]
_SHARED_CODE = ("a2text", "ensembles", "experiments/kit")
# Code, packaged configs and the ready model.
_SOURCE_SUFFIXES = (".py", ".toml", ".xz")


class Kept(NamedTuple):
    """The ``value`` that a function returned, and the ``folder`` with the files that it wrote."""

    value: Any
    folder: Path


class Cache:
    """Folders under ``root``, each named by a hash of its inputs.

    Args:
        root: The folder that holds them.
        conditions: What all of the work depends on, such as the source code or the hardware.

    >>> cache = Cache(Path("runs/experiments/demo"), source_digest())
    >>> a2text.train(corpus, cache.folder("stack", corpus, settings), settings)
    """

    def __init__(self, root: Path, *conditions: object) -> None:
        self._root, self._conditions = root, digest_of(conditions)

    def key(self, *inputs: object) -> str:
        """A hash of the ``inputs`` and this cache's conditions."""
        return digest_of([self._conditions, inputs])[:16]

    def folder(self, name: str, *inputs: object) -> Path:
        """The folder for work on these ``inputs`` that can resume by itself, as training does."""
        return self._root / re.sub(r"\W+", "-", name) / self.key(*inputs)

    def once(self, name: str, function: Callable[..., Any], *inputs: object) -> Kept:
        """The result of ``function(folder, *inputs)``, which is called unless it has finished.

        The folder is always empty at the call, so a timing never gains from an interrupted one.
        The function returns a value that JSON can hold, and depends on its inputs alone.
        """
        folder = self.folder(name, function, *inputs)
        result = folder / "result.json"
        if not result.exists():
            if folder.exists():
                shutil.rmtree(folder)
            folder.mkdir(parents=True)
            value = function(folder, *inputs)
            with replacing_file(result) as partial:
                partial.write_text(json.dumps(value), "utf-8")
        return Kept(json.loads(result.read_text("utf-8")), folder)


def source_digest(root: Path = ROOT) -> str:
    """A hash of the code that all experiments share, and of the installed packages' versions."""
    files = {
        path.relative_to(root).as_posix(): path
        for package in _SHARED_CODE
        for path in sorted((root / package).rglob("*"))
        if path.suffix in _SOURCE_SUFFIXES
    }
    versions = sorted({f"{one.name} {one.version}" for one in importlib.metadata.distributions()})
    return digest_of([files, versions, platform.python_version()])


def digest_of(value: object) -> str:
    """A hash of ``value`` that is the same in every process.

    A ``Path`` counts by its content, a model by its class and parameters, and a class or function
    by its name, since ``source_digest`` covers its code.

    Raises:
        TypeError: For a lambda or a closure, whose name does not say what it computes.
    """
    if isinstance(value, Path) and not value.is_dir():
        with value.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    if isinstance(value, str | bytes | int | float | np.generic | None):
        content = repr(value)
    else:
        content = repr([digest_of(part) for part in _parts_of(value)])
    return hashlib.sha256(content.encode()).hexdigest()


def _parts_of(value: Any) -> Any:
    """The values that ``value`` is made of, in a fixed order."""
    if isinstance(value, list | tuple):
        return value
    if isinstance(value, Mapping):
        return value.items()
    if isinstance(value, set | frozenset):
        return sorted(map(digest_of, value))
    if isinstance(value, np.ndarray):
        return [value.shape, str(value.dtype), repr(value.tolist())]
    if isinstance(value, Path):
        files = sorted(path for path in value.rglob("*") if path.is_file())
        return [(path.relative_to(value).as_posix(), path) for path in files]
    if isinstance(value, Corpus):
        sources = value.origins["source"].to_numpy(object)
        return [value.digest(), value.labels, value.columns, sources]
    if isinstance(value, a2text.Settings):
        # The description spells each file or folder that a setting names as an absolute path.
        described = value.describe()
        paths = [Path(one) for one in described.values() if isinstance(one, str)]
        return [described, [path for path in paths if path.is_absolute() and path.exists()]]
    if isinstance(value, functools.partial):
        return [value.func, value.args, value.keywords]
    if isinstance(value, types.MethodType):
        return [value.__func__, value.__self__]
    if hasattr(value, "__qualname__"):
        if "<" in value.__qualname__:
            raise TypeError(f"A cache key needs a top-level function or class; got {value!r}.")
        return [value.__module__, value.__qualname__]
    own = value.get_params(deep=False) if hasattr(value, "get_params") else vars(value)
    return [type(value), {name: one for name, one in own.items() if name != "revision"}]
