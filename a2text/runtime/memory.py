"""Garbage collection, and giving memory back."""

import atexit
import ctypes
import gc
import mmap

import numpy as np

_LARGE_MAP = 2**26


def collect_garbage_seldom() -> None:
    """Importing and tracing make millions of lasting objects, which the default goes over often."""
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)


def return_freed_memory() -> None:
    """glibc keeps what a large corpus's batches were made in, which workers now need."""
    if trim := getattr(ctypes.CDLL(None), "malloc_trim", None):
        trim(0)


def unmap_pages(array: np.ndarray) -> None:
    """Stop holding what was read of a large ``array`` that maps a file. It can still be read.

    A scheduler such as SLURM counts those pages against the job, in every worker.
    """
    if (
        isinstance(array.base, mmap.mmap)
        and array.nbytes >= _LARGE_MAP
        and not array.flags.writeable
    ):
        array.base.madvise(mmap.MADV_DONTNEED)
