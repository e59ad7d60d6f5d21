"""The pass through a member's frozen layers, made once for all folds and kept on the disk."""

import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from tqdm import tqdm

from a2text.members.base import Member
from a2text.text.fields import Fields, take
from a2text.text.ragged import Ragged
from ensembles.jobs import Job, Workers

# The most that one job reads and returns.
_PART_ROWS, _PART_BYTES = 4096, 2**27
# A cluster's workers cannot map the file, so each holds all of it.
_MOST_SENT = 2**30


def has_room(member: Member, fields: Fields, workers: Workers, folder: Path) -> bool:
    """Whether the cache of ``member`` for ``fields`` fits the ``workers`` and the ``folder``."""
    room = shutil.disk_usage(folder).free // 2 if workers.is_local else _MOST_SENT
    return member.caches is not None and member.cache_bytes(fields) <= room


def frozen_pass(
    name: str,
    member: Member,
    fields: Fields,
    workers: Workers,
    folder: Path,
    progress: bool,
    deadline: float | None,
) -> Fields:
    """The cache of a member, mapped from files, or nothing if the time ran out.

    Args:
        name: The member's.
        member: Makes the cache.
        fields: Those that it reads.
        workers: Where it does that.
        folder: For the files.
        progress: Show a progress bar.
        deadline: When to give up.
    """
    rows = np.arange(len(fields[member.reads[0]][0]))
    count = max(len(rows) // _PART_ROWS, member.cache_bytes(fields) // _PART_BYTES)
    parts = np.array_split(rows, 2 + count // 2 * 2)
    jobs = [Job(i, name, member.cache, (take(fields, part),)) for i, part in enumerate(parts)]
    files: dict[str, _GrowingField] = {}
    done = 0
    with tqdm(total=len(rows), desc="Encoding", unit="row", disable=not progress) as bar:
        for found, part in zip(_in_order(workers.run(jobs, deadline)), parts, strict=False):
            for field, values in found.items():
                if field not in files:
                    files[field] = _GrowingField(folder / f"cache {len(files)} of {name}")
                files[field].append(values)
            done += len(part)
            bar.update(len(part))
    return {field: one.mapped() for field, one in files.items()} if done == len(rows) else {}


def _in_order(results: Iterator[tuple[int, Any]]) -> Iterator[Any]:
    waiting, place = {}, 0
    for key, result in results:
        waiting[key] = result
        while place in waiting:
            yield waiting.pop(place)
            place += 1


class _GrowingField:
    """Vectors of 16 bits, one or several to a row, written to ``path`` as they come."""

    def __init__(self, path: Path) -> None:
        self._path, self._width = path, 0
        self._lengths: list[np.ndarray] = []
        path.write_bytes(b"")

    def append(self, rows: Ragged | np.ndarray) -> None:
        if isinstance(rows, Ragged):
            self._lengths.append(rows.lengths())
            rows = rows.values
        self._width = rows.shape[1]
        with self._path.open("ab") as file:
            file.write(np.ascontiguousarray(rows, np.float16).data)

    def mapped(self) -> Ragged | np.ndarray:
        shape = (self._path.stat().st_size // (2 * self._width), self._width)
        values = np.memmap(self._path, np.float16, "r", shape=shape)
        return (
            Ragged.from_lengths(values, np.concatenate(self._lengths)) if self._lengths else values
        )
