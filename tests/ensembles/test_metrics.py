import numpy as np
import pytest
from sklearn import metrics as reference

from ensembles.metrics import binary_scores, calibration_error, scores, summarise


def test_scores_match_scikit_learn():
    random = np.random.default_rng(0)
    truth = (random.random(500) < 0.3).astype(float)
    probability = (0.3 * truth + 0.7 * random.random(500)).round(1)
    found = binary_scores(truth, probability, probability > 0.5)
    assert found["roc_auc"] == pytest.approx(reference.roc_auc_score(truth, probability))
    for name in ("accuracy", "precision", "recall", "f1"):
        expected = getattr(reference, f"{name}_score")(truth, probability > 0.5)
        assert found[name] == pytest.approx(expected)


def test_calibration_error_by_hand():
    truth, probability = np.array([1, 0, 0, 0], bool), np.array([0.95, 0.95, 0.15, 0.15])
    assert calibration_error(truth, probability) == pytest.approx((0.45 + 0.15) / 2)


def test_unknown_labels_are_left_out_and_one_class_has_no_auc():
    targets = np.array([[1, 1], [0, np.nan], [1, np.nan]])
    probability = np.array([[0.9, 0.9], [0.1, 0.9], [0.8, 0.9]])
    found = scores(targets, probability, probability > 0.5, ["a", "b"])
    assert found["accuracy"] == found["roc_auc"] == 1
    assert (found["labels"]["b"]["rows"], found["labels"]["b"]["roc_auc"]) == (1, None)


def test_spread_is_across_folds():
    targets, guess = np.array([[1.0], [0], [1], [0]]), np.array([[1.0], [0], [0], [1]])
    each = [scores(targets[i : i + 2], guess[i : i + 2], guess[i : i + 2], ["a"]) for i in (0, 2)]
    assert summarise(each, np.std)["accuracy"] == 0.5
