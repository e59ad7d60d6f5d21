"""TensorFlow's threads do not survive a fork, and a child that waits for them hangs for ever."""

import os
import sys
from contextlib import suppress
from pathlib import Path

# The process in which TensorFlow started its threads, once that is known.
_started_in: int | None = None


def require_working_tensorflow() -> None:
    """Call before running any op. Raises ``RuntimeError`` where the op would hang."""
    global _started_in
    if _started_in not in (None, os.getpid()):
        raise RuntimeError(
            "TensorFlow ran before this process was forked, and would hang here. Start workers "
            'with multiprocessing.get_context("spawn") or with joblib, or fork before the first '
            "fit or prediction."
        )
    _started_in = os.getpid()


def _notice_other_uses() -> None:
    """The host may have run TensorFlow by itself, which Linux shows in the names of threads."""
    global _started_in
    if _started_in is None and "tensorflow" in sys.modules:
        with suppress(OSError):
            names = Path("/proc/self/task").glob("*/comm")
            if any(name.read_bytes().startswith(b"tf_") for name in names):
                _started_in = os.getpid()


os.register_at_fork(before=_notice_other_uses)
