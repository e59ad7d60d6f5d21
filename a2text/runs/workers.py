"""Where a run's jobs are done."""

import joblib

from a2text.errors import InputError
from a2text.runtime import prepare_worker
from ensembles.jobs import LocalWorkers

# Each worker holds TensorFlow and a fold, so memory runs out before a large machine's cores do.
_MAX_DEFAULT_JOBS = 8


def local_workers(jobs: int | None) -> LocalWorkers:
    if jobs is not None and jobs < 1 and jobs != -1:
        raise InputError(f"The number of jobs must be positive, or -1 for all cores; got {jobs}.")
    cores = joblib.cpu_count()
    return LocalWorkers(
        cores if jobs == -1 else jobs or min(cores, _MAX_DEFAULT_JOBS), prepare_worker
    )
