import numpy as np
import pytest
from scipy.special import expit

from ensembles.calibration import choose_threshold
from ensembles.combining import cross_fitted_predictions, fit_combiner, greedy_stack, logistic_stack
from ensembles.metrics import binary_scores, roc_auc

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
    probability, decision = cross_fitted_predictions(5 * logits[:, None], truth[:, None], FOLDS)
    scores = binary_scores(truth, probability[:, 0], decision[:, 0])
    assert scores["roc_auc"] > max(roc_auc(truth == 1, member) for member in logits.T) + 0.05
    assert scores["ece"] < 0.03


def test_a_folds_labels_have_no_say_in_its_predictions():
    logits, truth = two_views(offset=-2)
    flipped = np.where(FOLDS == 0, 1 - truth, truth)
    before = cross_fitted_predictions(logits[:, None], truth[:, None], FOLDS)
    after = cross_fitted_predictions(logits[:, None], flipped[:, None], FOLDS)
    assert all((a[FOLDS == 0] == b[FOLDS == 0]).all() for a, b in zip(before, after, strict=True))
    assert (before[0][FOLDS == 1] != after[0][FOLDS == 1]).any()


@pytest.mark.parametrize("offset", [-4, 4])
def test_the_rare_class_is_still_predicted(offset):
    logits, truth = two_views(offset)
    combiner = fit_combiner(logits[:, :1], truth, FOLDS)
    rare = truth == (offset < 0)
    decision = combiner.probability(logits[:, :1]) >= combiner.threshold
    assert (decision[rare] == truth[rare]).mean() > 0.2


def test_balanced_data_keeps_one_half():
    logits, truth = two_views()
    assert choose_threshold(expit(logits[:, 0]), truth) == 0.5


def test_unknown_labels_are_not_read_as_negative():
    logits, truth = two_views()
    truth[:2000] = np.nan
    assert abs(fit_combiner(logits, truth, FOLDS).bias) < 0.15


def test_on_few_rows_a_member_that_knows_nothing_is_not_amplified():
    random = np.random.default_rng(0)
    truth = np.arange(200) % 2
    logits = np.column_stack([4 * truth + random.normal(size=200), random.normal(0, 0.01, 200)])
    weights = fit_combiner(logits, truth.astype(float), np.arange(200) // 40).weights
    assert weights[1] <= weights[0]
