"""One SavedModel from raw strings to probabilities."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
import tensorflow as tf

from a2text.corpora.labels import Label
from a2text.fields import PLAIN, TextPath
from a2text.members.protocol import Served, State
from a2text.runs.folder import FORMAT_VERSION
from ensembles.combining import Combiner


def save_model(
    path: Path,
    members: Mapping[str, tuple[Served, Sequence[State]]],
    weights: Mapping[str, np.ndarray],
    combiners: Sequence[Combiner],
    labels: Sequence[Label],
    roles: Sequence[str],
    text_path: TextPath = PLAIN,
) -> None:
    """``weights`` gives each served member's weight for each label."""
    scorers = {name: member.scorer(states) for name, (member, states) in members.items()}
    reads = sorted({field for member, _ in members.values() for field in member.reads})
    bias = np.array([combiner.bias for combiner in combiners], np.float32)
    specs = {role: tf.TensorSpec([None], tf.string, name=role) for role in roles}

    @tf.function(input_signature=[specs], autograph=False)
    def member_logits(inputs: dict[str, tf.Tensor]) -> dict[str, tf.Tensor]:
        # Convolutions refuse an empty batch, so there is always one more row than was sent.
        padded = {role: tf.concat([values, [""]], 0) for role, values in inputs.items()}
        fields = text_path(reads, padded)
        return {name: score(fields)[:-1] for name, score in scorers.items()}

    def stack(**inputs: tf.Tensor) -> dict[str, tf.Tensor]:
        weighted = [logits * weights[name] for name, logits in member_logits(inputs).items()]
        return {"probability": tf.sigmoid(tf.add_n(weighted) + bias)}

    def each_member(**inputs: tf.Tensor) -> dict[str, tf.Tensor]:
        return {name: tf.sigmoid(logits) for name, logits in member_logits(inputs).items()}

    signatures = {
        name: tf.function(function, autograph=False).get_concrete_function(**specs)
        for name, function in (("serving_default", stack), ("members", each_member))
    }
    root = tf.Module()
    root.weights = list(signatures["serving_default"].variables)
    modules = (text_path.modules.get(name) for name in reads)
    root.modules = [module for module in modules if isinstance(module, tf.Module)]
    saving = tf.saved_model.SaveOptions(experimental_custom_gradients=False)
    try:
        tf.saved_model.save(root, str(path), signatures, saving)
    except tf.errors.OpError as error:
        raise OSError(f"Could not write the model: {error.message}") from error
    card = {
        "format_version": FORMAT_VERSION,
        "labels": [
            {
                "name": x.name,
                "positive": x.positive,
                "negative": x.negative,
                "threshold": c.threshold,
            }
            for x, c in zip(labels, combiners, strict=True)
        ],
    }
    (path / "assets.extra").mkdir()
    (path / "assets.extra" / "a2text.json").write_text(json.dumps(card, indent=2), "utf-8")
