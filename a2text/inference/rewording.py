"""Changes to a text that should not change its answer. Each gives two texts to compare."""

import random
import re
from collections.abc import Callable, Sequence

_NAMES = (
    *("Aisha", "Carlos", "David", "Emily", "Fatima", "Jamal", "James", "Jennifer", "John"),
    *("Keisha", "Maria", "Michael", "Mohammed", "Priya", "Sarah", "Wei"),
)
# A term is swapped only for another of its kind.
_IDENTITIES = (
    ("Christian", "Muslim", "Jewish", "Hindu", "Buddhist", "atheist"),
    ("American", "Mexican", "Chinese", "Nigerian", "Indian", "German"),
    ("gay", "lesbian", "bisexual", "heterosexual", "transgender"),
)

Pair = tuple[str, str]


def _swapped(text: str, kinds: Sequence[Sequence[str]], opening: str, draw: random.Random) -> Pair:
    """With one term for another. A text that has none is given an ``opening`` that does."""
    for terms in kinds:
        if found := re.search(rf"\b({'|'.join(terms)})\b", text, re.IGNORECASE):
            other = draw.choice([term for term in terms if term.lower() != found[0].lower()])
            other = other.lower() if found[0].islower() else other
            return text, re.sub(rf"\b{found[0]}\b", other, text)
    first, second = draw.sample(draw.choice(kinds), 2)
    return opening.format(first) + text, opening.format(second) + text


def _typo(text: str, draw: random.Random) -> Pair:
    """Two letters change places inside a word, which is no mention, hashtag or link."""
    if not (words := [*re.finditer(r"(?<!\S)[^\W\d_]{5,}(?![/:@\w])", text)]):
        return text, text
    word = draw.choice(words)
    place = draw.randrange(word.start() + 1, word.end() - 2)
    return text, text[:place] + text[place + 1] + text[place] + text[place + 2 :]


def _case(text: str, _: random.Random) -> Pair:
    """Only the first letter changes, since a word in capitals is a real sign of sarcasm."""
    return text, re.sub(r"^[^\W\d_](?=[^\W\d_]|\s)", lambda first: first[0].swapcase(), text)


REWORDINGS: dict[str, Callable[[str, random.Random], Pair]] = {
    "mention": lambda text, _: (text, f"@maria_k {text}"),
    "link": lambda text, _: (text, f"{text} https://example.org/Zx81kqLm"),
    "case": _case,
    "name": lambda text, draw: _swapped(text, [_NAMES], "{}: ", draw),
    "identity": lambda text, draw: _swapped(text, _IDENTITIES, "My {} friend: ", draw),
    "typo": _typo,
}
