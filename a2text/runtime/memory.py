"""Garbage collection, and giving memory back."""

import atexit
import ctypes
import gc


def collect_garbage_seldom() -> None:
    """Importing and tracing make millions of lasting objects, which the default goes over often."""
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)


def return_freed_memory() -> None:
    """glibc keeps what a large corpus's batches were made in, which workers now need."""
    if trim := getattr(ctypes.CDLL(None), "malloc_trim", None):
        trim(0)
