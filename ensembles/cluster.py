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

import cloudpickle
import distributed

from ensembles.errors import JobError
from ensembles.jobs import Job, time_left
from ensembles.local import LocalWorkers

log = logging.getLogger(__name__)

_CONNECT_SECONDS = 5
# A Dask worker with several threads still has one process for its jobs.
_ONE_AT_A_TIME = threading.Lock()


class _Shared(distributed.WorkerPlugin):
    """The scheduler gives a plugin to every worker, however late. Scattered data can be lost."""

    def __init__(self, pickled: bytes) -> None:
        self.pickled = pickled


@functools.cache
def _own_process(prepare: bytes) -> LocalWorkers:
    """Dask's threads draw from the global random generator, so jobs run apart from them."""
    try:
        return LocalWorkers(1, cloudpickle.loads(prepare))
    except ImportError as error:
        raise JobError(f"The cluster lacks a package that the jobs need: {error}") from error


def _call(function: bytes, *arguments: bytes) -> Any:
    return cloudpickle.loads(function)(*map(cloudpickle.loads, arguments))


def _run_on_worker(prepare: bytes, job: Job) -> tuple[Any, Any]:
    """Each of the job's arguments is a pickle, or the name of the plugin that holds one."""
    plugins: Any = distributed.get_worker().plugins
    pickles = (plugins[one].pickled if isinstance(one, str) else one for one in job.arguments)
    with _ONE_AT_A_TIME:
        (result,) = _own_process(prepare).run([replace(job, arguments=tuple(pickles))])
    return result


class ClusterWorkers:
    """An argument that several jobs share, such as the corpus, is sent to each worker once.

    Args:
        address: The Dask scheduler's.
        prepare: Called in each process that runs jobs, as it starts.

    Raises:
        OSError, ValueError: If there is no scheduler at ``address``.
    """

    is_local = False

    def __init__(self, address: str, prepare: Callable[[], None]) -> None:
        self._client = distributed.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
        self._prepare = cloudpickle.dumps(prepare)
        # By id, with the object itself, which keeps that id from being given to another.
        self._sent: dict[int, tuple[Any, str]] = {}

    def warm_up(self) -> None:
        """Each worker starts its process with its first job."""

    def close(self) -> None:
        for _, name in self._sent.values():
            with suppress(OSError, ValueError, KeyError):
                self._client.unregister_worker_plugin(name)
        self._client.close()

    def _send(self, argument: Any) -> str:
        if id(argument) not in self._sent:
            name = f"ensembles-{uuid.uuid4()}"
            self._sent[id(argument)] = argument, name
            # A worker that dies just now fails the call, and the others still get their copy.
            with suppress(OSError):
                self._client.register_plugin(_Shared(cloudpickle.dumps(argument)), name=name)
        return self._sent[id(argument)][1]

    def run(self, jobs: list[Job], deadline: float | None = None) -> Iterator[tuple[Any, Any]]:
        uses = Counter(id(argument) for job in jobs for argument in job.arguments)

        def packed(argument: Any) -> str | bytes:
            is_shared = uses[id(argument)] > 1 and not isinstance(argument, int | str)
            # The others travel with the job, so that the scheduler can send it again.
            if is_shared or id(argument) in self._sent:
                return self._send(argument)
            return cloudpickle.dumps(argument)

        futures = []
        warnings.filterwarnings("ignore", "Sending large graph")
        try:
            if not self._client.nthreads():
                log.warning("Waiting for a worker to join the scheduler.")
                self._client.wait_for_workers(1, _timeout(deadline))
            for place, job in enumerate(jobs):
                arguments = (cloudpickle.dumps(job.function), *map(packed, job.arguments))
                sealed = replace(job, function=_call, arguments=arguments)
                run = functools.partial(_run_on_worker, self._prepare, sealed)
                futures.append(self._client.submit(run, pure=False, priority=-place))
            for future in distributed.as_completed(
                futures, loop=self._client.loop, timeout=_timeout(deadline)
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


def _timeout(deadline: float | None) -> float | None:
    """The seconds until ``deadline``. Dask takes a time-out of 0 for none at all."""
    if (left := time_left(deadline)) == 0:
        raise TimeoutError
    return left
