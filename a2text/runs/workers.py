"""Where a run's jobs are done."""

import gc
import importlib
from collections.abc import Iterator
from contextlib import closing, contextmanager

import joblib

from a2text.errors import InputError, require_extra
from a2text.runtime import prepare_worker
from ensembles.jobs import Workers
from ensembles.local import LocalWorkers

# Each worker holds TensorFlow and a fold, so memory runs out before a large machine's cores do.
_MAX_DEFAULT_JOBS = 8


def _start() -> None:
    prepare_worker()
    importlib.import_module("a2text.members.table")
    # Each job begins with a full collection, which need not go over the libraries.
    gc.freeze()


@contextmanager
def open_workers(jobs: int | None, scheduler: str | None = None) -> Iterator[Workers]:
    if jobs is not None and jobs < 1 and jobs != -1:
        raise InputError(f"The number of jobs must be positive, or -1 for all cores; got {jobs}.")
    if scheduler is None:
        cores = joblib.cpu_count()
        yield LocalWorkers(cores if jobs == -1 else jobs or min(cores, _MAX_DEFAULT_JOBS), _start)
        return
    require_extra("cluster", ["distributed"])
    from ensembles.cluster import ClusterWorkers

    try:
        workers = ClusterWorkers(scheduler, _start)
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot reach a Dask scheduler at {scheduler}: {error}") from None
    with closing(workers):
        yield workers
