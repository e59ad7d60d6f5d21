"""The files of a run folder and of an export."""

import io
import json
import os
import re
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from a2text.errors import InputError
from a2text.members.registry import WORD_VECTORS

FORMAT_VERSION = 2

RUN = "run.json"
STACK = "stack.json"
METRICS = "metrics.json"
MODEL = "model"
OUT_OF_FOLD = "out_of_fold.npz"
TRAINED_ROWS = "trained_rows.npz"
ROWS = "rows.parquet"
SIGNALS = "signals.csv"
REPORT = "report.html"
MODEL_CARD = "model_card.md"
CONFIG = "config.toml"
FOLDS = "folds"
# Holds a run for each seed after the first, under its number.
SEEDS = "seeds"
LOCK = ".lock"
# Where a run trains while the one that it will replace is still in use.
REPLACEMENT = ".a2text-replacement"

# Within the SavedModel.
GRAPH = "saved_model.pb"
CARD = "assets.extra/a2text.json"
EXPORTED_MODEL_CARD = f"assets.extra/{MODEL_CARD}"

Arrays = dict[str, np.ndarray]
# The content of files, by their paths under one folder.
Files = dict[str, bytes]
Record = dict[str, Any]


def file_names(folder: Path) -> list[str]:
    """The paths of all files under ``folder``, relative to it."""
    found = (Path(place, name) for place, _, names in os.walk(folder) for name in names)
    return sorted(path.relative_to(folder).as_posix() for path in found)


def write_files(folder: Path, files: Mapping[str, bytes]) -> None:
    """Write ``files`` under ``folder``, which no one else may be using."""
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)


def json_bytes(record: Record) -> bytes:
    """A ``record`` as the content of a JSON file."""
    return (json.dumps(record, indent=2, allow_nan=False) + "\n").encode()


def parse_record(content: bytes | None) -> Record | None:
    """The object in a JSON file's ``content``, or None if it holds none."""
    try:
        record = json.loads(content or b"")
    except (ValueError, RecursionError):
        return None
    return record if isinstance(record, dict) else None


def read_record(path: Path) -> Record | None:
    """The object in the JSON file at ``path``, or None if it is missing or damaged."""
    return parse_record(path.read_bytes()) if path.is_file() else None


def array_bytes(arrays: Arrays) -> bytes:
    """``arrays`` as the content of an npz file."""
    np.savez(file := io.BytesIO(), allow_pickle=False, **arrays)
    return file.getvalue()


def parse_arrays(content: bytes) -> Arrays:
    """The arrays in an npz file's ``content``."""
    with np.load(io.BytesIO(content), allow_pickle=False) as arrays:
        return dict(arrays)


def damaged(folder: object, name: str) -> InputError:
    """The error for the file ``name`` of the run in ``folder``."""
    rebuild = "train it again with --overwrite" if RUN in name else "repeat its train command"
    return InputError(
        f"The run in {folder} is damaged: {name} is missing or has changed. "
        f"Copy it again, or {rebuild}."
    )


def require_model_names(names: Iterable[str], taken: Collection[str] = ()) -> None:
    """Refuse ``names`` that are ``taken``, or cannot be a folder and a SavedModel's output."""
    refused = {*taken, "stack", WORD_VECTORS}
    for name in names:
        if not re.fullmatch(r"[A-Za-z][A-Za-z0-9_]*", name) or name.lower() in refused:
            raise InputError(
                f"A model cannot be named {name!r}: use a new name of letters, digits and _."
            )
