"""The built-in members and their options, for people and for parameter searches."""

import functools
import sys
from typing import Any

from a2text.members.options import note_of
from a2text.members.registry import CONFIGURABLE, PRESETS
from a2text.runtime.host import with_suitable_keras
from a2text.runtime.tensorflow_setup import import_tensorflow


def list_members() -> dict[str, dict[str, Any]]:
    """What ``a2text members --json`` prints.

    Returns:
        For each member, its ``summary``, its ``presets`` and its ``options``, each of which has a
        ``default`` and a ``meaning``.

    >>> list_members()["a2text"]["options"]["learning_rate"]["default"]
    """
    return with_suitable_keras(_described)


@functools.cache
def option_defaults() -> dict[str, Any]:
    """The default of each option, by ``member.option``."""
    return {
        f"{name}.{option}": about["default"]
        for name, member in list_members().items()
        for option, about in member["options"].items()
    }


def _described() -> dict[str, dict[str, Any]]:
    import_tensorflow()
    found = {}
    for name, listed in CONFIGURABLE.items():
        kind = listed.load()
        found[name] = {
            "summary": sys.modules[kind.__module__].__doc__,
            "presets": list(filter(listed.is_in, PRESETS)),
            "options": {
                option: {"default": kind.defaults()[option], "meaning": note_of(hint, str)}
                for option, hint in kind.option_types().items()
            },
        }
    return found
