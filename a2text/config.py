"""A training's options as a TOML file: reading one, and writing the one that repeats a run."""

import os
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import tomli_w

from a2text.corpora.columns import Columns
from a2text.exceptions import InputError, require_choice
from a2text.parameters import Parameter, parameters_of
from a2text.settings import Settings, SplitOptions, flat_options

Options = dict[str, Any]

STUDIES = Path(__file__).with_name("configs")
SPLITS = ("dev", "test")

_KEYS = {"data": Parameter(None, "The rows.")} | parameters_of(SplitOptions, Columns, Settings)
# A config has the command line's words, where Python's differ.
_IN_FILE = {name: one.word or name for name, one in _KEYS.items()}
_IN_PYTHON = {word: name for name, word in _IN_FILE.items()}
_STRINGS = (
    *("embedding", "encoder", "encoding", "essays"),
    *("essays_encoding", "from_run", "history", "hub"),
)
_BY_NAME = ("signal", "lexicon")
# What a config says of its own data does not hold for other data.
_OF_THE_DATA = ("label_file", *(key for key in _KEYS if key.startswith(SPLITS)))


def read_config(path: str | os.PathLike[str]) -> Options:
    """The options in the file at ``path``, or in the study's config of that name."""
    studies = {one.stem: one for one in sorted(STUDIES.glob("*.toml"))}
    file = Path(path) if Path(path).is_file() else studies.get(str(path))
    if file is None:
        raise InputError(f"The config {path} is neither a file nor one of: {', '.join(studies)}.")
    try:
        found = tomllib.loads(file.read_text("utf-8-sig"))
    except ValueError as error:
        raise InputError(f"{path} is not TOML: {error}.") from None
    # Any other table holds a member's options.
    if isinstance(found.get("where"), dict):
        found["where"] = list(Columns(where=_dotted(found["where"])).where)
    names = [key for key in found if isinstance(found[key], dict) and key not in _BY_NAME]
    tables = {key: found.pop(key) for key in names}
    options = {"configured": flat_options(tables.pop("set", {})) | flat_options(tables)}
    for word, value in found.items():
        if "." in word:
            options["configured"] |= flat_options({word: value})
            continue
        key = _IN_PYTHON.get(word, word.replace("-", "_"))
        require_choice("setting", _IN_FILE.get(key, key), _IN_PYTHON)
        is_switch = _KEYS[key].is_switch
        if is_switch != isinstance(value, bool) and key not in ("positive", "negative"):
            rule = "must" if is_switch else "cannot"
            raise InputError(f"{path}: {word} {rule} be true or false; got {value!r}.")
        if key in _STRINGS and not isinstance(value, str):
            raise InputError(f"{path}: {word} must be one string, in quotes; got {value!r}.")
        options[key] = value
    return options


def _dotted(table: Options) -> Options:
    """TOML reads the key ``meta.lang`` as one table in another."""
    flat: Options = {}
    for key, value in table.items():
        inner = (
            {f".{k}": v for k, v in _dotted(value).items()}
            if isinstance(value, dict)
            else {"": value}
        )
        flat |= {key + rest: one for rest, one in inner.items()}
    return flat


def with_config(given: Mapping[str, Any]) -> Options:
    """The ``given`` options, over those of the file that they name as ``config``, if any."""
    options = read_config(given["config"]) if given.get("config") else {}
    displaced = ["members"] if "preset" in given else []
    if (
        "data" in given
        and "data" in options
        and absolute(given["data"]) != absolute(options["data"])
    ):
        displaced += _OF_THE_DATA
    return {key: value for key, value in options.items() if key not in displaced} | dict(given)


def absolute(sources: Any) -> list[str]:
    """Those of one or more ``sources`` that have names, with paths that hold from anywhere."""
    listed = sources if isinstance(sources, list | tuple) else [sources]
    named = [one for one in listed if isinstance(one, str | os.PathLike)]
    return [str(Path(one).resolve() if Path(one).exists() else one) for one in named]


def config_bytes(options: Mapping[str, Any], by_member: Mapping[str, Options]) -> bytes:
    """The content of a config with these ``options``, and each member's in ``by_member``."""
    paths = {key: absolute(options.get(key)) for key in ("data", *_OF_THE_DATA)}
    given = {**options, **paths, "set": by_member}
    written = {word: _plain(given.get(key)) for key, word in _IN_FILE.items()}
    kept = {word: value for word, value in written.items() if value not in (None, [])}
    opening = "# a2text train --config THIS_FILE --out FOLDER\n"
    return (opening + tomli_w.dumps(kept)).encode(errors="replace")


def _plain(value: Any) -> Any:
    """TOML has no null, and holds no object of a user's own."""
    if isinstance(value, Mapping):
        plain = {key: _plain(one) for key, one in value.items()}
        return {key: one for key, one in plain.items() if one is not None}
    value = value.tolist() if hasattr(value, "tolist") else value
    if isinstance(value, list | tuple | set | frozenset):
        return [_plain(one) for one in value]
    return value if isinstance(value, str | int | float) else None
