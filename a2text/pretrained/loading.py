"""A BERT, DistilBERT or RoBERTa checkpoint as plain arrays, through keras-hub."""

import hashlib
import importlib
import os
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import tensorflow as tf

from a2text.errors import InputError
from a2text.pretrained.tokenising import PairTokenizer
from a2text.pretrained.transformer import Architecture

_FAMILIES = ("BertBackbone", "DistilBertBackbone", "RobertaBackbone")


@dataclass(frozen=True)
class Checkpoint:
    architecture: Architecture
    # The tables of tokens, positions and segments, then their norm's scale and shift.
    embeddings: list[np.ndarray]
    layers: list[list[np.ndarray]]

    @cached_property
    def digest(self) -> str:
        digest = hashlib.sha256()
        for weights in (self.embeddings, *self.layers):
            for array in weights:
                digest.update(array.tobytes())
        return digest.hexdigest()


def open_preset(name: str) -> tuple[Any, Any]:
    """keras-hub's backbone and tokenizer, from a local folder or a Hugging Face name."""
    os.environ.setdefault("HF_HUB_VERBOSITY", "error")
    keras_hub = importlib.import_module("keras_hub")
    is_local = Path(name).is_dir()
    if not is_local and (name.startswith((".", "/", "~")) or Path(name).exists()):
        raise InputError(f"--encoder {name} is not a folder.")
    # An absolute path cannot be mistaken for one of keras-hub's own preset names.
    preset = str(Path(name).resolve()) if is_local else f"hf://{name.removeprefix('hf://')}"
    try:
        backbone = keras_hub.models.Backbone.from_preset(preset)
        tokenizer = keras_hub.tokenizers.Tokenizer.from_preset(preset)
    # The hub's client, the file readers and keras-hub each raise errors of their own.
    except Exception as error:
        reason = " ".join(str(error).split())[:200]
        advice = (
            "The folder needs config.json, safetensors weights and the tokenizer's files."
            if is_local
            else "Check the name and the network, or give --encoder a local folder."
        )
        raise InputError(f"Cannot load the encoder {name} ({reason}). {advice}") from None
    if type(backbone).__name__ not in _FAMILIES or not hasattr(tokenizer, "vocabulary"):
        raise InputError(
            f"The encoder {name} is a {type(backbone).__name__} with a {type(tokenizer).__name__}. "
            "BERT, MiniLM, DistilBERT and RoBERTa with their own tokenizers can be used."
        )
    if getattr(tokenizer, "lowercase", False):
        # Uncased models were trained without accents, and keras-hub does not strip them.
        tokenizer.strip_accents = True
    return backbone, tokenizer


def read_preset(backbone: Any, tokenizer: Any) -> tuple[Checkpoint, PairTokenizer]:
    tokens = backbone.token_embedding.get_weights()[0]
    positions = getattr(backbone, "embeddings", backbone).position_embedding.get_weights()[0]
    segments = np.zeros((2, tokens.shape[1]), np.float32)
    if hasattr(backbone, "segment_embedding"):
        segments[:] = backbone.segment_embedding.get_weights()[0][:2]
    first, probe = backbone.transformer_layers[0], tf.constant(-2.5)
    approximate = abs(float(first.activation(probe) - tf.nn.gelu(probe))) > 1e-5
    checkpoint = Checkpoint(
        Architecture(first.num_heads, first.layer_norm_epsilon, approximate),
        [tokens, positions, segments, *backbone.embeddings_layer_norm.get_weights()],
        [_layer_weights(layer) for layer in backbone.transformer_layers],
    )
    return checkpoint, PairTokenizer(tokenizer, len(positions))


def _layer_weights(layer: Any) -> list[np.ndarray]:
    """In the order that ``run_layers`` takes, with query, key and value as one product."""
    weights = layer.get_weights()
    width = len(weights[0])
    return [
        np.hstack([kernel.reshape(width, width) for kernel in weights[0:6:2]]),
        np.concatenate([bias.ravel() for bias in weights[1:6:2]]),
        weights[6].reshape(width, width),
        *weights[7:10],
        *weights[12:16],
        *weights[10:12],
    ]
