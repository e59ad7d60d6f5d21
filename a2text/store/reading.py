"""Reading a finished run into memory, so that nothing that then happens on disk can change it."""

from contextlib import suppress
from pathlib import Path

from a2text.errors import InputError
from a2text.store import layout
from a2text.store.layout import METRICS, MODEL, OUT_OF_FOLD, RUN, STACK, TRAINED_ROWS, Files
from a2text.store.locking import settle
from a2text.store.records import Records, checksum
from a2text.store.replacing import READY

# Beside the SavedModel, these are the results that hold no text. Any of them may be deleted.
_TEXTLESS = (OUT_OF_FOLD, TRAINED_ROWS, layout.SIGNALS)


def holds_no_text(name: str) -> bool:
    """Whether the result ``name`` is one that a loaded model keeps, and a pickle carries."""
    return name in _TEXTLESS or name.startswith(f"{MODEL}/")


def read_run(folder: Path) -> Files:
    """The records and textless results in ``folder``, all from the same version of the run."""
    while True:
        settle(folder)
        before = _stamp(folder)
        try:
            files = _read(folder)
        except InputError:
            if _stamp(folder) == before and not (folder / READY).exists():
                raise
        else:
            if _stamp(folder) == before and not (folder / READY).exists():
                return files


def _stamp(folder: Path) -> tuple[int, int] | None:
    """Something that changes when the run is replaced."""
    with suppress(FileNotFoundError, NotADirectoryError):
        status = (folder / METRICS).stat()
        return status.st_ino, status.st_mtime_ns
    return None


def _read(folder: Path) -> Files:
    if not (folder / RUN).is_file():
        state = f"it has no {RUN}" if folder.exists() else "it does not exist"
        raise InputError(f"{folder} is not a run folder: {state}.")
    files: Files = {}

    def add(name: str) -> None:
        with suppress(FileNotFoundError, NotADirectoryError, IsADirectoryError):
            files[name] = (folder / name).read_bytes()

    for name in (RUN, STACK, METRICS):
        add(name)
    checksums = Records.parse(files, folder).stack["checksums"]
    for name in filter(holds_no_text, checksums):
        if ".." in Path(name).parts:
            raise layout.damaged(folder, STACK)
        add(name)
        may_differ = name == layout.SIGNALS or (name in _TEXTLESS and name not in files)
        if not may_differ and (name not in files or checksum(files[name]) != checksums[name]):
            raise layout.damaged(folder, name)
    return files
