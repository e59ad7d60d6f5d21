"""Gathering the requests that arrive while the model is busy into one batch."""

import asyncio
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np

from a2text.inference.server.protocol import Refusal
from a2text.text.roles import Inputs

MAX_WAITING_ROWS, MAX_WAITING_CHARACTERS = 16_384, 32_000_000
_BATCH_ROWS = 512

Outputs = dict[str, np.ndarray]


@dataclass(frozen=True)
class _Waiting:
    signature: str
    inputs: Inputs
    answer: "asyncio.Future[Outputs]"

    @property
    def rows(self) -> int:
        return len(self.inputs["text"])


class Batcher:
    """One thread runs ``call``, with a signature and its inputs. No request waits for company."""

    def __init__(self, call: Callable[[str, Inputs], Outputs]) -> None:
        self._call, self._thread = call, ThreadPoolExecutor(1)
        self._waiting: deque[_Waiting] = deque()
        self._worker: asyncio.Task[None] | None = None
        self._rows = self._characters = 0

    @contextmanager
    def _queued(self, rows: int, characters: int) -> Iterator[None]:
        if (
            self._rows + rows > MAX_WAITING_ROWS
            or self._characters + characters > MAX_WAITING_CHARACTERS
        ):
            raise Refusal(503, "The queue is full. Try again soon.")
        self._rows, self._characters = self._rows + rows, self._characters + characters
        try:
            yield
        finally:
            self._rows, self._characters = self._rows - rows, self._characters - characters

    async def score(self, signature: str, inputs: Inputs) -> Outputs:
        """The outputs of ``signature`` for these ``inputs`` alone."""
        waiting = _Waiting(signature, inputs, asyncio.get_running_loop().create_future())
        with self._queued(
            max(waiting.rows, 1), sum(len(v) for values in inputs.values() for v in values)
        ):
            self._waiting.append(waiting)
            if self._worker is None or self._worker.done():
                self._worker = asyncio.create_task(self._work())
            return await waiting.answer

    async def take_turn(self, function: Callable[[], Any], rows: int, characters: int) -> Any:
        """What ``function`` returns. It queues as so many ``rows`` and ``characters`` would."""
        with self._queued(rows, characters):
            return await asyncio.get_running_loop().run_in_executor(self._thread, function)

    def _next_batch(self) -> list[_Waiting]:
        batch = [self._waiting.popleft()]
        rows = batch[0].rows
        while self._waiting and self._waiting[0].signature == batch[0].signature:
            if (rows := rows + self._waiting[0].rows) > _BATCH_ROWS:
                break
            batch.append(self._waiting.popleft())
        return batch

    async def _work(self) -> None:
        while self._waiting:
            batch = self._next_batch()
            inputs = {
                role: [v for one in batch for v in one.inputs[role]] for role in batch[0].inputs
            }
            scoring = asyncio.get_running_loop().run_in_executor(
                self._thread, self._call, batch[0].signature, inputs
            )
            await asyncio.wait([scoring])
            start = 0
            for one in batch:
                rows, start = slice(start, start + one.rows), start + one.rows
                if one.answer.cancelled():
                    continue
                if error := scoring.exception():
                    one.answer.set_exception(error)
                else:
                    one.answer.set_result({name: v[rows] for name, v in scoring.result().items()})
