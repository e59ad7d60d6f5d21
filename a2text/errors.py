"""The error that users can fix themselves, and the wording shared by its messages."""

import difflib
import importlib.util
from collections.abc import Iterable, Sequence


class InputError(ValueError):
    """A mistake in a file, a setting or a path. The message names the cause and the fix."""


def listing(values: Sequence[object], most: int = 10) -> str:
    shown = ", ".join(str(value) for value in values[:most])
    return shown if len(values) <= most else f"{shown} and {len(values) - most:,} more"


def suggestion(name: str, choices: Iterable[str]) -> str:
    nearest = difflib.get_close_matches(name, list(choices), n=1)
    return f" Did you mean {nearest[0]!r}?" if nearest else ""


def require_choice(kind: str, name: str, choices: Iterable[str]) -> None:
    known = list(choices)
    if name not in known:
        raise InputError(
            f"Unknown {kind} {name!r}.{suggestion(str(name), known)} "
            f"Choose from: {', '.join(known)}."
        )


def require_extra(extra: str, modules: Iterable[str]) -> None:
    if missing := [name for name in modules if importlib.util.find_spec(name) is None]:
        raise InputError(
            f"This needs the {extra} extra, and {listing(missing)} is not installed. "
            f"In a2text's source folder, run: pip install '.[{extra}]'"
        )
