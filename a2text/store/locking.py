"""One writer at a time in a folder."""

import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import filelock

from a2text.exceptions import InputError
from a2text.store.layout import LOCK
from a2text.store.replacing import READY, finish_installing
from a2text.store.scratch import clear_abandoned


class BusyError(InputError):
    """Another process holds the folder's lock."""


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Hold ``folder``, once whatever a killed writer left there is finished or cleared."""
    is_new = not folder.exists()
    folder.mkdir(parents=True, exist_ok=True)
    lock = filelock.FileLock(folder / LOCK, blocking=False)
    try:
        lock.acquire()
    except filelock.Timeout:
        raise BusyError(f"Another process is writing to {folder}.") from None
    try:
        finish_installing(folder)
        clear_abandoned(folder)
        yield
    finally:
        if is_new and [entry.name for entry in folder.glob("*")] == [LOCK]:
            with suppress(OSError):
                (folder / LOCK).unlink()
                folder.rmdir()
        lock.release()


def settle(folder: Path) -> None:
    """Wait for files that are moving into ``folder``, or move them if their writer has died."""
    while (folder / READY).exists():
        with suppress(BusyError), locked(folder):
            return
        time.sleep(0.05)
