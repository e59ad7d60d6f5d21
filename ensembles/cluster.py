"""Workers on a Dask cluster, which share no disk with this process."""

import functools
import logging
import threading
import uuid
import warnings
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from contextlib import suppress
from dataclasses import replace
from typing import Any

import distributed
from threadpoolctl import threadpool_limits

from ensembles.errors import JobError
from ensembles.jobs import Job, run_job, time_left

log = logging.getLogger(__name__)

_CONNECT_SECONDS = 5
# Jobs set global seeds, so a worker with several threads still takes them one at a time.
_ONE_AT_A_TIME = threading.Lock()


class _Prepare(distributed.WorkerPlugin):
    def __init__(self, prepare: Callable[[], None]) -> None:
        self._prepare = prepare

    def setup(self, worker: distributed.Worker) -> None:
        self._prepare()


class _Shared(distributed.WorkerPlugin):
    """The scheduler gives a plugin to every worker, however late. Scattered data can be lost."""

    def __init__(self, value: Any) -> None:
        self.value = value


def _run_with(job: Job, shared: dict[int, str]) -> tuple[Any, Any]:
    plugins: Any = distributed.get_worker().plugins
    arguments = dict(enumerate(job.arguments)) | {
        i: plugins[name].value for i, name in shared.items()
    }
    with _ONE_AT_A_TIME, threadpool_limits(1):
        return run_job(replace(job, arguments=tuple(arguments.values())))


class ClusterWorkers:
    """An argument that several jobs share, such as the corpus, is sent to each worker once."""

    def __init__(self, address: str, prepare: Callable[[], None]) -> None:
        """Raises ``OSError`` or ``ValueError`` if there is no scheduler at ``address``."""
        self._client = distributed.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
        self._prepare, self._warm = prepare, False
        # By id, with the object itself, which keeps that id from being given to another.
        self._sent: dict[int, tuple[Any, str]] = {}

    def close(self) -> None:
        for _, name in self._sent.values():
            with suppress(OSError, ValueError, KeyError):
                self._client.unregister_worker_plugin(name)
        self._client.close()

    def warm_up(self) -> None:
        if self._warm:
            return
        try:
            self._client.register_plugin(_Prepare(self._prepare), name="ensembles-prepare")
        except ImportError as error:
            raise JobError(f"The cluster lacks a package that the jobs need: {error}") from error
        self._warm = True

    def _send(self, argument: Any) -> str:
        if id(argument) not in self._sent:
            name = f"ensembles-{uuid.uuid4()}"
            self._sent[id(argument)] = argument, name
            # A worker that dies just now fails the call, and the others still get their copy.
            with suppress(OSError):
                self._client.register_plugin(_Shared(argument), name=name)
        return self._sent[id(argument)][1]

    def run(self, jobs: list[Job], deadline: float | None = None) -> Iterator[tuple[Any, Any]]:
        uses = Counter(id(argument) for job in jobs for argument in job.arguments)
        futures = []
        warnings.filterwarnings("ignore", "Sending large graph")
        try:
            if not self._client.nthreads():
                log.warning("Waiting for a worker to join the scheduler.")
                self._client.wait_for_workers(1, time_left(deadline))
            for place, job in enumerate(jobs):
                sent = {
                    index: self._send(one)
                    for index, one in enumerate(job.arguments)
                    if id(one) in self._sent
                    or (uses[id(one)] > 1 and not isinstance(one, int | str))
                }
                # The other arguments travel with the job, so the scheduler can send it again.
                kept = tuple(
                    None if index in sent else one for index, one in enumerate(job.arguments)
                )
                run = functools.partial(_run_with, replace(job, arguments=kept), sent)
                futures.append(self._client.submit(run, pure=False, priority=-place))
            for future in distributed.as_completed(
                futures, loop=self._client.loop, timeout=time_left(deadline)
            ):
                yield future.result()
                future.release()
        except TimeoutError:
            return
        except (distributed.KilledWorker, CancelledError) as error:
            raise JobError(f"The cluster lost its workers or their data: {error}") from error
        finally:
            if self._client.status == "running":
                self._client.cancel(futures)
