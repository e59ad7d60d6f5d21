"""Worker processes on this machine."""

import multiprocessing
import os
import signal
import threading
import time
import warnings
from collections.abc import Callable, Iterator
from typing import Any

import joblib
from joblib.externals.loky import process_executor

from ensembles.errors import JobError
from ensembles.jobs import Job, run_job, time_left

# A worker whose memory has grown this much is replaced. loky's own 300 MB is less than one fit.
_GROWTH_BYTES = 1_200_000_000


class LocalWorkers:
    """Single-threaded worker processes, so that results do not depend on how many there are."""

    def __init__(self, count: int, prepare: Callable[[], None]) -> None:
        self.count = count
        self._prepare, self._warm = prepare, False

    def _parallel(self) -> joblib.Parallel:
        with joblib.parallel_config(
            "loky", inner_max_num_threads=1, initializer=_start_worker, initargs=(self._prepare,)
        ):
            # joblib would run a single worker's jobs in this process, with its threads.
            return joblib.Parallel(
                max(self.count, 2),
                pre_dispatch=self.count,
                batch_size=1,
                return_as="generator_unordered",
            )

    def warm_up(self) -> None:
        if not self._warm:
            with self._parallel() as parallel:
                parallel._backend.submit(os.getpid)
            self._warm = True

    def run(self, jobs: list[Job], deadline: float | None = None) -> Iterator[tuple[Any, Any]]:
        parallel = self._parallel()
        # loky warns when it replaces a worker, although nothing is lost.
        warnings.filterwarnings("ignore", "A worker stopped while some jobs")
        warnings.filterwarnings("ignore", r".*tasks .*(have been|not used)", module="joblib")
        try:
            # joblib's timeout counts from the last result, so it is set again after each.
            parallel.timeout = time_left(deadline)
            for result in parallel(joblib.delayed(run_job)(job) for job in jobs):
                yield result
                parallel.timeout = time_left(deadline)
        except multiprocessing.TimeoutError:
            return
        except process_executor.TerminatedWorkerError as error:
            raise JobError("A worker process died, perhaps for lack of memory.") from error


def _start_worker(prepare: Callable[[], None]) -> None:
    # The parent handles Ctrl-C. If it is killed outright, its workers must not run on.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_exit_with, args=(os.getppid(),), daemon=True).start()
    # While the parent has work of its own, every job is waiting for it.
    os.nice(3)
    process_executor._MAX_MEMORY_LEAK_SIZE = _GROWTH_BYTES
    prepare()


def _exit_with(parent: int) -> None:
    while os.getppid() == parent:
        time.sleep(0.5)
    os._exit(1)
