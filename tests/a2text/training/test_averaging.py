from types import SimpleNamespace

import numpy as np
import pytest

from a2text.training.averaging import fewer_folds
from a2text.training.fold_jobs import UNSEEN_LOGITS
from a2text.training.stacking import Stack
from ensembles.combining import Combiner


def served_folds(*weights, rows=2000):
    """Of a linear member and two networks, all as noisy, with each label's ``weights``."""
    random, names = np.random.default_rng(0), ["linear", "first", "second"]
    signal = random.normal(0, 4, (rows, len(weights)))
    members = {name: SimpleNamespace(runs_each_fold=name != "linear") for name in names}
    states = {name: [{UNSEEN_LOGITS: random.normal(signal)} for _ in range(5)] for name in names}
    combiners = [Combiner("logistic", np.array(own), 0, 0.5) for own in weights]
    stack = Stack(names, combiners, {}, {f"logits_{name}": signal for name in names})
    fewer = fewer_folds(stack, members, states)
    return [fewer.get(name, [0, 1, 2, 3, 4]) for name in names]


@pytest.mark.parametrize(
    ("weights", "counts"),
    [
        ([[0.8, 0.1, 0.1]], [5, 1, 1]),
        ([[0.05, 0.7, 0.25]], [5, 5, 2]),
        ([[0.8, 0.1, 0.1], [0.1, 0.1, 0.8]], [5, 1, 5]),
    ],
)
def test_a_network_serves_as_many_folds_as_its_heaviest_label_needs(weights, counts):
    assert [len(set(folds)) for folds in served_folds(*weights)] == counts


def test_light_networks_serve_different_folds():
    _, first, second = served_folds([0.8, 0.1, 0.1])
    assert first != second


def test_with_too_few_rows_to_judge_by_every_fold_is_served():
    assert served_folds([0.8, 0.1, 0.1], rows=10) == [[0, 1, 2, 3, 4]] * 3
