import numpy as np
import pytest

from a2text import InputError
from a2text.corpora.labels import learn_label


def learn(values, positive=None):
    return learn_label("sarcastic", "label", values, positive, "The column")


@pytest.mark.parametrize(
    ("yes", "no"),
    [(1, 0), ("1.0", "0.0"), (True, False), ("TRUE", "false"), ("Yes", "no"), (1, -1)]
    + [("SARCASM", "NOT_SARCASM"), ("sarcastic", "sincere"), ("Sarcastic", "non-sarcastic")],
)
def test_usual_values_are_understood_in_either_order(yes, no):
    for values in ([yes, no], [no, yes]):
        label = learn(values)
        assert (label.positive, label.negative) == (yes, no)


def test_spellings_of_one_value_are_one_class():
    values = ["Yes", " yes", "NO", "", "1"]
    np.testing.assert_array_equal(learn(values).read(values, ""), [1, 1, 0, np.nan, 1])


@pytest.mark.parametrize(
    "values", [["a", "b"], [1, 2], [0, 1, 2], [-1, 0, 1], ["sarcasm", "irony", "regular"], [0.2, 1]]
)
def test_unclear_values_ask_for_positive(values):
    with pytest.raises(InputError, match="--positive"):
        learn(values)


def test_positive_makes_one_against_the_rest():
    label = learn(["Onion", "cnn", "bbc"], positive="onion")
    assert label.read(["bbc", "ONION", "cnn"], "").tolist() == [0, 1, 0]
    assert label.negative == "not Onion"


def test_new_rows_are_read_as_the_run_read_its_own():
    assert learn([0, 1], positive="0").read(["0", "1.0"], "").tolist() == [1, 0]
    assert learn(["SARCASM", "NOT_SARCASM"]).read([0, 1], "").tolist() == [0, 1]
    with pytest.raises(InputError, match="knows 'a' and 'b'"):
        learn(["a", "b"], positive="a").read([0, 1], "")
