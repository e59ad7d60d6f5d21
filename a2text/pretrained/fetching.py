"""Finding an encoder's files: in a folder, in the Hugging Face cache, or on its hub."""

import hashlib
import json
import logging
import os
import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from fnmatch import fnmatch
from functools import partial
from pathlib import Path
from typing import Any

from a2text.exceptions import InputError, Unreachable, describe_status
from a2text.pretrained.names import PINNED, PINNED_FILES

log = logging.getLogger(__name__)

_CONNECT_SECONDS = 4
_BUSY = (408, 429, 500, 502, 503, 504)
_INDEX = "model.safetensors.index.json"
_WEIGHTS = ("model.safetensors", "model-*.safetensors", "model.weights.h5")
_TOKENIZERS = ("tokenizer.json", "vocab.txt", "merges.txt", "*.model")
_SMALL = (
    *(*_TOKENIZERS, _INDEX, "config.json", "tokenizer_config.json", "added_tokens.json"),
    *("vocab.json", "metadata.json", "assets/*"),
)
_CAUSES = {
    "GatedRepoError": "it is gated: accept its terms on its page, and run `hf auth login`",
    "RepositoryNotFoundError": "there is no such model, or it is private and needs `hf auth login`",
    "RevisionNotFoundError": "it has no such revision",
    "RemoteEntryNotFoundError": "it has no config.json",
    "OfflineModeIsEnabled": "HF_HUB_OFFLINE is set",
}


def encoder_folder(name: str, check: Callable[[Path], object] = lambda _: None) -> Path:
    """The folder of an encoder, whose files are fetched if they are missing or damaged.

    Args:
        name: A folder, or a Hugging Face model, which may end in ``@`` and a revision.
        check: Called with the folder before weights are downloaded into it. It may refuse them
            with an ``InputError``.

    Raises:
        Unreachable: If the cache has no sound copy, and the hub gives none.
    """
    if Path(name).is_dir():
        return Path(name).resolve()
    if name.startswith((".", "/", "~")) or Path(name).exists():
        raise InputError(f"The encoder {name} is not a folder.")
    os.environ.setdefault("HF_HUB_VERBOSITY", "error")
    import huggingface_hub as hub

    repository, _, revision = name.removeprefix("hf://").partition("@")
    commit, *digests = PINNED.get(repository, "main").split()
    revision, pins = revision or commit, {commit: dict(zip(PINNED_FILES, digests, strict=False))}
    state = "is not in the Hugging Face cache"
    with suppress(OSError, ValueError):
        config = hub.try_to_load_from_cache(repository, "config.json", revision=revision)
        if isinstance(config, str):
            folder = Path(config).parent
            files = _matching(os.listdir(folder), (*_SMALL, *_WEIGHTS))  # noqa: PTH208
            pinned = pins.get(folder.name, {})
            if damaged := [one for one in files if _is_damaged(folder / one, pinned.get(one))]:
                state = f"has a damaged {damaged[0]} in {folder}"
            elif _is_whole(folder):
                return folder
    try:
        return _download(repository, revision, pins, check)
    except InputError:
        raise
    # The hub's client passes on the errors of whichever HTTP library it uses.
    except Exception as error:
        raise Unreachable(
            f"The encoder {name} {state}, and could not be fetched: {_describe(error)}.",
            "--encoder also takes a local folder.",
        ) from None


