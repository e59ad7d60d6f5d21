import numpy as np
import pytest

from ensembles.seeds import difference, holm
from ensembles.significance import auc_estimate

ROWS = 300


def seeds_of(random, truth, shared, count, skill=1.0):
    """Each seed is more or less skilled as a whole, and errs on single rows in its own way."""
    return [
        auc_estimate(
            truth, random.normal(skill, 0.1) * truth + shared + random.normal(0, 0.3, ROWS)
        )
        for _ in range(count)
    ]


def alarms(counts, paired=False, skill=1.0):
    random, truth, found = np.random.default_rng(0), np.arange(ROWS) % 2 == 0, []
    for _ in range(600):
        shared = random.normal(size=ROWS)
        first = seeds_of(random, truth, shared, counts[0], skill)
        found.append(difference(first, seeds_of(random, truth, shared, counts[1]), paired=paired).p)
    return np.mean(np.array(found) < 0.05)


@pytest.mark.parametrize(("counts", "paired"), [((5, 5), False), ((5, 5), True), ((5, 1), False)])
def test_identical_settings_differ_about_one_time_in_twenty(counts, paired):
    assert 0.025 < alarms(counts, paired) < 0.075


def test_one_seed_each_raises_far_more_alarms_and_a_real_gain_is_found():
    assert alarms((1, 1)) > 0.15
    assert alarms((5, 5), skill=1.35) > 0.9


def test_holm_scales_by_the_tests_that_are_left_and_keeps_their_order():
    assert holm([0.04, 0.01, 0.03, 0.9]) == pytest.approx([0.09, 0.04, 0.09, 0.9])
