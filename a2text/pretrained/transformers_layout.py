"""The weights of BERT, DistilBERT, RoBERTa and XLM-R, as Transformers saves them."""

import json
from pathlib import Path
from typing import Any

import numpy as np
from safetensors.numpy import load_file

from a2text.pretrained.checkpoint import Checkpoint
from a2text.pretrained.transformer import ACTIVATIONS, Architecture

# Their positions count from one past the padding token's id.
_LIKE_ROBERTA = ("roberta", "xlm-roberta", "camembert")
MODEL_TYPES = ("bert", "distilbert", *_LIKE_ROBERTA)

_WORDS = "embeddings.word_embeddings.weight"
# A layer's prefix; its query, key and value; then its other parts in the order of LAYER_WEIGHTS.
_BERT = (
    "encoder.layer",
    ("attention.self.query", "attention.self.key", "attention.self.value"),
    ("attention.output.dense", "attention.output.LayerNorm"),
    ("intermediate.dense", "output.dense", "output.LayerNorm"),
)
_DISTILBERT = (
    "transformer.layer",
    ("attention.q_lin", "attention.k_lin", "attention.v_lin"),
    ("attention.out_lin", "sa_layer_norm"),
    ("ffn.lin1", "ffn.lin2", "output_layer_norm"),
)


def read_architecture(config: dict[str, Any]) -> Architecture:
    """The design that a model's ``config`` describes. One that cannot be run is a ValueError."""
    is_distilled = config["model_type"] == "distilbert"
    activation = config.get("activation" if is_distilled else "hidden_act", "gelu")
    if activation not in ACTIVATIONS:
        raise ValueError(f"its activation, {activation}, is not one of {', '.join(ACTIVATIONS)}")
    if config.get("position_embedding_type", "absolute") != "absolute" or config.get("is_decoder"):
        raise ValueError("it has relative positions, or is a decoder")
    heads = config["n_heads" if is_distilled else "num_attention_heads"]
    return Architecture(heads, config.get("layer_norm_eps", 1e-12), activation)


def read_checkpoint(folder: Path, config: dict[str, Any]) -> Checkpoint:
    """The encoder in ``folder``, under any task's head. ``config`` is its config.json."""
    is_distilled, architecture = config["model_type"] == "distilbert", read_architecture(config)
    arrays = _arrays(folder)

    def part(name: str) -> list[np.ndarray]:
        return [np.ascontiguousarray(arrays[f"{name}.weight"].T), arrays[f"{name}.bias"]]

    stem, projections, attention, feed_forward = _DISTILBERT if is_distilled else _BERT
    layers = []
    for index in range(config["n_layers" if is_distilled else "num_hidden_layers"]):
        kernels, biases = zip(*(part(f"{stem}.{index}.{n}") for n in projections), strict=True)
        rest = [a for name in (*attention, *feed_forward) for a in part(f"{stem}.{index}.{name}")]
        layers.append([np.hstack(kernels), np.concatenate(biases), *rest])

    tokens = arrays[_WORDS]
    first = config.get("pad_token_id", 1) + 1 if config["model_type"] in _LIKE_ROBERTA else 0
    segments = np.zeros((2, tokens.shape[1]), np.float32)
    segments[:] = arrays.get("embeddings.token_type_embeddings.weight", segments)[:2]
    positions = arrays["embeddings.position_embeddings.weight"][first:]
    embeddings = [tokens, positions, segments, *part("embeddings.LayerNorm")]
    return Checkpoint(architecture, embeddings, layers)


def _arrays(folder: Path) -> dict[str, np.ndarray]:
    """In float32, and without the prefix that a model with a head gives its encoder."""
    index, files = folder / "model.safetensors.index.json", {"model.safetensors"}
    if index.exists():
        files = set(json.loads(index.read_text())["weight_map"].values())
    elif not (folder / "model.safetensors").exists():
        raise ValueError("it has no model.safetensors, and pickled weights are not read")
    arrays = {name: a for file in files for name, a in load_file(folder / file).items()}
    prefix = next((name.removesuffix(_WORDS) for name in arrays if name.endswith(_WORDS)), "")
    return {
        name.removeprefix(prefix).replace(".gamma", ".weight").replace(".beta", ".bias"): (
            array.astype(np.float32, copy=False)
        )
        for name, array in arrays.items()
    }
