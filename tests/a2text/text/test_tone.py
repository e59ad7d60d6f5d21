import numpy as np
import pytest
import tensorflow as tf
from hypothesis import given
from hypothesis import strategies as st
from nltk.sentiment.vader import SentimentIntensityAnalyzer, VaderConstants

from a2text.text.context import RowAnalysis
from a2text.text.options import AS_WRITTEN, TextOptions
from a2text.text.tone import RILOFFS_RULE, lexicon_file

WORDS = ["love", "great", "hate", "awful", "delay", "very", "barely", "totally"]
WORDS += ["not", "never", "without", "but", "the", "train", "was"]


@pytest.fixture(scope="module")
def both():
    vader = object.__new__(SentimentIntensityAnalyzer)
    with open(lexicon_file(), encoding="utf-8") as file:  # noqa: PTH123
        vader.lexicon_file, vader.constants = file.read().strip(), VaderConstants()
    vader.lexicon = vader.make_lex_dict()
    total = tf.function(
        lambda texts: RowAnalysis({"text": texts}, AS_WRITTEN).tone.total,
        [tf.TensorSpec([None], tf.string)],
    )
    return vader, total


# NLTK gives a repeated word the context of its first use.
_SENTENCES = st.lists(st.tuples(st.sampled_from(WORDS), st.booleans()), unique_by=lambda x: x[0])


@given(st.lists(_SENTENCES, min_size=1, max_size=6))
def test_the_summed_tone_is_nltks(both, sentences):
    vader, total = both
    texts = [" ".join(w.upper() if loud else w for w, loud in one) for one in sentences]
    texts += ["I don't love it, honestly.", "It's a really good day :)"]
    found = [vader.constants.normalize(float(one)) for one in total(texts)]
    expected = [vader.polarity_scores(text)["compound"] for text in texts]
    np.testing.assert_allclose(found, expected, atol=2e-4)


def fired(text, parent="", options=AS_WRITTEN):
    inputs = {"text": tf.constant(["I love", text]), "parent": tf.constant(["", parent])}
    return {name.decode() for name in RowAnalysis(inputs, options).signal_names.to_list()[1]}


@pytest.mark.parametrize(
    ("signal", "text", "other"),
    [
        (RILOFFS_RULE, "I love being ignored", "ignored, I was"),
        (RILOFFS_RULE, "Great, another failure", "I don't love being ignored"),
        ("contrast praise of an activity", "I love waiting", "waiting is what I love"),
        ("intensity intensified praise", "so great", "barely great"),
        ("interjection before praise", "Oh, great", "great, oh"),
    ],
)
def test_a_signal_of_contrast_fires_on_one_text_and_not_its_twin(signal, text, other):
    assert signal in fired(text) - fired(other)


def test_a_reply_is_set_against_its_parent_and_only_in_english():
    signal = "reply praise, to a complaint"
    assert signal in fired("Wonderful", "I hate it") - fired("Wonderful", "I hate it\x1eI love it")
    assert signal not in fired("Wonderful", "I hate it", TextOptions(language="it"))
