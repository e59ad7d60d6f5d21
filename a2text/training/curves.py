"""The networks' learning curves, as a table and as TensorBoard's files."""

import hashlib
import logging
import os
import time
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from a2text.exceptions import InputError
from a2text.inference.run import Run
from a2text.runtime.tensorflow_setup import import_tensorflow
from a2text.store import layout
from a2text.store.ownership import require_outside_runs
from a2text.store.replacing import replacing_file

log = logging.getLogger(__name__)

_LOSSES = ("training_loss", "validation_loss")


def curves_bytes(curves: Mapping[str, Sequence[np.ndarray]]) -> bytes:
    """The content of the file with each network's ``curves``, of which it has one a fold."""
    rows = [
        (name, fold, step, *losses)
        for name, folds in curves.items()
        for fold, curve in enumerate(folds)
        for step, losses in enumerate(curve, 1)
    ]
    table = pd.DataFrame(rows, columns=["member", "fold", "round", *_LOSSES])
    return table.to_csv(index=False, float_format="%.6g").encode()


def require_log_folder(folder: str | os.PathLike[str] | None) -> None:
    """Refuse any ``folder`` that the curves could not be written to after the training."""
    if folder:
        require_outside_runs(Path(folder))
        nearest = next(
            one for one in (Path(folder), *Path(folder).absolute().parents) if one.exists()
        )
        if not (nearest.is_dir() and os.access(nearest, os.W_OK)):
            raise InputError(f"--tensorboard needs a folder that can be written to; got {folder}.")


def write_events(run: Run, folder: Path) -> None:
    """Write the curves of ``run`` under ``folder``, as one TensorBoard run for each fold."""
    if (content := run.folder.file(layout.CURVES)) is None:
        log.warning("The run has no learning curves, so nothing is written to %s.", folder)
        return
    import_tensorflow()
    import tensorflow as tf

    # Named by its content, so that a repeated command adds no second copy.
    name = f"events.out.tfevents.{hashlib.sha256(content).hexdigest()[:12]}.a2text"
    for (member, fold), curve in run.curves().groupby(["member", "fold"]):
        events = [tf.compat.v1.Event(wall_time=time.time(), file_version="brain.Event:2")]
        for row in curve.to_dict("records"):
            events.append(event := tf.compat.v1.Event(wall_time=time.time(), step=row["round"]))
            for tag in (tag for tag in _LOSSES if np.isfinite(row[tag])):
                event.summary.value.add(tag=tag, simple_value=row[tag])
        with (
            replacing_file(folder / member / f"fold_{fold}" / name) as partial,
            tf.io.TFRecordWriter(str(partial)) as writer,
        ):
            for event in events:
                writer.write(event.SerializeToString())
    log.info("Wrote the learning curves to %s.", folder)
