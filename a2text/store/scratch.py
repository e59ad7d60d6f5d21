"""Hidden working folders that do not outlast their process, however it ends."""

import fcntl
import os
import shutil
import tempfile
import weakref
from contextlib import suppress
from pathlib import Path

_PREFIX, _SUFFIX, _HELD = ".a2text-", ".partial", "held"


class Scratch:
    """An empty folder at ``path``, hidden in ``parent`` or in the system's temporary folder.

    It goes when it is closed or collected. Its process holds a lock on it, so if that process is
    killed, the next one to work in ``parent`` can tell, and clears it.
    """

    def __init__(self, parent: Path | None = None) -> None:
        parent = (parent or Path(tempfile.gettempdir())).absolute()
        clear_abandoned(parent)
        root, descriptor = _claim(parent)
        self.close = weakref.finalize(self, _release, root, descriptor, os.getpid())
        self.path = root / "files"
        self.path.mkdir()

    def __enter__(self) -> Path:
        return self.path

    def __exit__(self, *_: object) -> None:
        self.close()


def is_scratch(path: Path) -> bool:
    """Whether ``path`` is named as a scratch folder."""
    return path.name.startswith(_PREFIX) and path.name.endswith(_SUFFIX)


def clear_abandoned(parent: Path) -> None:
    """Remove the scratch folders in ``parent`` whose processes have died."""
    for root in parent.glob(f"{_PREFIX}*{_SUFFIX}"):
        # It may be in use, or another user's.
        with suppress(OSError):
            if not root.is_symlink():
                with os.fdopen(_open_lock(root)) as lock:
                    fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                    shutil.rmtree(root)


def _open_lock(root: Path) -> int:
    return os.open(root / _HELD, os.O_RDWR | os.O_CREAT | os.O_NOFOLLOW, 0o600)


def _claim(parent: Path) -> tuple[Path, int]:
    while True:
        try:
            root = Path(tempfile.mkdtemp(_SUFFIX, _PREFIX, parent))
        except OSError as error:
            raise OSError(error.errno, error.strerror, str(parent)) from None
        # Until it is locked, another process may take it for abandoned.
        with suppress(FileNotFoundError):
            descriptor = _open_lock(root)
            # On a file system without locks, no other process can clear it either.
            with suppress(OSError):
                fcntl.flock(descriptor, fcntl.LOCK_EX)
            if os.fstat(descriptor).st_nlink:
                return root, descriptor
            os.close(descriptor)


def _release(root: Path, descriptor: int, owner: int) -> None:
    # A forked child inherits this finaliser, but the folder is still its parent's.
    if os.getpid() == owner:
        shutil.rmtree(root, ignore_errors=True)
    os.close(descriptor)
