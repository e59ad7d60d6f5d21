"""RE2 patterns for cleaning and tokenising.

TensorFlow and Arrow both run RE2, so the audit sees the same text as the models without
importing TensorFlow. RE2 has no lookaround, backreferences or emoji class.
"""

import re
import string

MAX_TEXT_CHARACTERS = 100_000

# Between the turns of a thread, oldest first, when they travel as one string.
TURN_SEPARATOR = "\x1e"

# What Reddit leaves of a name or a comment that is gone.
DELETED = r"(?:\[(?:deleted|removed)\])?"

URL_TOKEN = "<url>"
MENTION_TOKEN = "<user>"

Rewrite = tuple[str, str]

# Unicode normalising is quadratic in a run of combining marks, so runs are cut first.
BEFORE_NORMALISING: Rewrite = (r"([\pM\x{FF9E}\x{FF9F}]{8})[\pM\x{FF9E}\x{FF9F}]+", r"\1")

TIDY: tuple[Rewrite, ...] = (
    (r"[\x{00AD}\x{200B}\x{200E}\x{200F}\x{202A}-\x{202E}\x{2060}\x{FEFF}]", ""),
    (r"[\p{Cc}\pZ]+", " "),
    ("&amp;", "&"),
    ("&lt;", "<"),
    ("&gt;", ">"),
    ("&quot;|[“”„]", '"'),
    ("&#0?39;|[‘’]", "'"),
    (r"(?i)(?:https?://|\bwww\.)[^ ]+", URL_TOKEN),
    (r"(?:\B@\w+)+|(?:\B/|\b)u/[\w-]{3,}", MENTION_TOKEN),
)

# The space before a marker goes with it: a gap left behind would give the label away too.
_SLASH_S = r"[(\[<]?[/\\]s(?:arc(?:asm)?)?[)\]>]?[.!]*"
MARKERS: dict[str, Rewrite] = {
    "#sarcasm": (r"(?i) ?# ?sarcas\w*", ""),
    "#irony": (r"(?i) ?#iron(?:y|ic)\w*", ""),
    "#not": (r"(?i) ?#not\b", ""),
    "#yeahright": (r"(?i) ?#yeahright\b", ""),
    # Joined to a short word or a number it is a unit, as in km/s.
    "/s": (
        rf"(?i)(?:^{_SLASH_S}| {_SLASH_S})+( |$)|(\pL{{3}}|[^\pL\pN ])(?: ?{_SLASH_S})+ ?$",
        r"\1\2",
    ),
}

SQUEEZE: tuple[Rewrite, ...] = ((" {2,}", " "), ("^ | $", ""))

# A text that none of the above would change: single-spaced ASCII without # & / @ \ or "ww".
_PLAIN_CHARACTER = r"[^\x00-\x20\x7f-\x{10FFFF}#&/@\\wW]"
_PLAIN_WORD = rf"(?:(?:[wW]?{_PLAIN_CHARACTER})+[wW]?|[wW])"
PLAIN = rf"{_PLAIN_WORD}(?: {_PLAIN_WORD})*"

_PICTURE = (
    r"[\x{1F000}-\x{1FAFF}\x{2600}-\x{27BF}\x{2B00}-\x{2BFF}\x{2190}-\x{21FF}"
    r"\x{2300}-\x{23FF}\x{25A0}-\x{25FF}\x{00A9}\x{00AE}\x{3030}\x{303D}]"
    r"[\x{FE0E}\x{FE0F}\x{1F3FB}-\x{1F3FF}\x{E0020}-\x{E007F}]*"
)
EMOJI = (
    r"[\x{1F1E6}-\x{1F1FF}]{2}|[0-9#*]\x{FE0F}?\x{20E3}"
    rf"|{_PICTURE}(?:\x{{200D}}{_PICTURE})*"
)
EMOTICON = (
    r"[:;=]['\-^]?(?:\)+|\(+|[\]\[/\\|*]|[DPpOo]\b)|:3\b|</?3\b|\b[xX]D\b"
    r"|\^_*\^|-_+-|>[._]<|\b[oO]_[oO]\b"
)
NUMERAL = r"\d+(?:[.,:]\d+)*"
HASHTAG = r"#[\pL\pN_][\pL\pM\pN_]*"
MARK = r"[\pP$+<=>^`|~]"
MARK_RUN = "|".join(
    ["[!?]{2,}", *(f"{re.escape(mark)}{{2,}}" for mark in string.punctuation if mark not in "!?<")]
)
STRETCHED = "(?i:.*(?:" + "|".join(letter * 3 for letter in string.ascii_lowercase) + ").*)"

# The tagger was trained on Penn Treebank tokens, which split "don't" into "do" and "n't".
_CLITIC = r"(?i:n't|'(?:s|re|ve|ll|d|m))\b"
SPLIT_CLITICS: Rewrite = (rf"\B(?i:(n't))\b|\b({_CLITIC})", r" \1\2")

# Chinese and Japanese have no spaces, so each of their characters stands as a token.
_LETTER = r"[^\P{L}\p{Han}\p{Hiragana}\p{Katakana}]"
_WORD = rf"(?:{_LETTER}|\d)(?:{_LETTER}|[\pM\d])*"
TOKEN = "|".join(
    [
        URL_TOKEN,
        MENTION_TOKEN,
        EMOJI,
        EMOTICON,
        _CLITIC,
        HASHTAG,
        r"\d+(?:[.,:]\d+)+",
        _WORD,
        MARK_RUN,
        "[^ ]",
    ]
)
