"""Putting a whole run in place."""

import shutil
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from a2text.store import layout
from a2text.store.layout import FOLDS, METRICS, REPLACEMENT
from a2text.store.locking import locked
from a2text.store.ownership import require_run_folder, run_files
from a2text.store.replacing import install
from a2text.store.scratch import Scratch


def publish(
    folder: Path, files: Mapping[str, bytes], members: Collection[str], seeds: Iterable[int]
) -> None:
    """Make ``files`` the results in the locked ``folder``.

    The folds of these ``members`` stay, and so do the runs of these further ``seeds``.
    """
    kept = (*(f"{layout.SEEDS}/{n}/" for n in seeds), *(f"{FOLDS}/{name}/" for name in members))
    with Scratch(folder) as staging:
        layout.write_files(staging, files)
        install(staging, folder, {n for n in run_files(folder) if not n.startswith(kept)}, METRICS)


def replace_run(folder: Path, new: Path) -> None:
    """Move the whole run in ``new`` into the locked ``folder``, in place of any run there."""
    install(new, folder, run_files(folder), METRICS)
    discard_replacement(folder)


def discard_replacement(folder: Path) -> None:
    """Remove any unfinished run that was to replace the one in the locked ``folder``."""
    if (folder / REPLACEMENT).exists():
        # Moved first, so that an interruption leaves no half of it to be resumed.
        with Scratch(folder) as scratch:
            shutil.move(folder / REPLACEMENT, scratch)


@contextmanager
def new_run(folder: Path, overwrite: bool, inputs: Iterable[object] = ()) -> Iterator[Path]:
    """Yield a place to write a whole run, which moves into ``folder`` if the block succeeds.

    ``inputs`` are the files that the run is made from, which must not be replaced.
    """
    require_run_folder(folder, overwrite, inputs)
    with locked(folder), Scratch(folder) as staging:
        # Another process may have finished there before the lock was taken.
        require_run_folder(folder, overwrite)
        yield staging
        replace_run(folder, staging)
