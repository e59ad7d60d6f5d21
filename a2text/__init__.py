"""Sarcasm detection: from a labelled file to a stacked model and one SavedModel.

>>> a2text.load("general").predict_proba(["Oh great, another Monday."])
>>> model = a2text.SarcasmClassifier(preset="fast").fit(texts, labels)
>>> model.predict_proba(["oh great, another Monday"])
"""

import importlib
from typing import TYPE_CHECKING, Any

from a2text.exceptions import InputError
from a2text.runtime import forks  # noqa: F401  (watches for forks from now on)
from a2text.runtime.tensorflow_setup import share_gpu
from a2text.settings import Settings
from a2text.version import __version__

share_gpu()

if TYPE_CHECKING:
    from a2text.corpora.columns import Columns
    from a2text.corpora.loading import load_corpus
    from a2text.estimator import SarcasmClassifier, load
    from a2text.inference.calibrating import calibrate
    from a2text.inference.checking import check
    from a2text.inference.comparison import compare
    from a2text.inference.diagnosing import errors
    from a2text.inference.evaluation import evaluate
    from a2text.inference.explaining import explain
    from a2text.inference.inside import embed, keras_model
    from a2text.inference.prediction import sentences
    from a2text.inference.run import Run
    from a2text.inference.server.serving import serve
    from a2text.inference.shares import estimate_share
    from a2text.inference.suggesting import suggest
    from a2text.members.listing import list_members
    from a2text.training.benchmarking.benchmark import benchmark
    from a2text.training.distilling.distilling import distill
    from a2text.training.search.tune import tune
    from a2text.training.training import train

# Imported on first use, so that the command line starts at once.
_MODULE_OF = {
    "Columns": "corpora.columns",
    "Run": "inference.run",
    "SarcasmClassifier": "estimator",
    "benchmark": "training.benchmarking.benchmark",
    "calibrate": "inference.calibrating",
    "check": "inference.checking",
    "compare": "inference.comparison",
    "distill": "training.distilling.distilling",
    "embed": "inference.inside",
    "errors": "inference.diagnosing",
    "estimate_share": "inference.shares",
    "evaluate": "inference.evaluation",
    "explain": "inference.explaining",
    "keras_model": "inference.inside",
    "list_members": "members.listing",
    "load": "estimator",
    "load_corpus": "corpora.loading",
    "sentences": "inference.prediction",
    "serve": "inference.server.serving",
    "suggest": "inference.suggesting",
    "train": "training.training",
    "tune": "training.search.tune",
}

__all__ = [
    "Columns",
    "InputError",
    "Run",
    "SarcasmClassifier",
    "Settings",
    "__version__",
    "benchmark",
    "calibrate",
    "check",
    "compare",
    "distill",
    "embed",
    "errors",
    "estimate_share",
    "evaluate",
    "explain",
    "keras_model",
    "list_members",
    "load",
    "load_corpus",
    "sentences",
    "serve",
    "suggest",
    "train",
    "tune",
]


def __getattr__(name: str) -> Any:
    if name not in _MODULE_OF:
        raise AttributeError(f"module 'a2text' has no attribute {name!r}")
    return getattr(importlib.import_module(f"a2text.{_MODULE_OF[name]}"), name)
