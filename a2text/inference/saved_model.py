"""One SavedModel from raw strings to probabilities."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import tensorflow as tf

from a2text.members.protocol import Served, State
from a2text.members.together import joint_scorer
from a2text.runtime.host import root_logger_kept
from a2text.runtime.memory_folder import MemoryFolder, read_folder
from a2text.store.layout import Files
from a2text.text.fields import PLAIN, TextPipeline
from ensembles.tasks import LABELS, Task


def build_model(
    members: Mapping[str, tuple[Served, Sequence[State]]],
    weights: Mapping[str, np.ndarray],
    bias: Sequence[float],
    roles: Sequence[str],
    pipeline: TextPipeline = PLAIN,
    task: Task = LABELS,
) -> Files:
    """The files of a SavedModel that takes the strings of ``roles`` through ``pipeline``.

    ``members`` come with their states. ``weights`` gives each one's weight for each label, and
    ``bias`` each label's bias. ``task`` turns logits into probabilities.
    """
    score = joint_scorer(members)
    reads = sorted({field for member, _ in members.values() for field in member.reads})
    specs = {role: tf.TensorSpec([None], tf.string, name=role) for role in roles}

    @tf.function(input_signature=[specs], autograph=False)
    def member_logits(inputs: dict[str, tf.Tensor]) -> dict[str, tf.Tensor]:
        # Convolutions refuse an empty batch, so there is always one more row than was sent.
        padded = {role: tf.concat([values, [""]], 0) for role, values in inputs.items()}
        fields = pipeline(reads, padded)
        return {name: logits[:-1] for name, logits in score(fields).items()}

    def stack(**inputs: tf.Tensor) -> dict[str, tf.Tensor]:
        weighted = [logits * weights[name] for name, logits in member_logits(inputs).items()]
        return {"probability": task.graph_link(tf, tf.add_n(weighted) + np.array(bias, np.float32))}

    def each_member(**inputs: tf.Tensor) -> dict[str, tf.Tensor]:
        return {name: task.graph_link(tf, logits) for name, logits in member_logits(inputs).items()}

    signatures = {
        name: tf.function(function, autograph=False).get_concrete_function(**specs)
        for name, function in (("serving_default", stack), ("members", each_member))
    }
    root = tf.Module()
    root.weights = list(signatures["serving_default"].variables)
    makers = (pipeline.makers.get(name) for name in reads)
    root.modules = [maker for maker in makers if isinstance(maker, tf.Module)]
    return _saved(root, signatures)


def rescaled_model(model: Files, slopes: np.ndarray, offsets: np.ndarray, task: Task) -> Files:
    """The SavedModel ``model`` for ``task``, with its logits times ``slopes`` plus ``offsets``."""
    folder, root = MemoryFolder(model), tf.Module()
    with root_logger_kept():
        root.earlier = tf.saved_model.load(folder.path)
    signatures = dict(root.earlier.signatures)
    earlier = signatures["serving_default"]

    def stack(**inputs: tf.Tensor) -> dict[str, tf.Tensor]:
        logits = task.graph_unlink(tf, earlier(**inputs)["probability"])
        return {
            "probability": task.graph_link(
                tf, logits * slopes.astype(np.float32) + offsets.astype(np.float32)
            )
        }

    specs = earlier.structured_input_signature[1]
    signatures["serving_default"] = tf.function(stack, autograph=False).get_concrete_function(
        **specs
    )
    return _saved(root, signatures)


def _saved(root: tf.Module, signatures: Mapping[str, Any]) -> Files:
    folder = MemoryFolder()
    saving = tf.saved_model.SaveOptions(experimental_custom_gradients=False)
    with root_logger_kept():
        tf.saved_model.save(root, folder.path, signatures, saving)
    return read_folder(folder.path)
