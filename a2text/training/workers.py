"""Where a run's jobs are done."""

import gc
import importlib
import os
from collections.abc import Iterator
from contextlib import closing, contextmanager
from contextvars import ContextVar

import loky

from a2text.exceptions import InputError, require_extra
from a2text.runtime.devices import has_card, usable_gpus
from a2text.runtime.tensorflow_setup import prepare_worker
from ensembles.jobs import Workers
from ensembles.local import THREADS, LocalWorkers

# Each worker holds TensorFlow and a fold, so memory runs out before a large machine's cores do.
_MAX_DEFAULT_JOBS = 8

# With the process that they belong to, since a forked child cannot use them.
_kept: ContextVar[tuple[int, LocalWorkers] | None] = ContextVar("kept_workers", default=None)


def _start() -> None:
    prepare_worker(int(os.environ[THREADS]))
    importlib.import_module("a2text.training.fold_jobs")
    # Each job begins with a full collection, which need not go over the libraries.
    gc.freeze()


def _count(jobs: int | None) -> int:
    if jobs is not None and jobs < 1 and jobs != -1:
        raise InputError(f"The number of jobs must be positive, or -1 for all cores; got {jobs}.")
    if jobs is None and has_card() and usable_gpus():
        # Every worker would take the same card.
        return 1
    cores = loky.cpu_count()
    return cores if jobs == -1 else jobs or min(cores, _MAX_DEFAULT_JOBS)


@contextmanager
def keep_workers(jobs: int | None = None) -> Iterator[None]:
    """Let the trainings in this block share their worker processes.

    Each training otherwise starts its own, which takes a few seconds, and ends them when done.

    Args:
        jobs: How many workers. A training that asks for another number starts its own.

    >>> with research.keep_workers():
    ...     scores = cross_val_score(SarcasmClassifier(preset="fast"), texts, labels)
    """
    with closing(LocalWorkers(_count(jobs), _start)) as workers:
        token = _kept.set((os.getpid(), workers))
        try:
            yield
        finally:
            _kept.reset(token)


@contextmanager
def open_workers(jobs: int | None, scheduler: str | None = None) -> Iterator[Workers]:
    """``jobs`` local workers, or those of the Dask ``scheduler``, for the length of the block."""
    count, kept = _count(jobs), _kept.get()
    if scheduler is None and kept and kept[0] == os.getpid() and jobs in (None, kept[1].count):
        yield kept[1]
        return
    with closing(_cluster(scheduler) if scheduler else LocalWorkers(count, _start)) as workers:
        yield workers


def _cluster(scheduler: str) -> Workers:
    require_extra("cluster", ["distributed"])
    from ensembles.cluster import ClusterWorkers

    try:
        return ClusterWorkers(scheduler, _start)
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot reach a Dask scheduler at {scheduler}: {error}") from None
