"""Users' text on a terminal."""

import re

# Control codes other than tab and newline, and the marks that reorder a line.
_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def printable(text: object) -> str:
    """``text`` with an escape in place of each character that a terminal would obey."""
    return _CONTROLS.sub(lambda found: ascii(found[0])[1:-1], str(text))
