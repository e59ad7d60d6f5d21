"""The ready model, put together from a public encoder and the package's own file, and cached."""

import hashlib
import logging
import shutil
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

import platformdirs

from a2text.errors import InputError, Unreachable
from a2text.runtime.host import with_suitable_keras
from a2text.runtime.tensorflow_setup import import_tensorflow
from a2text.store import general_file, layout
from a2text.store.general_file import GENERAL, GeneralFile
from a2text.store.layout import Files
from a2text.store.reading import read_run
from a2text.store.records import Records, new_description
from a2text.store.scratch import Scratch
from a2text.text.options import AS_WRITTEN, REVISION
from a2text.version import __version__

if TYPE_CHECKING:
    from a2text.members.starts import Start

log = logging.getLogger(__name__)


def open_general() -> tuple[Files, Path | None]:
    """The ready model's files, and the folder that caches them, unless that cannot be written."""
    key = hashlib.sha256(f"{general_file.digest()} {REVISION} {__version__}".encode()).hexdigest()
    folder = platformdirs.user_cache_path("a2text") / f"{GENERAL}-{key[:16]}"
    with suppress(InputError, OSError):
        return read_run(folder), folder
    log.info("Putting the ready model together. This is done once.")
    files = with_suitable_keras(_build)
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        with Scratch(folder.parent) as scratch:
            layout.write_files(scratch / GENERAL, files)
            # Another process may have finished first. Anything else there is damaged.
            with suppress(InputError):
                return read_run(folder), folder
            shutil.rmtree(folder, ignore_errors=True)
            (scratch / GENERAL).rename(folder)
    except OSError as error:
        log.warning("It cannot be cached in %s: %s.", folder.parent, error.strerror)
        return files, None
    return files, folder


def general_start(file: GeneralFile) -> "Start":
    """The tuned encoder that ``file`` describes."""
    import_tensorflow()
    from a2text.members.starts import Start

    try:
        return Start.public(file.record["encoder"]).with_adapter(file.adapter, file.seen)
    except Unreachable:
        name, _, revision = file.record["encoder"].partition("@")
        raise Unreachable(
            f"The ready model needs the encoder {name}, which is not in the Hugging Face cache and "
            "could not be fetched. With a network, run this once, and copy that cache here if need "
            f"be: hf download {name} --revision={revision or 'main'}"
        ) from None


def _build() -> Files:
    file = GeneralFile.read()
    start, record = general_start(file), file.record

    import numpy as np

    from a2text.inference.saved_model import build_model
    from a2text.members.base import Setup
    from a2text.members.encoder import PretrainedEncoder
    from a2text.text.fields import TextPipeline

    member, makers = PretrainedEncoder.build(Setup({"tuned_layers": 1}, start=start))
    head = {"head/kernel": file.adapter["head/kernel"], "head/bias": np.zeros(1, np.float32)}
    (combiner,) = record["stack"]["combiners"]
    model = build_model(
        {GENERAL: (member, [start.encoder.tunable(1) | head])},
        {GENERAL: np.array([combiner["weights"][GENERAL]], np.float32)},
        [combiner["bias"]],
        ["text"],
        TextPipeline(makers=makers),
    )
    results = {f"{layout.MODEL}/{name}": content for name, content in model.items()}
    results[layout.TRAINED_ROWS] = layout.array_bytes(vars(file.seen))
    description = new_description(AS_WRITTEN.describe() | record["settings"], record["data"])
    return Records(description, record["stack"], record["metrics"]).sealed(results)
