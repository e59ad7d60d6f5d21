"""Files and folders that appear whole or not at all."""

import json
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from a2text.errors import InputError

PARTIAL_SUFFIX = ".partial"


def remove(path: Path) -> None:
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A temporary path beside ``path``, which takes its place if the block succeeds."""
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.{os.getpid()}{PARTIAL_SUFFIX}")
    try:
        yield partial
        if partial.is_dir():
            remove(path)
        partial.replace(path)
    finally:
        remove(partial)


def write_json(path: Path, content: Any) -> None:
    with replacing(path) as partial:
        partial.write_text(json.dumps(content, indent=2, allow_nan=False) + "\n", encoding="utf-8")


def require_free_folder(path: Path, overwrite: bool, sign: str, kind: str) -> None:
    """Refuse a folder in use, unless asked to overwrite and the file ``sign`` shows its kind."""
    if path.exists() and not path.is_dir():
        raise InputError(f"{path} is a file, and {kind} needs a folder.")
    if not path.exists() or not any(path.iterdir()):
        return
    if not (path / sign).is_file():
        raise InputError(f"{path} is not empty and is not {kind}. Choose another folder.")
    if not overwrite:
        raise InputError(f"{path} already holds {kind}. Choose another folder, or use --overwrite.")
