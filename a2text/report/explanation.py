"""An explanation, for a terminal or a notebook."""

import html
from collections.abc import Callable
from typing import Any

from a2text.runtime.terminal import printable

_RED, _BLUE, _BOLD, _PLAIN = "\x1b[31m", "\x1b[34m", "\x1b[1m", "\x1b[0m"
# In log-odds.
_NOTICEABLE, _STRONG = 0.1, 1.0
_LISTED, _LISTED_SENTENCES = 6, 3


Word = dict[str, Any]


class Explanation(dict[str, Any]):
    """What ``explain`` found. A notebook shows it in colour."""

    def _repr_html_(self) -> str:
        return "".join(
            "<table>"
            + "".join(
                f'<tr><th>{title}</th><td style="text-align: left">{line}</td></tr>'
                for title, line in lines.items()
            )
            + "</table>"
            for lines in _blocks(self, lambda text: html.escape(str(text)), _shaded)
        )


def explanation(found: dict[str, Any], colour: bool) -> str:
    """What ``explain`` has ``found``, for a terminal that may show ``colour``."""
    blocks = _blocks(found, printable, _painted if colour else lambda word: printable(word["word"]))
    return "\n\n".join(
        "\n".join(f"{title:<13}{line}" for title, line in lines.items()) for lines in blocks
    )


def _painted(word: Word) -> str:
    effect, text = word["effect"], printable(word["word"])
    if abs(effect) < _NOTICEABLE:
        return text
    return (_RED if effect > 0 else _BLUE) + _BOLD * (abs(effect) >= _STRONG) + text + _PLAIN


def _shaded(word: Word) -> str:
    colour = "181, 52, 27" if word["effect"] > 0 else "31, 95, 153"
    strength = 0.5 * min(abs(word["effect"]) / _STRONG, 1)
    shade = f"background: rgba({colour}, {strength:.2f})"
    return f'<span style="{shade}">{html.escape(word["word"])}</span>'


def _as_word(sentence: dict[str, Any]) -> Word:
    """A sentence, to be painted red if it is flagged, and the more so the higher its score."""
    effect = sentence["flagged"] * (1 + sentence["probability"]) / 2
    return {"word": " ".join(sentence["text"].split()), "effect": effect}


def _blocks(
    found: dict[str, Any], plain: Callable[[object], str], paint: Callable[[Word], str]
) -> list[dict[str, str]]:
    """Each label's lines by title. Words go through ``paint``, and other text through ``plain``."""
    blocks = []
    for name, part in found.get("labels", {"": found}).items():
        ranked = sorted(part["words"], key=lambda word: -abs(word["effect"]))
        lines = {"label": plain(name)} if name else {}
        lines |= {
            "text": " ".join(map(paint, [*map(_as_word, part["sentences"])] or part["words"])),
            "verdict": f"{plain(part['verdict'])} (threshold {part['threshold']:.3f})",
            "probability": f"{part['probability']:.3f} (prediction: {plain(part['prediction'])})",
            "members": ", ".join(f"{member} {p:.3f}" for member, p in part["members"].items()),
        }
        if "classes" in part:
            lines["classes"] = ", ".join(
                f"{plain(n)} {x['probability']:.3f}" for n, x in part["classes"].items()
            )
        if part["features"]:
            lines["features"] = ", ".join(
                f"{plain(x['feature'])}={plain(x['value'])} {x['effect']:+.2f}"
                for x in part["features"]
            )
        if sentences := sorted(part["sentences"], key=lambda one: -one["probability"]):
            flagged = sum(one["flagged"] for one in sentences)
            lines["sentences"] = f"{flagged:,} of {len(sentences):,} flagged"
            for rank, one in enumerate(sentences[:_LISTED_SENTENCES], 1):
                lines[f"highest {rank}"] = f"{one['probability']:.3f} {paint(_as_word(one))}"
        else:
            for title, sign in (("pushed up", 1), ("pushed down", -1)):
                words = [word for word in ranked if sign * word["effect"] >= _NOTICEABLE][:_LISTED]
                lines[title] = ", ".join(f"{paint(word)} {word['effect']:+.2f}" for word in words)
        lines["signals"] = ", ".join(
            f"{plain(signal['signal'])} ({signal['direction'] * signal['effect_size']:+.2f})"
            for signal in part["signals"]
        )
        blocks.append({title: line or "none" for title, line in lines.items()})
    return blocks
