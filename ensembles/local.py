"""Worker processes on this machine."""

import concurrent.futures
import itertools
import mmap
import multiprocessing
import os
import signal
import threading
import time
import warnings
from collections.abc import Callable, Iterator
from contextlib import closing
from typing import Any

import loky
import numpy as np

from ensembles.errors import JobError
from ensembles.jobs import Job, run_job, time_left

# In a worker's environment: how many threads it may use.
THREADS = "ENSEMBLES_THREADS"

_LIBRARIES = ("OMP", "OPENBLAS", "MKL", "BLIS", "NUMEXPR")
_ENVIRONMENT = {f"{library}_NUM_THREADS": "1" for library in _LIBRARIES} | {
    "VECLIB_MAXIMUM_THREADS": "1",
    # A worker that has grown this much is replaced. loky's own 300 MB is less than one fit.
    "LOKY_MAX_MEMORY_LEAK_SIZE": "1.2e9",
}


class LocalWorkers:
    """Single-threaded worker processes, so that results do not depend on how many there are.

    Args:
        count: How many processes.
        prepare: Called in each as it starts.
        threads: How many each may use. Only a wide job's process has more than one.
    """

    is_local = True

    def __init__(self, count: int, prepare: Callable[[], None], threads: int = 1) -> None:
        self.count, self._prepare, self._threads = count, prepare, threads
        self._executor: loky.ProcessPoolExecutor | None = None
        self._was_daemon = False

    def warm_up(self) -> None:
        self._started()

    def _started(self) -> loky.ProcessPoolExecutor:
        if self._executor is None:
            # A pool's workers may have no children, lest they be orphaned. These exit with it.
            process = multiprocessing.current_process()
            self._was_daemon, process.daemon = process.daemon, False
            # loky warns when it replaces a worker, although nothing is lost.
            warnings.filterwarnings("ignore", "A worker was restarted", module="loky")
            self._executor = loky.ProcessPoolExecutor(
                self.count,
                job_reducers={np.memmap: _reduce_map},
                initializer=_start_worker,
                initargs=(self._prepare, os.getpid()),
                env=_ENVIRONMENT | {THREADS: str(self._threads)},
            )
            self._executor.submit(os.getpid)
        return self._executor

    def close(self) -> None:
        """End the processes. New ones start if there is more to run."""
        if self._executor is not None:
            executor, self._executor = self._executor, None
            executor.shutdown(kill_workers=True)
            multiprocessing.current_process().daemon = self._was_daemon

    def run(self, jobs: list[Job], deadline: float | None = None) -> Iterator[tuple[Any, Any]]:
        long = [job for job in jobs if job.is_wide]
        wide = long[-1] if len(long) % self.count == 1 else None
        threads = min(self.count, loky.cpu_count())
        with closing(LocalWorkers(1, self._prepare, threads)) as alone:
            if wide:
                alone.warm_up()
            yield from self._run([job for job in jobs if job is not wide], deadline)
            if wide and time_left(deadline) != 0:
                yield from alone._run([wide], deadline)

    def _run(self, jobs: list[Job], deadline: float | None) -> Iterator[tuple[Any, Any]]:
        executor, waiting = self._started(), iter(jobs)
        running: set[concurrent.futures.Future[Any]] = set()
        ended = running.copy()
        try:
            while True:
                # No more than can start, since each job that is sent is a copy in memory.
                for job in itertools.islice(waiting, self.count - len(running)):
                    running.add(executor.submit(run_job, job))
                yield from (future.result() for future in ended)
                ended, running = concurrent.futures.wait(
                    running, time_left(deadline), concurrent.futures.FIRST_COMPLETED
                )
                if not ended:
                    return
        except concurrent.futures.BrokenExecutor as error:
            self.close()
            if "unpickl" in str(error) or "un-serialize" in str(error):
                raise JobError(f"A worker could not load its job: {error.__cause__}") from error
            raise JobError("A worker process died, perhaps for lack of memory.") from error
        finally:
            if running:
                self.close()


def _reduce_map(array: np.memmap) -> tuple[Any, ...]:
    """A whole mapped array travels as its place in the file, so that processes share one copy."""
    if not isinstance(array.base, mmap.mmap) or not array.flags.c_contiguous:
        return np.array, (np.asarray(array),)
    return np.memmap, (array.filename, array.dtype, "r", array.offset, array.shape)


def _start_worker(prepare: Callable[[], None], parent: int) -> None:
    # The parent handles Ctrl-C. If it is killed outright, its workers must not run on.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_exit_with, args=(parent,), daemon=True).start()
    # While the parent has work of its own, every job is waiting for it.
    os.nice(3)
    prepare()


def _exit_with(parent: int) -> None:
    while os.getppid() == parent:
        time.sleep(0.5)
    os._exit(1)
