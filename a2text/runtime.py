"""TensorFlow's start-up settings, which only work if they are made before it is imported."""

import logging
import os


def quiet_tensorflow() -> None:
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
    # When on, oneDNN announces itself whatever the log level, and gains nothing here.
    os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "0")
    for name in ("tensorflow", "absl"):
        logging.getLogger(name).addFilter(lambda record: record.levelno >= logging.ERROR)


def prepare_worker() -> None:
    """One thread a worker: it is faster in sum, and sums always add up in the same order."""
    quiet_tensorflow()
    os.environ["TF_NUM_INTRAOP_THREADS"] = os.environ["TF_NUM_INTEROP_THREADS"] = "1"
