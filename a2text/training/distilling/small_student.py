"""A few narrow layers that start from an encoder's own, and learn the teacher's probabilities."""

import numpy as np

from a2text.errors import InputError
from a2text.inference.run import Run
from a2text.members.base import Setup
from a2text.members.encoder import PretrainedEncoder
from a2text.members.protocol import Fold, State
from a2text.members.starts import Start
from a2text.pretrained.checkpoint import Checkpoint
from a2text.pretrained.narrowing import narrowed
from a2text.text.fields import FieldMakers, Fields
from a2text.training.head_start import load_start
from ensembles.tasks import Task

_DEPTH, _ATTENTION_WIDTH, _UNITS = 2, 384, 256
_LEARNING_RATE, _BATCH_SIZE, _EPOCHS, _STEPS = 5e-4, 64, 2, (300, 4000)
# Softer probabilities keep more of how sure the teacher was.
_TEMPERATURE = 2.0


def small_student(teacher: Run) -> tuple[PretrainedEncoder, FieldMakers]:
    """The untrained student of ``teacher``, from its encoder or else from the default one."""
    recorded = teacher.description["settings"]
    start = load_start(recorded.get("start")) or Start.public(
        recorded.get("encoder"), recorded["text_language"]
    )
    if not isinstance(start.encoder, Checkpoint):
        raise InputError("--student small needs a teacher whose encoder has BERT's design.")
    start = Start(narrowed(start.encoder, _DEPTH, _ATTENTION_WIDTH, _UNITS), start.subwords)
    member, makers = PretrainedEncoder.build(Setup({"tuned_layers": _DEPTH}, start=start))
    return member.with_options(learning_rate=_LEARNING_RATE, batch_size=_BATCH_SIZE), makers


def fit_small(
    member: PretrainedEncoder, fields: Fields, logits: np.ndarray, task: Task, seed: int
) -> State:
    """Train ``member`` on the ``fields`` of rows for which the teacher gave these ``logits``."""
    per_epoch = len(logits) / _BATCH_SIZE
    epochs = float(np.clip(_EPOCHS * per_epoch, *_STEPS)) / per_epoch
    wanted = task.link(logits / _TEMPERATURE).astype(np.float32)
    fold = Fold(fields, wanted, np.arange(len(logits)), seed, task=task)
    return member.with_options(epochs=epochs).fit(fold)
