import numpy as np
import pytest
import tensorflow as tf
from sklearn import metrics

from ensembles.classes import CLASSES

NAMES, FOLDS = list("abcd"), np.arange(4000) % 5


def rows(strength=1.0, shares=(0.55, 0.35, 0.06, 0.04), seed=0):
    """Classes, their one-hot targets, and evidence whose true slope is ``strength``."""
    random = np.random.default_rng(seed)
    classes = random.choice(4, 4000, p=shares)
    targets = np.eye(4)[classes]
    return classes, targets, strength * targets + random.normal(size=(4000, 4))


def test_the_combiner_finds_the_true_slope_and_base_rates_and_drops_noise():
    _, targets, evidence = rows(1.5)
    logits = np.stack([evidence, rows(seed=1)[2]], 2)
    combiners = CLASSES.fit_combiners(logits, targets, FOLDS)
    assert combiners[0].weights == pytest.approx([1.5, 0], abs=0.08)
    assert CLASSES.link(np.array([one.bias for one in combiners])) == pytest.approx(
        targets.mean(0), abs=0.02
    )


def test_rare_classes_are_predicted_and_every_row_gets_one():
    classes, targets, evidence = rows(0.7)
    probability, decision = CLASSES.cross_fitted_predictions(evidence[:, :, None], targets, FOLDS)
    assert (decision.sum(1) == 1).all()
    assert decision.sum(0).min() > 60 > 5 * np.bincount(probability.argmax(1), minlength=4).min()
    likeliest, decided = (
        metrics.f1_score(classes, x.argmax(1), average="macro") for x in (probability, decision)
    )
    assert decided > likeliest + 0.02


@pytest.mark.parametrize("weights", [None, 1.0 + FOLDS])
def test_its_scores_are_scikit_learns_on_the_known_rows(weights):
    classes, targets, evidence = rows()
    targets[:100], probability = np.nan, CLASSES.link(evidence)
    decision, guess = CLASSES.decide(probability, np.ones(4)), probability.argmax(1)
    found, pair = (
        CLASSES.scores(targets, probability, decision, NAMES, weights),
        (classes[100:], guess[100:]),
    )
    weighted = {"sample_weight": None if weights is None else weights[100:]}
    expected = {
        "f1": metrics.f1_score(*pair, average="macro", **weighted),
        "accuracy": metrics.accuracy_score(*pair, **weighted),
        "roc_auc": metrics.roc_auc_score(pair[0], probability[100:], multi_class="ovr", **weighted),
    }
    estimates = CLASSES.estimates(targets, probability, decision, weights)
    assert {name: found[name] for name in expected} == pytest.approx(expected)
    assert {name: estimates[name].value for name in expected} == pytest.approx(expected)
    assert found["confusion"] == metrics.confusion_matrix(*pair).tolist()


def test_the_graphs_loss_is_the_softmaxs_over_known_rows():
    classes, targets, evidence = rows()
    targets[:100] = np.nan
    loss = CLASSES.graph_loss(
        tf, tf.constant(targets), tf.constant(evidence), tf.ones(4000, tf.float64)
    )
    assert float(loss) == pytest.approx(
        metrics.log_loss(classes[100:], CLASSES.link(evidence[100:]))
    )
