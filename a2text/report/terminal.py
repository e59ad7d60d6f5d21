"""An explanation for a terminal."""

from typing import Any

from a2text.runtime.terminal import printable

_RED, _BLUE, _BOLD, _PLAIN = "\x1b[31m", "\x1b[34m", "\x1b[1m", "\x1b[0m"
# In log-odds.
_NOTICEABLE, _STRONG = 0.1, 1.0
_LISTED = 6


def _painted(word: dict[str, Any], colour: bool) -> str:
    effect, text = word["effect"], printable(word["word"])
    if not colour or abs(effect) < _NOTICEABLE:
        return text
    return (_RED if effect > 0 else _BLUE) + _BOLD * (abs(effect) >= _STRONG) + text + _PLAIN


def explanation(found: dict[str, Any], colour: bool) -> str:
    blocks = []
    for name, part in found.get("labels", {"": found}).items():
        ranked = sorted(part["words"], key=lambda word: -abs(word["effect"]))
        lines = {"label": printable(name)} if name else {}
        prediction = printable(part["prediction"])
        lines |= {
            "text": " ".join(_painted(word, colour) for word in part["words"]),
            "probability": f"{part['probability']:.3f} (prediction: {prediction})",
            "members": ", ".join(f"{member} {p:.3f}" for member, p in part["members"].items()),
        }
        for title, sign in (("pushed up", 1), ("pushed down", -1)):
            words = [word for word in ranked if sign * word["effect"] >= _NOTICEABLE][:_LISTED]
            lines[title] = ", ".join(f"{_painted(w, colour)} {w['effect']:+.2f}" for w in words)
        lines["signals"] = ", ".join(
            f"{printable(signal['signal'])} ({signal['direction'] * signal['effect_size']:+.2f})"
            for signal in part["signals"]
        )
        blocks.append("\n".join(f"{title:<13}{line or 'none'}" for title, line in lines.items()))
    return "\n\n".join(blocks)
