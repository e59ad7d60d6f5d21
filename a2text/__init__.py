"""Sarcasm detection: from a labelled file to a stacked model and one SavedModel.

>>> model = a2text.SarcasmClassifier(preset="fast").fit(texts, labels)
>>> model.predict_proba(["oh great, another Monday"])
"""

import importlib
import os
from typing import TYPE_CHECKING, Any

from a2text.errors import InputError
from a2text.runtime import share_gpu
from a2text.settings import Settings
from a2text.version import __version__

os.environ.setdefault("KERAS_BACKEND", "tensorflow")
share_gpu()

if TYPE_CHECKING:
    from a2text.corpora.columns import Columns
    from a2text.corpora.loading import load_corpus
    from a2text.distilling.distilling import distill
    from a2text.estimator import SarcasmClassifier, load
    from a2text.report.explaining import explain
    from a2text.runs.evaluation import evaluate
    from a2text.runs.run import Run
    from a2text.runs.training import train

# Imported on first use, so that the command line starts at once.
_HOMES = {
    "Columns": "corpora.columns",
    "Run": "runs.run",
    "SarcasmClassifier": "estimator",
    "distill": "distilling.distilling",
    "evaluate": "runs.evaluation",
    "explain": "report.explaining",
    "load": "estimator",
    "load_corpus": "corpora.loading",
    "train": "runs.training",
}

__all__ = [
    "Columns",
    "InputError",
    "Run",
    "SarcasmClassifier",
    "Settings",
    "__version__",
    "distill",
    "evaluate",
    "explain",
    "load",
    "load_corpus",
    "train",
]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'a2text' has no attribute {name!r}")
    return getattr(importlib.import_module(f"a2text.{_HOMES[name]}"), name)
