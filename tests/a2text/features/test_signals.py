import numpy as np
import pytest
import tensorflow as tf
from scipy import stats

from a2text.features.chi_squared import choose_signals, signal_tests
from a2text.text.analysis import TextAnalysis
from a2text.text.options import AS_WRITTEN
from a2text.text.ragged import Ragged

TARGETS = (np.arange(400) < 200).astype(float)[:, None]


def signals(present):
    return Ragged.from_lengths(np.nonzero(present)[1].astype(np.int32), present.sum(1))


def test_every_family_of_signal_fires():
    names = TextAnalysis(
        tf.constant(["WOW, sooo 10 dogs!!! 😒 :) ?!", ""]), AS_WRITTEN
    ).signal_names.to_list()
    assert {name.decode() for name in names[0]} >= {
        *("case CAPITALS", "mark ,", "word stretched", "word numeral", "tag NNS", "mark !"),
        *("run !!", "run ?!", "emoji 😒", "emoticon :)"),
    }
    assert names[1] == []


def test_the_statistic_is_the_contingency_tables():
    present = np.zeros((400, 2), bool)
    present[:20, 0] = present[200:260, 0] = True
    present[:9, 1] = True
    found = signal_tests(signals(present), TARGETS)
    expected = stats.chi2_contingency([[20, 60], [180, 140]], correction=False)
    assert found["key"].tolist() == [0], "an expected count of 4.5 is too small to test"
    assert found.loc[0, ["statistic", "p", "effect_size", "direction"]].tolist() == pytest.approx(
        [25, expected.pvalue, 0.25, -1]
    )


def test_the_correction_keeps_chance_signals_out():
    present = np.random.default_rng(1).random((400, 200)) < 0.3
    assert (signal_tests(signals(present), TARGETS)["p"] < 0.05).sum() > 3
    assert choose_signals(signals(present), TARGETS).tolist() == []
    present[:150, 7] = True
    assert choose_signals(signals(present), TARGETS).tolist() == [7]


def test_unknown_labels_are_not_tested_as_negative():
    targets = np.concatenate([TARGETS, np.full((400, 1), np.nan)])
    present = ((np.arange(800) < 400) & (np.arange(800) % 2 == 0))[:, None]
    assert signal_tests(signals(present), targets)["statistic"].tolist() == [0]


def test_statistics_see_the_middle_of_a_long_text():
    padding = "word " * 500
    texts = [padding + middle + padding for middle in ("and ", "!!! ")]
    first, second = TextAnalysis(tf.constant(texts), AS_WRITTEN).statistics.numpy()
    assert (first != second).any()
