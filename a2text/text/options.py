"""Optional changes to the words that members read."""

import importlib.metadata
import unicodedata
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from a2text.errors import InputError
from a2text.files.source import TextSource
from a2text.settings import PACKAGED, Settings

# The packaged list has these, and naming people is not abuse.
_IDENTITIES = {"gay", "gays", "lesbians", "queer", "transsexual"}


@dataclass(frozen=True)
class TextOptions:
    abusive_words: tuple[str, ...] = ()
    drop_stop_words: bool = False

    def describe(self) -> dict[str, Any]:
        return {"folded_words": list(self.abusive_words), "drop_stop_words": self.drop_stop_words}

    @classmethod
    def from_description(cls, settings: dict[str, Any]) -> "TextOptions":
        return cls(tuple(settings["folded_words"]), settings["drop_stop_words"])


AS_WRITTEN = TextOptions()


def text_options(settings: Settings) -> TextOptions:
    words: set[str] = set()
    if settings.abusive_words == PACKAGED:
        package = importlib.metadata.distribution("better-profanity")
        words = _read_words(str(package.locate_file("better_profanity/profanity_wordlist.txt")))
        words -= _IDENTITIES
    elif settings.abusive_words:
        words = _read_words(str(settings.abusive_words))
    return TextOptions(tuple(sorted(words)), settings.drop_stop_words)


def _read_words(path: str) -> set[str]:
    if not Path(path).is_file():
        raise InputError(f"--abusive-words takes {PACKAGED!r} or a file; {path} is neither.")
    lines = TextSource(path, "utf-8").lines()
    words = {unicodedata.normalize("NFKC", line).strip().lower() for line in lines} - {""}
    if not any(word.isalnum() for word in words):
        raise InputError(f"{path} has no line with a single word. Write one word a line.")
    return words
