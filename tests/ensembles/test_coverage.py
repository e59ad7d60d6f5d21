"""Intervals and tests, against known truths at small sizes."""

import numpy as np
import pytest
from scipy.special import softmax
from scipy.stats import binomtest

from ensembles.classes import CLASSES
from ensembles.metrics import RANKED
from ensembles.seeds import difference, over_seeds
from ensembles.significance import estimates, paired_p, share_estimate
from ensembles.tasks import LABELS


def draw(random, rows, kind, rate, skill):
    """The estimates of two related models, the second a little worse, and the rows' groups."""
    truth = random.random((rows, 3 if kind == "labels" else 1)) < rate
    if kind == "classes":
        truth = np.eye(3, dtype=bool)[random.choice(3, rows, p=[rate / 2, rate / 2, 1 - rate])]
    if not (truth.any(0) & ~truth.all(0)).all():
        return draw(random, rows, kind, rate, skill)
    first = skill * (truth - 0.5) + random.normal(size=truth.shape)
    second = first + random.normal(0, 0.5, truth.shape)
    groups = np.arange(rows).repeat(random.integers(1, 6, rows) if kind == "copies" else 1)
    weights = np.where(truth[:, 0], 1, 10) if kind == "rare" else None
    weights = random.lognormal(size=rows) if kind == "weights" else weights
    task = CLASSES if kind == "classes" else LABELS
    each = (softmax(z, 1) if task.exclusive else task.link(z) for z in (first, second))
    found = [
        task.estimates(truth[groups] * 1.0, p[groups], task.decide(p[groups], 0.5), weights)
        for p in each
    ]
    return *found, groups


def coverage(rows, kind, rate, skill, repeats):
    """For each metric: how often its interval holds the truth, and that of a difference."""
    random, held = np.random.default_rng(0), []
    true, worse, _ = draw(random, 100_000, kind, rate, skill)
    truths = np.array([[true[m].value, true[m].value - worse[m].value] for m in RANKED])
    for _ in range(repeats):
        a, b, groups = draw(random, rows, kind, rate, skill)
        ends = np.array([[x.interval(groups) for x in (a[m], a[m] - b[m])] for m in RANKED])
        held.append((ends[..., 0] <= truths) & (truths <= ends[..., 1]))
    return np.mean(held, 0)


@pytest.mark.parametrize("kind", ["plain", "weights", "rare", "copies", "labels", "classes"])
@pytest.mark.parametrize(("rows", "rate", "skill"), [(20, 0.5, 3), (20, 0.1, 2), (50, 0.2, 1)])
def test_intervals_hold_the_truth_from_twenty_rows(rows, kind, rate, skill):
    assert coverage(rows, kind, rate, skill, 200).min() >= 0.93


@pytest.mark.parametrize(("right", "rows"), [(20, 20), (0, 20), (27, 30), (900, 1000)])
def test_a_share_has_the_exact_interval(right, rows):
    share, exact = share_estimate(np.arange(rows) < right), binomtest(right, rows).proportion_ci()
    assert share.interval() == pytest.approx(exact)
    assert over_seeds([share]).interval == pytest.approx(exact)


def test_on_many_rows_intervals_are_no_wider_than_they_need_be():
    found, *_ = draw(np.random.default_rng(0), 5000, "plain", 0.3, 1.5)
    for name in RANKED:
        assert np.ptp(found[name].interval()) == pytest.approx(3.92 * found[name].error(), rel=0.06)


@pytest.mark.parametrize(("wins", "losses"), [(4, 0), (1, 0), (6, 0), (7, 2), (3, 3), (30, 15)])
def test_few_discordant_rows_get_the_exact_test(wins, losses):
    row = np.arange(200)
    truth, shared = row % 2 == 0, row >= 180
    wrong = (row < losses, (row >= losses) & (row < wins + losses))
    a, b = (estimates(truth, row, truth ^ (own | shared)) for own in wrong)
    exact = binomtest(wins, wins + losses).pvalue
    assert paired_p(a["accuracy"], b["accuracy"]) == pytest.approx(exact)
    for seeds in (1, 3):
        found = difference([a["accuracy"]] * seeds, [b["accuracy"]] * seeds, paired=True)
        assert found.p == pytest.approx(exact)
    assert paired_p(a["f1"], b["f1"]) == pytest.approx(exact, rel=0.5)