def _download(
    repository: str, revision: str, pins: dict[str, dict[str, str]], check: Callable[[Path], object]
) -> Path:
    """File by file, since ``snapshot_download`` settles for a part when the hub is busy."""
    import huggingface_hub as hub

    def fetch(file: str) -> Path:
        download = partial(hub.hf_hub_download, repository, file, revision=revision)
        path = Path(_call_patiently(download))
        if _is_damaged(path, pinned.get(file)):
            log.warning("The copy of %s's %s is damaged. Fetching it again.", repository, file)
            # The client would leave it in place, if it is a file and not a link.
            path.unlink()
            _call_patiently(partial(download, force_download=True))
            if file in pinned and _is_damaged(path, pinned[file]):
                raise OSError(f"the {file} that the hub sends has the wrong digest")
        return path

    # Asked briefly first, since with no network a download keeps trying.
    address = hub.hf_hub_url(repository, "config.json", revision=revision)
    patience: Any = (_CONNECT_SECONDS, hub.constants.HF_HUB_ETAG_TIMEOUT)
    commit = _call_patiently(
        lambda: hub.get_hf_file_metadata(address, timeout=patience)
    ).commit_hash
    files = _call_patiently(lambda: hub.list_repo_files(repository, revision=commit))
    if not (weights := _matching(files, _WEIGHTS)):
        raise InputError(
            f"Cannot load the encoder {repository}: it has no model.safetensors, and pickled "
            "weights are not read."
        )
    pinned = pins.get(commit, {})
    folder = {file: fetch(file) for file in _matching(files, _SMALL)}["config.json"].parent
    check(folder)
    addresses = (hub.hf_hub_url(repository, file, revision=commit) for file in weights)
    size = sum(_call_patiently(partial(hub.get_hf_file_metadata, one)).size for one in addresses)
    log.info("Downloading %s, once: %s MB.", repository, f"{size / 1e6:,.0f}")
    for file in weights:
        fetch(file)
    return folder


def _matching(files: Iterable[str], patterns: tuple[str, ...]) -> list[str]:
    return [file for file in files if any(fnmatch(file, pattern) for pattern in patterns)]


def _is_whole(folder: Path) -> bool:
    present = [path.name for path in folder.iterdir() if path.exists()]
    shards = json.loads((folder / _INDEX).read_bytes())["weight_map"] if _INDEX in present else {}
    has_weights = _matching(present, _WEIGHTS) and set(shards.values()) <= set(present)
    return bool(has_weights and _matching(present, _TOKENIZERS))


def _is_damaged(path: Path, pinned: str | None) -> bool:
    """Whether a file differs from its ``pinned`` digest, or else the one that the cache names."""
    import pooch

    wanted = pinned or (path.readlink().name if path.is_symlink() else "")
    if not path.exists() or not (pinned or re.fullmatch(r"[0-9a-f]{40}|[0-9a-f]{64}", wanted)):
        return False
    # A file that has passed is hashed again only once it has been written to.
    found = path.stat()
    stamp = f"{wanted}-{found.st_ino}-{found.st_size}-{found.st_mtime_ns}-{found.st_ctime_ns}"
    passed = pooch.os_cache("a2text") / "checked" / stamp
    if os.path.exists(passed):  # noqa: PTH110 (Path.exists raises in a folder that is not ours.)
        return False
    # The hub knows a small file by git's hash.
    digest = hashlib.sha1(b"blob %d\0" % found.st_size) if len(wanted) == 40 else hashlib.sha256()
    with path.open("rb") as file:
        if not hashlib.file_digest(file, lambda: digest).hexdigest().startswith(wanted):
            return True
    with suppress(OSError):
        passed.parent.mkdir(parents=True, exist_ok=True)
        passed.touch()
    return False


def _call_patiently(call: Callable[[], Any]) -> Any:
    """The hub's client retries only some requests by itself. This has it wait out any of them."""
    from huggingface_hub.utils import http_stream_backoff

    try:
        return call()
    except Exception as error:
        response = _response(error)
        if response is None or response.status_code not in _BUSY:
            raise
    log.warning("Hugging Face answers %s. Trying again.", describe_status(response.status_code))
    asked = response.request
    with http_stream_backoff(
        asked.method, str(asked.url), headers=asked.headers, retry_on_status_codes=_BUSY
    ):
        pass
    return call()


def _response(error: Exception) -> Any:
    return getattr(error, "response", None) or getattr(error.__cause__, "response", None)


def _describe(error: Exception) -> str:
    cause = error.__cause__ or error
    if known := _CAUSES.get(type(error).__name__) or _CAUSES.get(type(cause).__name__):
        return known
    if (response := _response(error)) is not None:
        advice = ", so try again later" * (response.status_code in _BUSY)
        return f"the hub answers {describe_status(response.status_code)}{advice}"
    reason = " ".join(str(cause).split()).rstrip(".")
    is_local = isinstance(cause, OSError | ValueError)
    return reason if is_local else f"the hub does not answer ({reason}), so check the network"
