import numpy as np
import pytest
from scipy.special import expit

from ensembles.calibration import averaging_gain, choose_threshold, fit_logistic
from ensembles.combining import (
    fit_combiner,
    greedy_stack,
    logistic_stack,
    needless_members,
)
from ensembles.metrics import binary_scores, calibration_error, roc_auc
from ensembles.tasks import LABELS

ROWS = 4000
FOLDS = np.arange(ROWS) % 5


def two_views(offset=0.0):
    """Two members that each see half of the evidence, and one that sees none."""
    random = np.random.default_rng(0)
    logits = random.normal(size=(ROWS, 3))
    return logits, (random.random(ROWS) < expit(logits[:, :2].sum(1) + offset)).astype(float)


@pytest.mark.parametrize("method", [logistic_stack, greedy_stack])
def test_true_weights_are_found_and_noise_is_left_out(method):
    logits, truth = two_views()
    weights, _ = method(logits * [1, 10, 1], truth)
    assert weights[:2] == pytest.approx([1, 0.1], rel=0.15)
    assert weights[2] == 0


def test_a_member_that_is_right_only_upside_down_gets_no_weight():
    logits, truth = two_views()
    assert fit_combiner(logits * [1, -1, 1], truth, FOLDS).weights[1] == 0


def test_the_stack_beats_its_members_and_is_calibrated():
    logits, truth = two_views()
    probability, decision = LABELS.cross_fitted_predictions(
        5 * logits[:, None], truth[:, None], FOLDS
    )
    scores = binary_scores(truth, probability[:, 0], decision[:, 0])
    assert scores["roc_auc"] > max(roc_auc(truth == 1, member) for member in logits.T) + 0.05
    assert scores["ece"] < 0.03


def test_a_folds_labels_have_no_say_in_its_predictions():
    logits, truth = two_views(offset=-2)
    flipped = np.where(FOLDS == 0, 1 - truth, truth)
    before = LABELS.cross_fitted_predictions(logits[:, None], truth[:, None], FOLDS)
    after = LABELS.cross_fitted_predictions(logits[:, None], flipped[:, None], FOLDS)
    assert all((a[FOLDS == 0] == b[FOLDS == 0]).all() for a, b in zip(before, after, strict=True))
    assert (before[0][FOLDS == 1] != after[0][FOLDS == 1]).any()


@pytest.mark.parametrize("offset", [-4, 4])
def test_the_rare_class_is_still_predicted(offset):
    logits, truth = two_views(offset)
    combiner = fit_combiner(logits[:, :1], truth, FOLDS)
    rare = truth == (offset < 0)
    decision = LABELS.combine([combiner], logits[:, None, :1])[:, 0] >= combiner.threshold
    assert (decision == (offset < 0)).mean() == pytest.approx(rare.mean(), rel=0.1)
    assert (decision[rare] == truth[rare]).mean() > 2 * rare.mean()


def test_balanced_data_keeps_one_half():
    logits, truth = two_views()
    assert choose_threshold(expit(logits[:, 0]), truth) == 0.5


def test_unknown_labels_are_not_read_as_negative():
    logits, truth = two_views()
    truth[:2000] = np.nan
    assert abs(fit_combiner(logits, truth, FOLDS).bias) < 0.15


def test_on_few_rows_weak_members_do_not_drag_a_strong_one_down():
    random, truth = np.random.default_rng(0), np.arange(4200) % 2
    logits = random.normal(size=(4200, 8)) + np.outer(truth, [1.8, 0.7, 0.6, 0.5, 0.3, 0.2, 0, 0])
    logits[:, 0] /= 4
    weights = fit_combiner(logits[:200], truth[:200].astype(float), np.arange(200) // 40).weights
    assert roc_auc(truth[200:], logits[200:] @ weights) >= roc_auc(truth[200:], logits[200:, 0])
    assert (weights * logits.std(0))[6:].max() < 0.15 * weights[0] * logits[:, 0].std()


@pytest.mark.parametrize("share", [0.05, 0.25, 0.4, 0.6, 0.9])
def test_the_share_flagged_is_near_the_true_one_and_one_row_changes_little(share):
    random = np.random.default_rng(0)
    probability = expit(0.5 * random.normal(size=1000) + np.log(share / (1 - share)))
    truth = (np.arange(1000) < 1000 * share)[
        np.argsort(np.argsort(random.random(1000) - probability))
    ]
    thresholds = [choose_threshold(probability[k:], truth[k:]) for k in range(12)]
    assert (probability >= thresholds[0]).mean() == pytest.approx(share, abs=0.025)
    assert np.abs(np.diff(thresholds)).max() < 0.005


def test_classes_that_are_far_apart_keep_one_half():
    truth = np.arange(200) < 30
    assert choose_threshold(np.where(np.arange(200) < 28, 0.99, 0.01), truth) == 0.5


def test_the_mean_of_noisy_models_is_calibrated_again():
    random = np.random.default_rng(0)
    truth = (random.random(50_000) < 0.3).astype(float)
    folds = 2 * truth + random.normal(size=50_000) + 0.55 * random.normal(size=(5, 50_000))
    (weight,), bias = fit_logistic(folds[0][:, None], truth)
    folds = weight * folds + bias
    slope, offset = averaging_gain(folds[0], truth, folds.var(0).mean())
    assert calibration_error(truth, expit(folds.mean(0))) > 0.02
    assert calibration_error(truth, expit(slope * folds.mean(0) + offset)) < 0.007


def test_only_members_on_trial_that_add_nothing_are_needless():
    logits, truth = two_views()
    twins = np.column_stack([logits, logits[:, 1]])[:, None]

    def loss(members):
        return LABELS.stacked_loss(twins[:, :, members], truth[:, None])

    assert needless_members(loss, 4, [1]) == [1]
    assert sorted(needless_members(loss, 4, [1, 2, 3])) in ([1, 2], [2, 3])


def test_a_threshold_does_not_flag_a_large_tie_to_reach_a_few_more_rows():
    probability, truth = np.where(np.arange(200) < 16, 0.4, 0.2), np.arange(200) % 5 == 0
    assert (probability >= choose_threshold(probability, truth)).sum() == 16
