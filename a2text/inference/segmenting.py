"""Where the sentences of a text start and end."""

import functools
import re
from typing import Any

Span = tuple[int, int]

_ABBREVIATIONS = (
    "mr mrs ms dr prof st jr sr gen gov sen rep lt sgt capt inc ltd corp co dept vs etc approx "
    "e.g i.e cf a.m p.m u.s u.k ph.d ft oz lb lbs vol fig jan feb aug sept oct nov dec"
)
_EMOJI = "[\u200d\u2600-\u27bf\u2b00-\u2bff\ufe0f\U0001f000-\U0001faff\U000e0020-\U000e007f]"
# The ends that Punkt does not know.
_OTHER_END = re.compile(
    "|".join(
        [
            # Chinese, Japanese, Devanagari and Arabic stops, with any closing quotes and brackets.
            "[\u3002\uff01\uff1f\u0964\u061f]+[\u300d\u300f\u201d\u2019\uff09]*",
            f"[.!?](?={_EMOJI})",
            # A line break, unless a long line goes on in lower case, as wrapped prose does.
            r"(?<!\r)(?=[\r\n\u2028\u2029])(?!(?<=[^\r\n]{60})\r?\n[a-z])",
        ]
    )
)
_TRAILING_EMOJI = re.compile(f"(?:[ \t]*+{_EMOJI})*+")
_LIST_NUMBER = re.compile(r"\d{1,2}\.")


@functools.cache
def _punkt() -> Any:
    """Untrained, it needs no download. NLTK takes a second to import, so that waits until now."""
    from nltk.tokenize.punkt import PunktParameters, PunktSentenceTokenizer

    parameters = PunktParameters()
    parameters.abbrev_types = set(_ABBREVIATIONS.split())
    return PunktSentenceTokenizer(parameters)


def split_sentences(text: str) -> list[Span]:
    """Find the sentences of a text, in time that grows with its length.

    Args:
        text: Any text. Emoji and stray punctuation stay with the sentence that they follow.

    Returns:
        The ``start`` and ``end`` of each, so that ``text[start:end]`` is the sentence. Only white
        space is left out, and a blank text has none.

    >>> split_sentences("Dr. Lee is late. Great.")
    [(0, 16), (17, 23)]
    """
    ends = {end for _, end in _punkt().span_tokenize(text)}
    ends |= {found.end() for found in _OTHER_END.finditer(text)}
    spans: list[Span] = []
    start, last = 0, len(text.rstrip())
    for end in [*sorted(end for end in ends if end < last), last]:
        if end <= start:
            continue
        if emoji := _TRAILING_EMOJI.match(text, end):
            end = emoji.end()
        piece = text[start:end]
        if end < last and _LIST_NUMBER.fullmatch(piece.strip()):
            continue
        if piece.strip():
            first, stop = end - len(piece.lstrip()), start + len(piece.rstrip())
            is_stray = spans and not any(map(str.isalnum, piece))
            spans.append((spans.pop()[0] if is_stray else first, stop))
        start = end
    return spans
