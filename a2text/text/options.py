"""Optional changes to the words that members read."""

import importlib.metadata
import os
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from a2text.errors import InputError
from a2text.files.source import TextSource

PACKAGED, ENGLISH = "packaged", "en"
# Raised when a change to the text pipeline leaves saved folds unfit.
REVISION = 2

# The packaged list has these, and naming people is not abuse.
_IDENTITIES = {"gay", "gays", "lesbians", "queer", "transsexual"}


@dataclass(frozen=True)
class TextOptions:
    abusive_words: tuple[str, ...] = ()
    drop_stop_words: bool = False
    # The corpus's own tags that give its labels away.
    removed_tags: tuple[str, ...] = ()
    # Only English is tagged with parts of speech.
    language: str = ENGLISH

    def describe(self) -> dict[str, Any]:
        return {
            "folded_words": list(self.abusive_words),
            "drop_stop_words": self.drop_stop_words,
            "removed_tags": list(self.removed_tags),
            "text_language": self.language,
        }

    @classmethod
    def from_description(cls, settings: dict[str, Any]) -> "TextOptions":
        return cls(
            tuple(settings["folded_words"]),
            settings["drop_stop_words"],
            tuple(settings["removed_tags"]),
            settings["text_language"],
        )


AS_WRITTEN = TextOptions()


def abusive_words(source: str | os.PathLike[str] | Iterable[str] | None) -> tuple[str, ...]:
    """The words to fold. ``source`` is "packaged", a file, the words themselves or None."""
    if not source:
        return ()
    if source == PACKAGED:
        package = importlib.metadata.distribution("better-profanity")
        path = str(package.locate_file("better_profanity/profanity_wordlist.txt"))
        return tuple(word for word in abusive_words(path) if word not in _IDENTITIES)
    if isinstance(source, str | os.PathLike):
        if not Path(source).is_file():
            raise InputError(f"--abusive-words takes {PACKAGED!r} or a file; {source} is neither.")
        lines: Iterable[str] = TextSource(str(source), "utf-8").lines()
    else:
        lines = source
    words = {unicodedata.normalize("NFKC", line).strip().lower() for line in lines} - {""}
    if not any(word.isalnum() for word in words):
        raise InputError(f"{source} has no line with a single word. Write one word a line.")
    return tuple(sorted(words))
