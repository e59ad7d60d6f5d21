"""Finding an encoder's files: in a folder, in the Hugging Face cache, or on its hub."""

import os
from contextlib import suppress
from pathlib import Path
from typing import Any

from a2text.errors import InputError, Unreachable

_CONNECT_SECONDS = 4
_WEIGHTS = ("model.safetensors", "model.safetensors.index.json", "model.weights.h5")
_TOKENIZERS = ("tokenizer.json", "vocab.txt", "merges.txt")
_WANTED = [
    *_WEIGHTS,
    *_TOKENIZERS,
    *("config.json", "tokenizer_config.json", "vocab.json", "model-*.safetensors", "*.model"),
    *("metadata.json", "assets/*"),
]


def encoder_folder(name: str) -> Path:
    """The folder ``name``, or that of the Hugging Face model ``name``, fetched if need be.

    A model's name may end in ``@`` and a revision.

    Raises:
        Unreachable: If it is not in the cache, and the hub does not answer.
    """
    if Path(name).is_dir():
        return Path(name).resolve()
    if name.startswith((".", "/", "~")) or Path(name).exists():
        raise InputError(f"The encoder {name} is not a folder.")
    os.environ.setdefault("HF_HUB_VERBOSITY", "error")
    import huggingface_hub as hub

    repository, _, revision = name.removeprefix("hf://").partition("@")
    wanted: dict[str, Any] = {"allow_patterns": _WANTED, "revision": revision or None}
    with suppress(OSError, ValueError):
        cached = hub.snapshot_download(repository, **wanted, local_files_only=True)
        if _is_whole(Path(cached)):
            return Path(cached)
    try:
        # Asked once and briefly first, since a download keeps trying for minutes.
        address = hub.hf_hub_url(repository, "config.json", revision=revision or None)
        patience = (_CONNECT_SECONDS, hub.constants.HF_HUB_ETAG_TIMEOUT)
        hub.get_hf_file_metadata(address, timeout=patience)  # type: ignore[arg-type]
        return Path(hub.snapshot_download(repository, **wanted))
    # The hub's client passes on the errors of whichever HTTP library it uses.
    except Exception as error:
        reason = " ".join(str(error).split())[:120]
        raise Unreachable(
            f"The encoder {name} is not in the Hugging Face cache, and could not be fetched "
            f"({reason}).",
            "Check the name and the network, or give --encoder a local folder.",
        ) from None


def _is_whole(folder: Path) -> bool:
    needs = (("config.json",), _WEIGHTS, _TOKENIZERS)
    return all(any((folder / name).exists() for name in names) for names in needs)
