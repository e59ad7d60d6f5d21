"""One run with exclusive classes and features, through the whole path."""

import io
import pickle

import numpy as np
import pandas as pd
import pytest
import tensorflow as tf
from sklearn.metrics import get_scorer

import a2text
from a2text.corpora.tags import giveaway_tags
from tests import toy

CLASSES = ["none", "other", "polarity", "situational"]


def frame(rows=600, seed=0):
    """The text tells the first two classes from the rest. Only the stars tell those two apart."""
    random = np.random.default_rng(seed)
    kind = random.choice(4, rows, p=[0.35, 0.35, 0.2, 0.1])
    cues = np.array(["", "", " totally!!", " somehow??"])[kind]
    stars = np.where(random.random(rows) < 0.85, np.array([5, 1, 1, 5])[kind], 3).astype(object)
    stars[::20] = None
    columns = {"text": toy.sentences(rows, seed) + cues.astype(object), "Stars": stars}
    return pd.DataFrame(
        columns | {"noise": random.normal(size=rows), "label": np.array(CLASSES)[kind]}
    )


NEW = frame(200, 1)


@pytest.fixture(scope="module")
def model():
    rows = frame()
    model = a2text.SarcasmClassifier("fast", folds=2, features=["stars", "noise"])
    return model.fit(rows.drop(columns="label"), rows["label"])


def test_the_estimator_learns_every_class_by_itself(model):
    assert model.classes_.tolist() == CLASSES
    assert model.predict_proba(NEW).sum(1) == pytest.approx(1)
    assert model.predict_proba([""])[0] == pytest.approx(
        frame()["label"].value_counts(normalize=True)[CLASSES]
    )
    assert get_scorer("f1_macro")(model, NEW, NEW["label"]) > 0.88
    assert model.score(NEW, NEW["label"]) == (model.predict(NEW) == NEW["label"]).mean()
    assert (pickle.loads(pickle.dumps(model)).predict(NEW) == model.predict(NEW)).all()
    assert a2text.load(model.run_.path).features == ["noise", "Stars"]


def test_the_useful_feature_is_chosen_and_used_and_the_noise_is_not(model):
    chosen = model.run_.folder.signals().set_index("signal")["folds_chosen"]
    assert (chosen["feature Stars"], chosen["feature noise"]) == (2, 0)
    accuracy = {name: scores["accuracy"] for name, scores in model.metrics_["members"].items()}
    assert accuracy["a2text"] > accuracy["tfidf"] + 0.15
    assert accuracy["features"] > 0.55
    np.testing.assert_array_equal(
        model.predict_proba(NEW), model.predict_proba(NEW.assign(noise="x"))
    )


def test_the_commands_give_each_class_and_one_prediction(model, tmp_path, cli):
    NEW.to_csv(tmp_path / "new.csv", sep=";", decimal=",", index=False)
    scored = pd.read_csv(io.StringIO(cli("predict", model.run_.path, tmp_path / "new.csv")[1]))
    assert list(scored)[4:] == [*(f"probability_{name}" for name in CLASSES), "prediction"]
    assert scored["prediction"].tolist() == model.predict(NEW).tolist()
    printed = cli("evaluate", model.run_.path, tmp_path / "new.csv")[1]
    assert "macro_f1" in printed and "labelled, predicted as" in printed
    assert "labelled, predicted as" in (model.run_.path / "report.html").read_text()
    with pytest.raises(a2text.InputError, match="has the value 'new'"):
        a2text.evaluate(model, NEW.assign(label="new"))


def test_rows_of_fewer_classes_are_scored_as_the_runs_own(model):
    some = NEW[NEW["label"] != "none"]
    corpus = a2text.load_corpus(some, a2text.Columns(multiclass=True, features=["stars", "noise"]))
    found = a2text.evaluate(model, corpus)
    assert found == a2text.evaluate(model, some)
    assert (found["confusion"][0], found["macro_f1"] > 0.85) == ([0] * 4, True)


def test_an_explanation_has_the_class_and_the_features_effect(model, cli):
    found = a2text.explain(model, NEW["text"][NEW["label"] == "other"].iloc[0], {"Stars": 1})
    assert (found["prediction"], list(found["classes"])) == ("other", CLASSES)
    assert (
        found["features"][0]["effect"] > 1 > -1 > found["classes"]["none"]["features"][0]["effect"]
    )
    assert "Stars=5 +" in cli("explain", model.run_.path, "bag dev", "--feature", "stars=5")[1]


def test_the_export_takes_the_features_as_strings(model, tmp_path):
    model.export(tmp_path / "export")
    serve = tf.saved_model.load(str(tmp_path / "export")).signatures["serving_default"]
    found = serve(text=["bag dev"] * 3, stars=["1", "5.0", "never seen"], noise=[""] * 3)[
        "probability"
    ].numpy()
    assert found.argmax(1)[:2].tolist() == [1, 0]
    assert 0.2 < found[2, 0] < 0.8


def test_its_student_keeps_the_classes_and_the_features(model, tmp_path):
    student = a2text.distill(model, tmp_path / "student")
    assert a2text.evaluate(student, NEW)["macro_f1"] > 0.85


def test_a_giveaway_feature_is_refused(tmp_path, cli):
    rows = toy.frame()
    rows.assign(site=rows["label"].str.upper()).to_csv(tmp_path / "rows.csv", index=False)
    command = ("train", tmp_path / "rows.csv", "--out", tmp_path / "run", "--members", "features")
    assert "name a column with --feature" in cli(*command)[2]
    assert "cannot be both" in cli(*command, "--feature", "label")[2]
    assert "'site' gives the label away" in cli(*command, "--feature", "site")[2]
    assert cli(*command, "--feature", "site", "--keep-giveaways", "--folds", 2)[0] == 0


def test_classes_need_to_be_asked_for_and_to_fill_the_folds(tmp_path, cli):
    pd.concat([frame(200), NEW[:1].assign(label="lone")]).to_csv(tmp_path / "rows.csv")
    command = ("train", tmp_path / "rows.csv", "--out", tmp_path / "run")
    assert "give --multiclass" in cli(*command)[2]
    assert "'lone' has 1 distinct rows" in cli(*command, "--multiclass")[2]
    assert "no --positive" in cli(*command, "--multiclass", "--positive", "none")[2]


def test_files_with_different_classes_merge_and_numbers_sort_as_numbers():
    parts = [pd.DataFrame({"text": ["a", "b"], "label": labels}) for labels in ([10, 2], [2, -1])]
    corpus = a2text.load_corpus(parts, a2text.Columns(multiclass=True))
    assert [label.positive for label in corpus.labels] == [-1, 2, 10]
    assert corpus.targets.tolist() == np.eye(3)[[2, 1, 1, 0]].tolist()


def test_a_classs_tags_go_only_if_they_mark_much_of_it():
    classes = np.arange(600) % 3
    tags = np.where(classes == 0, " #collected", np.where(np.arange(600) % 30 == 1, " #sad", ""))
    found = giveaway_tags(
        toy.sentences(600) + tags.astype(object), np.eye(3)[classes], exclusive=True
    )
    assert [one["tag"] for one in found] == ["#collected"]
