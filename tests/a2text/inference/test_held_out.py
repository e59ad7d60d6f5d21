import numpy as np
import pytest
from scipy.special import expit
from scipy.stats import norm

from a2text.corpora.labels import Label
from a2text.exceptions import InputError
from a2text.inference.held_out import HeldOut
from a2text.store.record import OperatingPoint

HALF, RARE = np.array([0.5]), np.array([0.05])
GOAL = OperatingPoint("precision", [0.8])


def held_out(rows, seed, skill=2.5, labels=1):
    truth = np.tile((np.arange(rows) % 2)[:, None], labels)
    scores = skill * (truth - 0.5) + np.random.default_rng(seed).normal(size=truth.shape)
    names = [Label(f"label{i}", f"label{i}", 1, 0) for i in range(labels)]
    return HeldOut("out-of-fold", names, truth * 1.0, expit(scores), np.arange(rows), None)


def test_the_interval_of_a_precision_holds_that_on_new_rows():
    held = []
    for seed in range(100):
        rows = held_out(200, seed)
        change = rows.calibration(HALF, RARE)
        try:
            (threshold,) = rows.choose_thresholds(GOAL, change)
        except InputError:
            continue
        cut = np.log(threshold / (1 - threshold)) - change.offsets[0]
        hits, alarms = 0.05 * norm.sf(cut - 1.25), 0.95 * norm.sf(cut + 1.25)
        low, high = rows.cross_fitted(GOAL, HALF, RARE)[1]["intervals"]["precision"]
        held.append(low <= hits / (hits + alarms) <= high)
    assert len(held) > 80
    assert np.mean(held) >= 0.93


def test_a_threshold_that_fits_noise_gains_nothing():
    point = OperatingPoint("optimise", "accuracy")
    found = [held_out(40, seed, skill=0).cross_fitted(point, HALF, HALF)[1] for seed in range(60)]
    assert np.mean([one["accuracy"] for one in found]) == pytest.approx(0.5, abs=0.03)


@pytest.mark.parametrize(("rows", "warnings"), [(200, 2), (20_000, 0)])
def test_rows_that_are_too_few_for_the_goal_are_named(rows, warnings, caplog):
    rows, point = held_out(rows, 0, labels=2), OperatingPoint("precision", [0.8, 0.8])
    rows.note_doubtful_goal(point, rows.cross_fitted(point, HALF.repeat(2), RARE.repeat(2))[1])
    assert caplog.text.count("too few to promise a precision of 0.8") == warnings
