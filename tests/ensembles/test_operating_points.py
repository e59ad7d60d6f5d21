import numpy as np
import pytest
from scipy.special import expit, softmax

from ensembles.operating_points import Curve
from ensembles.prevalence import estimate_shares
from ensembles.tasks import LABELS


def scored(rows, share, seed, gap=2.5):
    """Labels, and probabilities that are calibrated for a base rate of one half."""
    random = np.random.default_rng(seed)
    truth = random.random(rows) < share
    return truth, expit(gap * random.normal(gap * (truth - 0.5)))


def test_a_threshold_for_a_rarer_base_rate_holds_on_such_rows():
    truth, probability = scored(40_000, 0.5, 0)
    weights = LABELS.weights_at(truth[:, None] * 1.0, np.array([0.05]), None)[:, 0]
    curve, (rare, scores) = Curve.of(truth, probability, weights), scored(200_000, 0.05, 1)
    assert rare[scores >= curve.for_precision(0.8)].mean() == pytest.approx(0.8, abs=0.03)
    assert (scores[rare] >= curve.for_recall(0.9)).mean() == pytest.approx(0.9, abs=0.01)
    assert curve.best("accuracy") == pytest.approx(0.95, abs=0.015)
    assert curve.best("f1") < curve.best("accuracy")


def test_a_few_lucky_rows_do_not_reach_a_precision():
    truth = np.arange(100) % 2 == 0
    truth[:5] = True
    curve = Curve.of(truth, np.linspace(0.99, 0.01, 100), np.ones(100))
    assert (curve.for_precision(0.9), curve.for_precision(0.5)) == (
        None,
        pytest.approx(0.015, abs=0.002),
    )


@pytest.mark.parametrize("share", [0.0, 0.05, 0.2, 0.5])
def test_the_share_is_inside_a_narrow_interval(share):
    inside, widths = [], []
    for seed in range(40):
        truth, probability = scored(1000, share, seed)
        found = estimate_shares(
            np.column_stack([probability, 1 - probability]), np.full(2, 0.5), 20_000
        )
        inside.append(found.low[0] <= truth.mean() <= found.high[0])
        widths.append(found.high[0] - found.low[0])
    assert np.mean(inside) >= 0.9
    assert max(widths) < 0.11


def test_a_model_that_knows_nothing_rules_nothing_out():
    found = estimate_shares(np.full((500, 2), 0.5), np.full(2, 0.5), 1000)
    assert (found.low[0], found.high[0]) == (0, 1)


def test_several_classes_get_shares_that_add_up():
    random, shares = np.random.default_rng(0), [0.7, 0.25, 0.05]
    evidence = 2 * (2 * np.eye(3)[random.choice(3, 5000, p=shares)] + random.normal(size=(5000, 3)))
    assert estimate_shares(softmax(evidence, 1), np.full(3, 1 / 3), 5000).share == pytest.approx(
        shares, abs=0.02
    )
