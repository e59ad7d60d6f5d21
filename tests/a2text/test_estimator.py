import logging
import pickle

import numpy as np
import pandas as pd
import pytest
import tensorflow as tf
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.metrics import get_scorer
from sklearn.model_selection import cross_val_predict
from sklearn.utils import estimator_checks

import a2text
from tests import toy

NEW = toy.frame(20, seed=8)


@pytest.fixture(scope="module")
def model():
    rows = toy.frame()
    model = clone(a2text.SarcasmClassifier(members="tfidf", folds=2, jobs=1))
    return model.fit(rows["text"].tolist(), (rows["label"] == "sarcastic").to_numpy())


def test_labels_come_back_as_they_were_given(model):
    assert model.classes_.tolist() == [False, True]
    assert model.predict(NEW["text"]).tolist() == (NEW["label"] == "sarcastic").tolist()
    assert model.predict_proba([]).shape == (0, 2)


def test_probability_columns_follow_the_sorted_classes(toy_run):
    model = a2text.load(toy_run.path)
    assert model.classes_.tolist() == ["sarcastic", "sincere"]
    assert get_scorer("roc_auc")(model, NEW["text"], NEW["label"]) == 1
    assert model.score(NEW[["text"]], NEW["label"]) == 1


def test_saving_and_pickling_keep_the_scores(model, tmp_path):
    model.save(tmp_path / "run")
    for copy in (a2text.load(tmp_path / "run"), pickle.loads(pickle.dumps(model))):
        np.testing.assert_array_equal(
            copy.predict_proba(NEW["text"]), model.predict_proba(NEW["text"])
        )
    with pytest.raises(a2text.InputError, match="already holds a run"):
        model.save(tmp_path / "run")


def test_mistakes_are_refused(model):
    with pytest.raises(NotFittedError):
        clone(model).predict(["text"])
    with pytest.raises(a2text.InputError, match="one item a row"):
        model.predict("one string")
    with pytest.raises(a2text.InputError, match="X has 2, y has 1"):
        clone(model).fit(["a", "b"], [1])


TEXTS = NEW["text"].tolist()
CONTAINERS = {
    "tensor": lambda: tf.constant(TEXTS),
    "column tensor": lambda: tf.constant(TEXTS)[:, None],
    "list of tensors": lambda: list(tf.constant(TEXTS)),
    "dataset": lambda: tf.data.Dataset.from_tensor_slices(TEXTS),
    "batches": lambda: tf.data.Dataset.from_tensor_slices({"text": TEXTS}).batch(7),
    "bytes": lambda: np.array(TEXTS, "S"),
    "dict": lambda: {"text": tf.constant(TEXTS)},
    "records": lambda: [{"text": text} for text in TEXTS],
    "generator": lambda: iter(TEXTS),
    "unnamed frame": lambda: pd.DataFrame(TEXTS),
}


@pytest.mark.parametrize("kind", CONTAINERS)
def test_any_container_of_strings_gives_its_texts(model, kind):
    labels = tf.constant(NEW["label"].tolist())
    assert toy.corpus_of(CONTAINERS[kind](), labels).texts.tolist() == TEXTS
    np.testing.assert_array_equal(
        model.predict_proba(CONTAINERS[kind]()), model.predict_proba(TEXTS)
    )


@pytest.mark.parametrize(
    "X",
    [
        {"a", "b"},
        {"a": "one", "b": "two"},
        np.eye(3),
        [1.5, 2.5],
        [object()],
        b"one",
        tf.constant("a"),
    ]
    + [
        tf.data.Dataset.from_tensor_slices((["a"], [1])),
        tf.data.Dataset.from_tensors("a").repeat(),
    ],
)
def test_what_is_not_texts_is_refused(model, X):
    with pytest.raises(a2text.InputError):
        model.predict(X)


def test_blank_texts_and_unread_columns_get_a_warning(model, caplog, monkeypatch):
    monkeypatch.setattr(logging.getLogger("a2text"), "propagate", True)
    X = pd.DataFrame({"text": ["", None, " "], "stars": 5})
    assert model.predict_proba(X)[:, 1].tolist() == [0, 0, 0]
    assert "blank" in caplog.text
    assert "'stars'" in caplog.text


def test_a_model_a_path_and_a_frame_are_taken_wherever_they_make_sense(toy_run, toy_file, tmp_path):
    settings = a2text.Settings(members="tfidf", folds=2)
    corpus = a2text.load_corpus(NEW.rename(columns={"label": "Y"}), a2text.Columns(labels="Y"))
    assert a2text.evaluate(a2text.train(toy_file, tmp_path, settings), corpus)["accuracy"] == 1
    model = a2text.load(tmp_path)
    assert a2text.evaluate(model, NEW)["accuracy"] == 1
    (expected,) = model.run_.probabilities(TEXTS[:1])[0]
    assert a2text.explain(tmp_path, TEXTS[0])["probability"] == pytest.approx(expected)
    with pytest.raises(a2text.InputError, match="must be a Run"):
        a2text.evaluate(clone(model), NEW)


def test_runs_and_models_show_their_scores(model):
    assert "roc_auc 1.000" in repr(model.run_)
    assert "<td>tfidf" in model._repr_mimebundle_()["text/html"]


def test_positive_survives_the_encoding_of_labels():
    rows = toy.frame(80).replace({"label": {"sarcastic": "joke", "sincere": "plain"}})
    model = a2text.SarcasmClassifier(members="tfidf", folds=2, positive="joke")
    found = cross_val_predict(model, rows["text"], rows["label"], cv=2, method="predict_proba")
    assert ((found[:, 0] > 0.5) == (rows["label"] == "joke")).all()


def test_scorers_take_exactly_two_labels():
    rows = toy.frame(80)
    y = pd.DataFrame({"a": rows["label"] == "sarcastic", "b": rows["label"] == "sincere"}).astype(
        int
    )
    model = a2text.SarcasmClassifier(members="tfidf", folds=2).fit(rows["text"], y)
    assert model.classes_.tolist() == ["a", "b"]
    assert [get_scorer(name)(model, rows["text"], y) for name in ("roc_auc", "f1_macro")] == [1, 1]


@pytest.mark.parametrize(
    "check",
    ["no_attributes_set_in_init", "get_params_invariance", "set_params", "estimator_cloneable"]
    + ["parameters_default_constructible", "do_not_raise_errors_in_init_or_set_params"]
    + ["estimator_repr", "estimators_unfitted", "mixin_order", "valid_tag_types"],
)
def test_scikit_learns_checks_that_need_no_numeric_rows(check):
    getattr(estimator_checks, f"check_{check}")("SarcasmClassifier", a2text.SarcasmClassifier())
