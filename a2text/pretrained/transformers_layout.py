"""The weights of BERT, DistilBERT, RoBERTa, XLM-R and ModernBERT, as Transformers saves them."""

import json
from pathlib import Path
from typing import Any

import numpy as np
from safetensors.numpy import load_file

from a2text.pretrained.checkpoint import Checkpoint
from a2text.pretrained.transformer import ACTIVATIONS, Architecture

# Their positions count from one past the padding token's id.
_LIKE_ROBERTA = ("roberta", "xlm-roberta", "camembert")
MODEL_TYPES = ("bert", "distilbert", "modernbert", *_LIKE_ROBERTA)

_WORDS, _MODERN_WORDS = "embeddings.word_embeddings.weight", "embeddings.tok_embeddings.weight"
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
_MODERNBERT = ("attn.Wqkv", "attn.Wo", "attn_norm", "mlp.Wi", "mlp.Wo", "mlp_norm")
# Rotary positions have no table. Ours is of zeros, and as long as BERT's.
_MODERN_POSITIONS = 512


def read_architecture(config: dict[str, Any]) -> Architecture:
    """The design that a model's ``config`` describes. One that cannot be run is a ValueError."""
    named = (config.get(key) for key in ("hidden_activation", "hidden_act", "activation"))
    activation = next(filter(None, named), "gelu")
    if activation not in ACTIVATIONS:
        raise ValueError(f"its activation, {activation}, is not one of {', '.join(ACTIVATIONS)}")
    heads = config["n_heads" if config["model_type"] == "distilbert" else "num_attention_heads"]
    if config["model_type"] == "modernbert":
        return Architecture(heads, config.get("norm_eps", 1e-5), activation, _rotary(config))
    if config.get("position_embedding_type", "absolute") != "absolute" or config.get("is_decoder"):
        raise ValueError("it has relative positions, or is a decoder")
    return Architecture(heads, config.get("layer_norm_eps", 1e-12), activation)


def _rotary(config: dict[str, Any]) -> tuple[tuple[float, float], ...]:
    """Transformers 4 and 5 save these settings under different keys."""
    whole, near = "full_attention", "sliding_attention"
    every = config.get("global_attn_every_n_layers", 3)
    usual = [near if index % every else whole for index in range(config["num_hidden_layers"])]
    settings = config.get("rope_parameters") or {
        whole: {"rope_theta": config["global_rope_theta"]},
        near: {"rope_theta": config["local_rope_theta"] or config["global_rope_theta"]},
    }
    if any(one.get("rope_type", "default") != "default" for one in settings.values()):
        raise ValueError("its rotary positions are scaled")
    reach = {whole: _MODERN_POSITIONS, near: config["local_attention"] // 2}
    kinds = config.get("layer_types") or usual
    return tuple((settings[kind]["rope_theta"], reach[kind]) for kind in kinds)


def read_checkpoint(folder: Path, config: dict[str, Any]) -> Checkpoint:
    """The encoder in ``folder``, under any task's head. ``config`` is its config.json."""
    is_distilled, architecture = config["model_type"] == "distilbert", read_architecture(config)
    if architecture.rotary:
        return _modern_checkpoint(_arrays(folder, _MODERN_WORDS), architecture)
    arrays = _arrays(folder, _WORDS)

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


def _modern_checkpoint(arrays: dict[str, np.ndarray], architecture: Architecture) -> Checkpoint:
    def part(name: str) -> list[np.ndarray]:
        weight = arrays[f"{name}.weight"]
        bias = arrays.get(f"{name}.bias", np.zeros(len(weight), np.float32))
        return [np.ascontiguousarray(weight.T), bias]

    tokens = arrays[_MODERN_WORDS]
    # The first layer has no such norm, and does not use this one.
    arrays["layers.0.attn_norm.weight"] = np.ones_like(tokens[0])
    layers = [
        [array for name in _MODERNBERT for array in part(f"layers.{index}.{name}")]
        for index in range(len(architecture.rotary))
    ]
    unused = (np.zeros((rows, tokens.shape[1]), np.float32) for rows in (_MODERN_POSITIONS, 2))
    embeddings = [tokens, *unused, *part("embeddings.norm")]
    return Checkpoint(architecture, embeddings, layers, part("final_norm"))


def _arrays(folder: Path, words: str) -> dict[str, np.ndarray]:
    """In float32, and without the prefix that a model with a head puts before its ``words``."""
    index, files = folder / "model.safetensors.index.json", {"model.safetensors"}
    if index.exists():
        files = set(json.loads(index.read_text())["weight_map"].values())
    elif not (folder / "model.safetensors").exists():
        raise ValueError("it has no model.safetensors, and pickled weights are not read")
    arrays = {name: a for file in files for name, a in load_file(folder / file).items()}
    prefix = next((name.removesuffix(words) for name in arrays if name.endswith(words)), "")
    return {
        name.removeprefix(prefix).replace(".gamma", ".weight").replace(".beta", ".bias"): (
            array.astype(np.float32, copy=False)
        )
        for name, array in arrays.items()
    }
