"""A2Text-Net's candidate side signals: what writing has in place of a tone of voice."""

import tensorflow as tf

from a2text.text import tokens as token_ops
from a2text.text.tokens import Kind

_SEPARATOR = "\n"
_NAMED_KINDS = {
    Kind.CAPITALISED: "case Capitalised",
    Kind.CAPITALS: "case CAPITALS",
    Kind.STRETCHED: "word stretched",
    Kind.NUMERAL: "word numeral",
    Kind.HASHTAG: "word hashtag",
    Kind.MENTION: "word mention",
    Kind.URL: "word url",
}


def token_signals(tokens: tf.Tensor, kinds: tf.Tensor) -> tf.RaggedTensor:
    """The signals that each token fires, named ``"<family> <signal>"``."""
    names = tf.gather([_NAMED_KINDS.get(kind, "") for kind in Kind], kinds)
    names = tf.where(kinds == Kind.EMOJI, "emoji " + tokens, names)
    mouth_once = tf.strings.regex_replace(tokens, r"([()])[()]+", r"\1")
    names = tf.where(kinds == Kind.EMOTICON, "emoticon " + mouth_once, names)

    marks = tf.where(kinds == Kind.MARK, tokens, "")
    runs = tf.strings.regex_replace(marks, r"^(?:!+\?|\?+!).*", "?!")
    runs = tf.strings.substr(runs, 0, 2, unit="UTF8_CHAR")
    runs = tf.where(tf.strings.length(runs, unit="UTF8_CHAR") == 2, "run " + runs, "")
    each_mark = tf.strings.regex_replace(marks, ".", rf"mark \0{_SEPARATOR}")
    return token_ops.split(names + each_mark + runs, _SEPARATOR)
