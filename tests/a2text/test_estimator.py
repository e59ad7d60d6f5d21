import pickle

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.metrics import get_scorer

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
