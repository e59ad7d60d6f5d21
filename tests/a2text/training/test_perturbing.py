import numpy as np

from a2text.training.perturbing import crossed


def made(*texts):
    return set(crossed({"text": np.array(texts, object)}, 40, 0)["text"])


def test_texts_are_crossed_at_a_word_that_they_share():
    assert made("glad to wait", "sad to leave", "no match here") == {"glad to leave", "sad to wait"}


def test_texts_that_share_no_word_still_give_new_ones():
    texts = ("one", "", "two three four")
    assert made(*texts) - set(texts)
