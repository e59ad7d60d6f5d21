"""Running commands, and seeing what they did to a run's folder."""

import io
import logging
import shlex
import shutil
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from pathlib import Path

import numpy as np
import tensorflow as tf
import tensorflow_text  # noqa: F401  (registers the ops that an export uses)

from a2text.cli.main import main
from tests import checkpoints, toy

TEXTS = toy.frame(12, seed=99)["text"].tolist()


@contextmanager
def messages():
    """A stream of all that a2text says meanwhile."""
    log, stream = logging.getLogger("a2text"), io.StringIO()
    handlers, propagate, level = log.handlers, log.propagate, log.level
    log.handlers = [logging.StreamHandler(stream)]
    log.setLevel(logging.INFO)
    try:
        with redirect_stderr(stream), redirect_stdout(io.StringIO()):
            yield stream
    finally:
        log.handlers, log.propagate = handlers, propagate
        log.setLevel(level)


def attempt(command):
    """The status of ``command``, and what it said."""
    with messages() as said:
        return main(shlex.split(command)), said.getvalue()


def succeed(command):
    status, said = attempt(command)
    assert status == 0, f"{command}\n{said}"
    return said


def refuse(command):
    """What ``command`` says as it is refused, which must leave the working directory as it was."""
    before = contents(".")
    status, said = attempt(command)
    assert status == 2, f"{command}\n{said}"
    assert contents(".") == before
    return said


def contents(folder, pattern="*"):
    paths = (p for p in Path(folder).rglob(pattern) if p.is_file() and p.name != ".lock")
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}


def folds(run, member="*"):
    return contents(run, f"folds/{member}/[0-9].npz")


def mark_folds(run):
    """Training is repeatable, so only a mark can tell a kept fold from one trained again."""
    for name in folds(run):
        with np.load(Path(run, name)) as arrays:
            state = dict(arrays)
        np.savez(Path(run, name), **state, mark=np.zeros(1))


def marked_folds(run):
    return {name for name, data in folds(run).items() if "mark" in np.load(io.BytesIO(data))}


def write_rows(path, rows=80, seed=0):
    """A tenth of the labels are wrong, so that probabilities and thresholds have room to move."""
    frame = toy.frame(rows, seed)
    is_positive = (frame["label"] == "sarcastic") ^ (np.arange(rows) % 11 == 0)
    frame.assign(label=np.where(is_positive, "sarcastic", "sincere")).to_csv(path, index=False)


def write_encoder(path, kind="bert", tokenizer=None):
    Path(path).mkdir()
    checkpoints.save_checkpoint(Path(path), kind, tokenizer or checkpoints.toy_tokenizer())


def work_in_copy(folder, tmp_path, monkeypatch):
    shutil.copytree(folder, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)


def exported(folder, inputs):
    """The outputs of both signatures of the SavedModel in ``folder``, by TensorFlow alone."""
    model = tf.saved_model.load(str(folder))
    tensors = {role: tf.constant(values) for role, values in inputs.items()}
    return {
        name: output.numpy()
        for signature in ("serving_default", "members")
        for name, output in model.signatures[signature](**tensors).items()
    }
