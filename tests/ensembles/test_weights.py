import numpy as np
import pytest
from scipy.special import expit

from ensembles.calibration import choose_threshold
from ensembles.metrics import METRICS, binary_scores
from ensembles.significance import estimates
from ensembles.tasks import LABELS

RANDOM = np.random.default_rng(0)
TRUTH = (RANDOM.random(3000) < 0.4).astype(float)
LOGITS = (TRUTH + RANDOM.normal(-0.5, 1, 3000)).round(1)
COUNTS = RANDOM.integers(1, 3, 3000) * (1 + 2 * TRUTH.astype(int))


def test_a_weight_scores_as_that_many_copies():
    columns = (TRUTH, expit(LOGITS), LOGITS > 0)
    weighted = binary_scores(*columns, COUNTS / 7)
    copied = binary_scores(*(column.repeat(COUNTS) for column in columns))
    assert [weighted[m] for m in METRICS] == pytest.approx([copied[m] for m in METRICS])
    assert estimates(*columns, COUNTS)["roc_auc"].value == pytest.approx(copied["roc_auc"])
    assert weighted["precision"] > binary_scores(*columns)["precision"] + 0.1


def test_it_moves_the_combiner_and_the_threshold_as_copies_would():
    rows = (LOGITS[:, None, None], TRUTH[:, None], np.arange(3000) % 5)
    (weighted,) = LABELS.fit_combiners(*rows, COUNTS)
    (copied,) = LABELS.fit_combiners(*(part.repeat(COUNTS, 0) for part in rows))
    assert weighted.bias == pytest.approx(copied.bias, abs=0.01)
    assert weighted.bias > LABELS.fit_combiners(*rows)[0].bias + 1
    assert choose_threshold(expit(LOGITS), TRUTH, COUNTS) == pytest.approx(
        choose_threshold(expit(LOGITS).repeat(COUNTS), TRUTH.repeat(COUNTS)), abs=0.03
    )
