"""Values that differ stay apart, and copies of a row count once."""

import logging

import numpy as np
import pandas as pd
import pytest

import a2text
from a2text.corpora.audit import audit
from a2text.corpora.language import detect_language
from a2text.embeddings.vector_files import read_vectors
from tests import toy


def classes_in(values, tmp_path):
    rows = pd.DataFrame({"text": toy.sentences(2 * len(values)), "label": values * 2})
    rows.to_csv(tmp_path / "rows.csv", index=False)
    return a2text.load_corpus(tmp_path / "rows.csv", a2text.Columns(multiclass=True)).label_names


@pytest.mark.parametrize(
    "values",
    [
        ["A", "A-", "A+"],
        ["1-2", "12", "1 2", "1_2"],
        ["1.1", "1.10", "1.2"],
        ["1.5", "1,5", "x"],
        ["C", "C#", "C++", "-C"],
    ],
)
def test_classes_that_differ_stay_apart(values, tmp_path):
    assert sorted(classes_in(values, tmp_path)) == sorted(values)


def test_spellings_that_are_merged_are_named(tmp_path, caplog, monkeypatch):
    monkeypatch.setattr(logging.getLogger("a2text"), "propagate", True)
    values = ["dry wit", "dry wit", "Dry-Wit", "pun", "plain"]
    assert classes_in(values, tmp_path) == ["dry wit", "plain", "pun"]
    assert "'Dry-Wit' as 'dry wit'" in caplog.text


@pytest.mark.parametrize(("english", "is_english"), [(140, True), (80, False)])
def test_the_order_of_the_rows_does_not_change_the_language(english, is_english):
    arabic = [f"هذا اليوم جميل جدا وأنا سعيد بالعمل {i}" for i in range(200 - english)]
    texts = np.array([*pd.read_csv("data/sample.csv")["text"][:english], *arabic], object)
    orders = (texts, texts[::-1], np.random.default_rng(0).permutation(texts))
    (language,) = set(map(detect_language, orders))
    assert (language == "en") == is_english


def with_wifi(texts):
    more = pd.DataFrame({"text": [f"{text} (wifi)" for text in texts], "label": "sarcastic"})
    return a2text.load_corpus(pd.concat([toy.frame(60), more], ignore_index=True))


def test_one_text_repeated_gives_nothing_away():
    repeated, varied = with_wifi(toy.sentences(1, 4) * 30), with_wifi(toy.sentences(30, 4))
    assert [tag["tag"] for tag in varied.giveaway_tags] == ["(wifi)"]
    assert repeated.giveaway_tags == []
    tokens = [one["token"] for one in audit(repeated)["labels"]["sarcastic"]["giveaway_tokens"]]
    assert "wifi" not in tokens


@pytest.mark.slow
def test_one_text_repeated_makes_no_signal(tmp_path):
    settings = a2text.Settings(members="a2text", folds=2)
    signals = a2text.train(with_wifi(toy.sentences(1, 4) * 30), tmp_path, settings).folder.signals()
    assert "mark (" not in set(signals["signal"])
    assert "mark !" in set(signals["signal"]) or "run !!" in " ".join(signals["signal"])


@pytest.mark.parametrize("header", ["4 3\n", ""])
@pytest.mark.parametrize("first", ["thank you", "route 66", ". . ."])
def test_a_text_file_of_vectors_may_open_with_a_phrase(first, header, tmp_path):
    lines = [f"{first} 0.1 0.2 0.3", "the 1 2 3", "a 4 5 6", "of 7 8 9"]
    (tmp_path / "v.vec").write_text(header + "\n".join(lines))
    found = read_vectors(str(tmp_path / "v.vec"), {"the", "a"}, 0)
    assert {word: one.tolist() for word, one in found.items()} == {"the": [1, 2, 3], "a": [4, 5, 6]}


@pytest.mark.parametrize("given", [{"positive": "a"}, {"positive": ["a", "b"]}])
def test_the_estimator_invents_no_class(given):
    with pytest.raises(a2text.InputError, match=r"^y has the values .* in one class"):
        a2text.SarcasmClassifier(**given).fit(toy.sentences(30), ["a", "b", "c"] * 10)


def test_an_error_about_y_names_y():
    with pytest.raises(a2text.InputError, match=r"^y has the values 'a', 'b'"):
        a2text.SarcasmClassifier().fit(toy.sentences(30), ["a", "b"] * 15)
