"""TensorFlow's settings, which work only if they precede its import."""

import importlib
import logging
import os
import platform
import sys
from pathlib import Path

from a2text.runtime.memory import collect_garbage_seldom

_ONEDNN = "TF_ENABLE_ONEDNN_OPTS"


def share_gpu() -> None:
    """Take GPU memory as it is needed, so that several processes can use one device."""
    os.environ.setdefault("TF_FORCE_GPU_ALLOW_GROWTH", "true")


def quiet_tensorflow() -> None:
    """Keep TensorFlow's own log lines out of a program that a2text runs."""
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
    # When on, oneDNN announces itself whatever the log level.
    os.environ.setdefault(_ONEDNN, "0")
    for name in ("tensorflow", "absl"):
        logging.getLogger(name).addFilter(lambda record: record.levelno >= logging.ERROR)


def prepare_worker() -> None:
    """One thread a worker: it is faster in sum, and sums always add up in the same order."""
    if "tensorflow" in sys.modules:
        return
    collect_garbage_seldom()
    quiet_tensorflow()
    share_gpu()
    os.environ["TF_NUM_INTRAOP_THREADS"] = os.environ["TF_NUM_INTEROP_THREADS"] = "1"
    if platform.machine() == "x86_64":
        os.environ[_ONEDNN] = "1"
    with Path(os.devnull).open("w") as nowhere, os.fdopen(os.dup(2), "w") as stderr:
        os.dup2(nowhere.fileno(), 2)
        try:
            importlib.import_module("tensorflow")
        finally:
            os.dup2(stderr.fileno(), 2)


def has_fast_bfloat16() -> bool:
    """Whether this process multiplies bfloat16 in hardware. Emulated, it is far slower."""
    features = Path("/proc/cpuinfo")
    in_use = os.environ.get(_ONEDNN) == "1" and features.exists()
    return in_use and "avx512_bf16" in features.read_text()
