"""From a name or a folder to an encoder and its tokenizer."""

import importlib
import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from a2text.exceptions import InputError, require_extra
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
    with _refusing(name):
        if _KERAS_HUB_NAME.fullmatch(name) and not Path(name).exists():
            return _from_keras_hub(name, None)
        return _from_folder(encoder_folder(name, _refusing(name)(_check_without_weights)))


@contextmanager
def _refusing(name: str) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    # The file readers and keras-hub each raise errors of their own.
    except Exception as error:
        reason = f"it lacks {error}" if isinstance(error, KeyError) else str(error)
        reason = " ".join(reason.split()).rstrip(".")
        raise InputError(f"Cannot load the encoder {name}: {reason}.") from None


def _read_config(folder: Path) -> dict[str, Any]:
    if not (folder / "config.json").exists():
        raise ValueError("it has no config.json")
    return json.loads((folder / "config.json").read_text("utf-8"))


def _check_without_weights(folder: Path) -> None:
    config = _read_config(folder)
    if config.get("model_type") in transformers_layout.MODEL_TYPES:
        transformers_layout.read_architecture(config)
        tokenizer_files.read(folder)
    else:
        _from_folder(folder, load_weights=False)


def _from_folder(folder: Path, load_weights: bool = True) -> tuple[Encoder, Subwords]:
    config = _read_config(folder)
    kind = config.get("model_type")
    if kind in transformers_layout.MODEL_TYPES:
        return transformers_layout.read_checkpoint(folder, config), tokenizer_files.read(folder)
    try:
        return _from_keras_hub(str(folder), folder if kind else None, load_weights)
    except ValueError as error:
        if "no converter" not in str(error):
            raise
        version = importlib.import_module("keras_hub").__version__
        raise ValueError(f"keras-hub {version} cannot read models of the type {kind!r}") from None


def _from_keras_hub(
    preset: str, transformers_folder: Path | None, load_weights: bool = True
) -> tuple[Encoder, Subwords]:
    require_extra("encoder", ["keras_hub"])
    with root_logger_kept():
        keras_hub: Any = importlib.import_module("keras_hub")
        encoder = fastest(keras_hub.models.Backbone.from_preset(preset, load_weights=load_weights))
        if transformers_folder and (transformers_folder / "tokenizer.json").exists():
            return encoder, tokenizer_files.read(transformers_folder)
        tokenizer = keras_hub.tokenizers.Tokenizer.from_preset(preset)
    return encoder, tokenizer_files.from_keras_hub(tokenizer)
