import numpy as np
import pytest
from sklearn import metrics

from ensembles.significance import auc_estimate, estimates, paired_p


def sample(seed, rows=400):
    random = np.random.default_rng(seed)
    truth = random.random(rows) < 0.3
    return truth, (truth + random.normal(size=rows)).round(1)


def test_values_match_scikit_learn():
    truth, scores = sample(0)
    found = estimates(truth, scores, scores > 0.5)
    assert found["roc_auc"].value == pytest.approx(metrics.roc_auc_score(truth, scores))
    assert found["f1"].value == pytest.approx(metrics.f1_score(truth, scores > 0.5))
    weighted = metrics.f1_score(truth, scores > 0.5, average="weighted")
    assert found["weighted_f1"].value == pytest.approx(weighted)


@pytest.mark.parametrize("metric", ["roc_auc", "accuracy", "f1", "weighted_precision"])
def test_the_error_is_the_spread_over_fresh_samples(metric):
    found = [estimates(t, s, s > 0.5)[metric] for t, s in map(sample, range(300))]
    errors = np.mean([one.error() for one in found])
    assert errors == pytest.approx(np.std([one.value for one in found]), rel=0.12)


def test_copies_add_no_evidence():
    truth, scores = sample(0)
    fourfold = auc_estimate(truth.repeat(4), scores.repeat(4))
    assert fourfold.error(np.arange(400).repeat(4)) == pytest.approx(
        auc_estimate(truth, scores).error()
    )


def test_the_paired_test_finds_a_small_steady_gain():
    truth, scores = sample(0)
    first, second = auc_estimate(truth, scores), auc_estimate(truth, scores + 0.1 * truth)
    assert second.value < first.interval()[1]
    assert paired_p(first, second) < 0.001
    assert paired_p(first, first) == 1


def test_labels_may_be_zeros_and_ones():
    random = np.random.default_rng(0)
    truth = random.integers(0, 2, 300)
    scores = truth + random.normal(size=300)
    assert auc_estimate(truth.tolist(), scores).value == pytest.approx(
        metrics.roc_auc_score(truth, scores)
    )
    found = estimates(truth, scores, (scores > 0.5).astype(int))
    assert (
        found["weighted_f1"].value
        == estimates(truth == 1, scores, scores > 0.5)["weighted_f1"].value
    )
    with pytest.raises(ValueError, match="0 and 1"):
        auc_estimate(truth + 1, scores)
