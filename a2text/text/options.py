"""Optional changes to the words that members read."""

import hashlib
import importlib.metadata
import json
import os
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from a2text.exceptions import InputError
from a2text.files.source import TextSource
from a2text.text.own_signals import Entries

PACKAGED, ENGLISH = "packaged", "en"
# Raised when a change to the text pipeline leaves saved folds unfit.
REVISION = 2

# Each family of side signals, with the words that their names start with.
SIGNAL_FAMILIES = {
    "punctuation": ("mark", "run"),
    "tags": ("tag",),
    "emoji": ("emoji", "emoticon"),
    "words": ("case", "word"),
    "contrast": ("contrast",),
    "intensity": ("intensity",),
    "interjections": ("interjection",),
    "reply": ("reply",),
    "own": ("signal", "lexicon"),
}

# The packaged list has these, and naming people is not abuse.
_IDENTITIES = {"gay", "gays", "lesbians", "queer", "transsexual"}


@dataclass(frozen=True)
class TextOptions:
    """How a run's members read text."""

    abusive_words: tuple[str, ...] = ()
    drop_stop_words: bool = False
    # The corpus's own tags that give its labels away.
    removed_tags: tuple[str, ...] = ()
    # Only English is tagged with parts of speech.
    language: str = ENGLISH
    # The role and thousands separator of each feature whose separator is not a comma.
    thousands: tuple[tuple[str, str], ...] = ()
    # The user's own signals, by name: patterns, and lexicons.
    patterns: tuple[tuple[str, str], ...] = ()
    lexicons: tuple[tuple[str, Entries], ...] = ()

    def digest(self, reads_signals: bool = False) -> str:
        """A hash of these options and of the pipeline's revision, which saved folds carry.

        The user's own signals count only for a member that ``reads_signals``.
        """
        described: dict[str, object] = {
            "folded_words": self.abusive_words,
            "drop_stop_words": self.drop_stop_words,
            "removed_tags": self.removed_tags,
            "text_language": self.language,
        }
        optional = ("thousands", *("patterns", "lexicons") * reads_signals)
        described |= {name: getattr(self, name) for name in optional if getattr(self, name)}
        return hashlib.sha256(json.dumps([REVISION, described]).encode()).hexdigest()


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
