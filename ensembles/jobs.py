"""Running independent jobs in worker processes."""

import multiprocessing
import os
import signal
import threading
import time
import warnings
from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass
from typing import Any, Protocol

import joblib
from joblib.externals.loky.process_executor import TerminatedWorkerError

from ensembles.errors import JobError


@dataclass(frozen=True)
class Job:
    key: Hashable
    title: str
    function: Callable[..., Any]
    arguments: tuple[Any, ...]


class Workers(Protocol):
    def run(self, jobs: list[Job], deadline: float | None = None) -> Iterator[tuple[Any, Any]]:
        """Start the jobs in order, and yield each one's key and result as it ends.

        At ``deadline``, on the clock of ``time.time``, whatever has not ended is given up.
        """


def time_left(deadline: float | None) -> float | None:
    return None if deadline is None else max(deadline - time.time(), 0.0)


class LocalWorkers:
    """Single-threaded worker processes, so that results do not depend on how many there are."""

    def __init__(self, count: int, prepare: Callable[[], None]) -> None:
        self.count = count
        self._prepare = prepare

    def run(self, jobs: list[Job], deadline: float | None = None) -> Iterator[tuple[Any, Any]]:
        with joblib.parallel_config(
            "loky", inner_max_num_threads=1, initializer=_start_worker, initargs=(self._prepare,)
        ):
            # joblib would run a single worker's jobs in this process, with its threads.
            parallel = joblib.Parallel(
                max(self.count, 2),
                pre_dispatch=self.count,
                batch_size=1,
                return_as="generator_unordered",
            )
        # loky replaces a worker whose memory has grown, and warns although nothing is lost.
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
        except TerminatedWorkerError as error:
            raise JobError("A worker process died, perhaps for lack of memory.") from error


def run_job(job: Job) -> tuple[Any, Any]:
    try:
        return job.key, job.function(*job.arguments)
    except Exception as error:
        raise JobError(f"{job.title} failed: {type(error).__name__}: {error}") from error


def _start_worker(prepare: Callable[[], None]) -> None:
    # The parent handles Ctrl-C. If it is killed outright, its workers must not run on.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_exit_with, args=(os.getppid(),), daemon=True).start()
    prepare()


def _exit_with(parent: int) -> None:
    while os.getppid() == parent:
        time.sleep(0.5)
    os._exit(1)
