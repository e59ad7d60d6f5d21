import json
import logging

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from pyarrow import parquet

from a2text import Columns, InputError, load_corpus
from a2text.corpora.labels import learn_label
from a2text.corpora.sources import TrainingSchema


def learn(values, positive=None, negative=None):
    return learn_label("sarcastic", "label", values, positive, "The column", negative)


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
    with pytest.raises(InputError, match="positive="):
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


def test_synonyms_keep_their_side():
    values = ["1", "yes", "TRUE", "0", "no"]
    assert learn(values, "1").read(values, "").tolist() == [1, 1, 1, 0, 0]
    assert learn(values, "no").read(values, "").tolist() == [0, 0, 0, 1, 1]


@pytest.mark.parametrize(
    ("values", "positive"),
    [(["1", "0", odd], "1") for odd in ("?", "0.9", "-1", "99", "yse", "unsure")]
    + [(["sarcastic", "regular", "sarcastc"], "sarcastic"), (["onion", "?"], "onion")],
)
def test_an_odd_value_never_becomes_a_class_unasked(values, positive):
    with pytest.raises(InputError, match=r"may not be a class.*negative="):
        learn(values, positive)
    np.testing.assert_array_equal(learn(values, positive, "0").read(values, "")[-1], np.nan)


def test_several_values_may_be_positive():
    assert learn([0, 1, 2, 3], [1, 2, 3]).read([0, 1, 2, 3], "").tolist() == [0, 1, 1, 1]
    kinds = ["irony", "sarcasm", "regular", "figurative"]
    assert learn(kinds, "sarcasm").read(kinds, "").tolist() == [0, 1, 0, 0]
    label = learn(kinds, kinds[:2], "regular")
    np.testing.assert_array_equal(label.read(kinds, ""), [1, 1, 0, np.nan])
    assert learn(kinds, **label.parameters()) == label


def rows(labels):
    return pd.DataFrame({"text": [f"text {i}" for i in range(len(labels))], "label": labels})


def test_a_misspelt_positive_is_refused():
    with pytest.raises(InputError, match="No row has the label 'satyre'"):
        load_corpus(rows(["irony", "satire", "none"]), Columns(positive=["irony", "satyre"]))


def test_the_sides_are_printed(caplog):
    with caplog.at_level(logging.INFO, "a2text"):
        logging.getLogger("a2text").propagate = True
        load_corpus(rows(["1", "yes", "no", "no", "?"]), Columns(positive=1, negative=0))
    assert "positive '1' (1), 'yes' (1); negative 'no' (2); left out '?' (1)" in caplog.text


def from_hugging_face(path, names, labels):
    features = {"label": {"_type": "ClassLabel", "names": names}}
    table = pa.Table.from_pandas(rows(labels))
    metadata = {"huggingface": json.dumps({"info": {"features": features}})}
    parquet.write_table(table.replace_schema_metadata(metadata), path / "a.parquet")
    return path / "a.parquet"


def test_class_names_decide_which_number_is_positive(tmp_path):
    path = from_hugging_face(tmp_path, ["sarcastic", "not_sarcastic"], [0, 1, 1, -1])
    corpus = load_corpus(path)
    assert (corpus.targets[:, 0].tolist(), corpus.labels[0].positive) == ([1, 0, 0], 0)
    usual = load_corpus(rows([0, 1]))
    for labels in (usual.labels, corpus.labels):
        assert load_corpus(path, schema=TrainingSchema({}, labels)).targets[0, 0] == 1
    assert corpus.labelled_as(usual.labels).targets[:, 0].tolist() == [1, 0, 0]
    path = from_hugging_face(tmp_path, ["not_sarcastic", "sarcastic"], [1, 0])
    assert load_corpus(path, schema=TrainingSchema({}, corpus.labels)).targets[0, 0] == 1


def test_hidden_labels_are_not_negative(tmp_path):
    schema = TrainingSchema({}, load_corpus(rows([0, 1])).labels)
    for data in (rows([-1, -1]), from_hugging_face(tmp_path, ["no", "yes"], [-1, -1])):
        with pytest.raises(InputError, match="hides its labels"):
            load_corpus(data, schema=schema)


@pytest.mark.parametrize(
    ("values", "name"),
    [(["hate", "not hate"], "hate"), ([1, 0], "label"), (["SARCASM", "none"], "sarcastic")],
)
def test_a_label_is_called_sarcastic_only_if_it_says_so(values, name):
    assert load_corpus(rows(values)).label_names == [name]
    merged = load_corpus([rows([1, 0]), rows(values)])
    assert (merged.label_names, merged.targets[:, 0].tolist()) == ([name], [1, 0, 1, 0])


@pytest.mark.parametrize("values", ["1 0", "1.0 0.0", "TRUE false", "yes no", "1 no"])
def test_values_have_the_types_that_pandas_gives_them(tmp_path, values):
    rows(values.split()).to_csv(tmp_path / "a.csv")
    (label,) = load_corpus(tmp_path / "a.csv").labels
    expected = pd.read_csv(tmp_path / "a.csv")["label"].tolist()
    assert repr([label.positive, label.negative]) == repr(expected)


def test_a_class_is_one_however_its_letters_are_composed():
    rows = pd.DataFrame(
        {"text": list("abcd"), "label": ["café", "cafe\u0301", "ｉｒｏｎｙ", "Irony"]}
    )
    assert load_corpus(rows, Columns(multiclass=True)).targets.argmax(1).tolist() == [0, 0, 1, 1]
