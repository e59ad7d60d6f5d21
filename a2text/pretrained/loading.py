"""From a name or a folder to an encoder and its tokenizer."""

import importlib
import json
import re
from pathlib import Path
from typing import Any

from a2text.errors import InputError, require_extra
from a2text.pretrained import tokenizer_files, transformers_layout
from a2text.pretrained.checkpoint import Checkpoint
from a2text.pretrained.fetching import encoder_folder
from a2text.pretrained.keras_backbone import KerasBackbone, fastest
from a2text.pretrained.tokenising import Subwords
from a2text.runtime.host import root_logger_kept

Encoder = Checkpoint | KerasBackbone

_KERAS_HUB_NAME = re.compile(r"kaggle://.+|[a-z0-9]+(_[a-z0-9.]+)+")


def load_encoder(name: str) -> tuple[Encoder, Subwords]:
    """The encoder in a folder, on Hugging Face or among keras-hub's presets, by its ``name``."""
    is_preset = _KERAS_HUB_NAME.fullmatch(name) and not Path(name).exists()
    folder = None if is_preset else encoder_folder(name)
    try:
        return _from_keras_hub(name, None) if folder is None else _from_folder(folder)
    except InputError:
        raise
    # The file readers and keras-hub each raise errors of their own.
    except Exception as error:
        reason = f"it lacks {error}" if isinstance(error, KeyError) else str(error)
        reason = " ".join(reason.split())[:300].rstrip(".")
        raise InputError(f"Cannot load the encoder {name}: {reason}.") from None


def _from_folder(folder: Path) -> tuple[Encoder, Subwords]:
    if not (folder / "config.json").exists():
        raise ValueError("it has no config.json")
    config = json.loads((folder / "config.json").read_text("utf-8"))
    kind = config.get("model_type")
    if kind in transformers_layout.MODEL_TYPES:
        return transformers_layout.read_checkpoint(folder, config), tokenizer_files.read(folder)
    try:
        return _from_keras_hub(str(folder), folder if kind else None)
    except ValueError as error:
        if "no converter" not in str(error):
            raise
        version = importlib.import_module("keras_hub").__version__
        raise ValueError(f"keras-hub {version} cannot read models of the type {kind!r}") from None


def _from_keras_hub(preset: str, transformers_folder: Path | None) -> tuple[Encoder, Subwords]:
    require_extra("encoder", ["keras_hub"])
    with root_logger_kept():
        keras_hub: Any = importlib.import_module("keras_hub")
        encoder = fastest(keras_hub.models.Backbone.from_preset(preset))
        if transformers_folder and (transformers_folder / "tokenizer.json").exists():
            return encoder, tokenizer_files.read(transformers_folder)
        tokenizer = keras_hub.tokenizers.Tokenizer.from_preset(preset)
    return encoder, tokenizer_files.from_keras_hub(tokenizer)
