import shutil

import numpy as np
import pandas as pd
import pytest
import tensorflow as tf
from scipy.special import logit

import a2text
from a2text.members.students.hashing import NGRAMS, feature_makers, word_classes
from a2text.text.fields import TextPipeline
from a2text.text.options import TextOptions
from a2text.training.distilling.teacher import Teacher
from ensembles.classes import CLASSES
from tests import toy


@pytest.fixture(scope="module")
def student(toy_run, tmp_path_factory):
    return a2text.distill(toy_run, tmp_path_factory.mktemp("student") / "run")


def test_a_student_is_an_ordinary_run(student, tmp_path, cli):
    new = toy.frame(20, seed=6)
    assert a2text.load(student.path).score(new["text"], new["label"]) == 1
    assert a2text.evaluate(student, toy.corpus(20, seed=6))["roc_auc"] == 1
    words = a2text.explain(student, f"bag {toy.CUE} dig")["words"]
    assert max(words, key=lambda word: word["effect"])["word"] == toy.CUE
    assert cli("export", student.path, "--out", tmp_path)[0] == 0
    assert "student already" in cli("distill", student.path, "--out", tmp_path / "again")[2]


def test_its_reported_scores_are_those_of_its_export(student):
    rows = student.folder.rows()
    assert student.metrics["rows"] == len(rows) == 120
    np.testing.assert_allclose(
        student.probabilities(rows.inputs), student.out_of_fold()["probability"], atol=1e-5
    )


def test_a_batch_equals_one_at_a_time_and_markers_change_nothing(student):
    texts = [*toy.AWKWARD, "bag dig", "bag dig #Sarcasm", "bag"]
    together = student.probabilities({"text": texts})
    alone = np.concatenate([student.probabilities({"text": [text]}) for text in texts])
    np.testing.assert_allclose(alone, together, atol=1e-5)
    np.testing.assert_allclose(together[-3], together[-2], atol=1e-6)


def test_it_owes_nothing_to_the_scored_rows(toy_run, student, tmp_path):
    # Without the models that trained on those rows, and with the rows offered as unlabelled.
    teacher = shutil.copytree(toy_run.path, tmp_path / "teacher")
    for path in teacher.glob("folds/*/1.npz"):
        path.unlink()
    pd.DataFrame({"text": student.folder.rows().texts}).to_csv(tmp_path / "more.csv", index=False)
    again = a2text.distill(a2text.Run(teacher), tmp_path / "again", tmp_path / "more.csv")
    np.testing.assert_equal(again.out_of_fold(), student.out_of_fold())


def test_a_teacher_without_its_folds_is_trained_again_to_the_same_student(
    toy_run, student, tmp_path
):
    teacher = shutil.copytree(toy_run.path, tmp_path / "teacher", ignore=lambda *_: ["folds"])
    again = a2text.distill(a2text.Run(teacher), tmp_path / "again")
    np.testing.assert_equal(again.out_of_fold(), student.out_of_fold())
    assert not (teacher / "folds").exists()


def test_it_learns_from_an_unlabelled_file_read_as_asked(toy_run, student, tmp_path, cli):
    more = pd.DataFrame({"id": range(40), "réplique": toy.frame(40, seed=9)["text"]})
    more.to_csv(tmp_path / "more.csv", index=False, encoding="cp1252")
    reading = ("--unlabelled", tmp_path / "more.csv", "--text", "réplique", "--encoding", "cp1252")
    assert "40 rows" in cli("distill", toy_run.path, "--out", tmp_path / "run", *reading)[2]
    taught = a2text.Run(tmp_path / "run")
    assert (taught.out_of_fold()["probability"] != student.out_of_fold()["probability"]).any()
    assert a2text.evaluate(taught, toy.corpus(40, seed=9))["seen_rows"] == 40


def test_it_learns_several_labels_and_context(tmp_path):
    rows = toy.frame().assign(author=[f"name{i % 3}" for i in range(240)], parent="")
    labels = pd.DataFrame(
        {"cued": rows.pop("label") == "sarcastic", "first": rows["author"] == "name0"}
    )
    settings = a2text.Settings(members=("tfidf", "history"), folds=2)
    teacher = a2text.train(toy.corpus_of(rows, labels), tmp_path / "teacher", settings, jobs=1)
    scores = a2text.distill(teacher, tmp_path / "student").metrics["stack"]["labels"]
    assert min(label["roc_auc"] for label in scores.values()) > 0.95


def test_among_classes_a_row_is_unsure_unless_one_is_far_ahead():
    probability = tf.constant([[0.95, 0.05, *[0] * 8], [0.6, 0.4, *[0] * 8], [0.1] * 10])
    unsure = CLASSES.graph_unsure(tf, tf.math.log(probability), np.full(10, 0.5), 2.0)
    assert unsure.numpy().tolist() == [False, True, True]


def test_a_calibrated_teacher_teaches_its_own_scale_and_threshold(toy_run, tmp_path):
    rare = a2text.calibrate(toy_run, tmp_path / "rare", threshold=0.5, base_rate=0.05)
    plain, moved = (Teacher(run.folder, run.folder.rows(), tmp_path) for run in (toy_run, rare))
    logits = [one.logits(toy.corpus(4).inputs, one.whole) for one in (plain, moved)]
    shift = logit(0.05) - logit(toy_run.record.base_rates[0])
    np.testing.assert_allclose(logits[1] - logits[0], shift, atol=1e-3)
    assert moved.thresholds.tolist() == [0.5]


@pytest.mark.parametrize(
    ("language", "alike", "unlike"),
    [("en", ("quickly", "often", "sickly"), "tables"), ("ar", ("quickly", "army"), "often")],
)
def test_words_of_one_class_share_the_features_of_their_place(language, alike, unlike):
    # The hundred commonest words have a class each.
    texts = [f"word{number}" for number in range(100)] * 2
    texts += ["he ran quickly", "he often ran", "the army", "the tables"]
    makers = feature_makers(
        word_classes(np.array(texts + ["he ran the"] * 3, object), TextOptions(language=language))
    )
    bags = TextPipeline(makers=makers)([NGRAMS], {"text": tf.constant([*alike, unlike])})[NGRAMS]
    *same, other = bags.values.numpy()[:, -1]
    assert len(set(same)) == 1
    assert other not in same
