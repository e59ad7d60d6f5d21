"""The layout of a run folder, and reading its parts."""

import hashlib
import json
import re
import zipfile
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import Any

import numpy as np

from a2text.errors import InputError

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
ESSENTIAL = (MODEL, OUT_OF_FOLD, TRAINED_ROWS)
RESULTS = (STACK, *ESSENTIAL, ROWS, SIGNALS, REPORT)

_KEPT_NAMES = ("stack", "word_vectors")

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


def piece_path(folder: Path, name: str, fold: int) -> Path:
    return folder / FOLDS / name / f"{fold}.npz"


def read_piece(folder: Path, name: str, fold: int) -> Arrays | None:
    """One finished piece of work, or None if it is missing or damaged."""
    try:
        return read_arrays(piece_path(folder, name, fold))
    except (OSError, ValueError, EOFError, zipfile.BadZipFile):
        return None


def require_model_names(names: Iterable[str], taken: Collection[str] = ()) -> None:
    """A model's name becomes a folder, and one of the SavedModel's outputs."""
    refused = {*taken, *_KEPT_NAMES}
    for name in names:
        if not re.fullmatch(r"[A-Za-z][A-Za-z0-9_]*", name) or name.lower() in refused:
            raise InputError(
                f"A model cannot be named {name!r}: use a new name of letters, digits and _."
            )
