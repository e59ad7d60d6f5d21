"""A ready model as a run: put together from a public encoder and the package's file, and cached."""

import hashlib
import logging
import shutil
from contextlib import suppress

import pooch

from a2text.exceptions import InputError
from a2text.runtime.host import with_suitable_keras
from a2text.runtime.tensorflow_setup import import_tensorflow
from a2text.store import layout
from a2text.store.layout import Files
from a2text.store.ready import ReadyFile, ready_digest
from a2text.store.record_files import parse_record
from a2text.store.run_folder import RunFolder
from a2text.store.scratch import Scratch
from a2text.text.options import REVISION
from a2text.version import __version__

log = logging.getLogger(__name__)


def open_ready(name: str) -> RunFolder:
    """The ready model with this ``name``, from the user's cache if it is there."""
    key = hashlib.sha256(f"{ready_digest(name)} {REVISION} {__version__}".encode()).hexdigest()
    folder = pooch.os_cache("a2text") / f"{name}-{key[:16]}"
    with suppress(InputError, OSError):
        return RunFolder.open(folder)
    log.info("Putting the ready model together. This is done once.")
    files = with_suitable_keras(_build, name)
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        with Scratch(folder.parent) as scratch:
            layout.write_files(scratch / name, files)
            # Another process may have finished first. Anything else there is damaged.
            with suppress(InputError):
                return RunFolder.open(folder)
            shutil.rmtree(folder, ignore_errors=True)
            (scratch / name).rename(folder)
    except OSError as error:
        log.warning("It cannot be cached in %s: %s.", folder.parent, error.strerror)
        return RunFolder(parse_record(files, name), files)
    return RunFolder.open(folder)


def _build(name: str) -> Files:
    import_tensorflow()
    from a2text.assembly.member_set import start_bytes
    from a2text.assembly.saved_model import with_built_model

    file = ReadyFile.read(name)
    (member,) = file.record.members
    head = {key: array for key, array in file.adapter.items() if key.startswith("head/")}
    results = {
        layout.weights_file(member): layout.array_bytes(head),
        layout.start_file(member): start_bytes(file.adapter, file.seen),
        layout.TRAINED_ROWS: layout.array_bytes(vars(file.seen)),
    }
    return with_built_model(RunFolder(file.record, results))
