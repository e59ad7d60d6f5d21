"""Independent jobs, and what runs them."""

import time
from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass
from typing import Any, Protocol

from ensembles.errors import JobError


@dataclass(frozen=True)
class Job:
    key: Hashable
    title: str
    function: Callable[..., Any]
    arguments: tuple[Any, ...]
    # It is long, and gains from more cores. If the others like it would fill the workers and leave
    # it to run on alone, it waits for them and then takes all their cores.
    is_wide: bool = False


class Workers(Protocol):
    """Local processes, or a cluster."""

    # Whether they are on this machine, and so can map its files.
    is_local: bool

    def warm_up(self) -> None:
        """Begin whatever is slow to start. Only the first call does anything."""

    def close(self) -> None:
        """Give back what the workers hold."""

    def run(self, jobs: list[Job], deadline: float | None = None) -> Iterator[tuple[Any, Any]]:
        """Start the jobs in order, and yield each one's key and result as it ends.

        At ``deadline``, on the clock of ``time.time``, whatever has not ended is given up.
        """


def time_left(deadline: float | None) -> float | None:
    return None if deadline is None else max(deadline - time.time(), 0.0)


def run_job(job: Job) -> tuple[Any, Any]:
    try:
        return job.key, job.function(*job.arguments)
    except Exception as error:
        raise JobError(f"{job.title} failed: {type(error).__name__}: {error}") from error
