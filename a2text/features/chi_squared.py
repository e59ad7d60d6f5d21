"""A2Text-Net's hypothesis test: which side signals depend on the label."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse, stats

from a2text.text.ragged import Ragged
from ensembles.tasks import LABELS, Task

FALSE_DISCOVERY_RATE = 0.05
MIN_EXPECTED_COUNT = 5
_COLUMNS = ["key", "label", "rows", "statistic", "p", "effect_size", "direction"]


def _test(table: np.ndarray) -> tuple[float, float, float] | None:
    """The statistic, p and Cramér's V of a ``table`` of counts, with a column for each class.

    The rarest classes are pooled until every expected count is large enough, if that can be done.
    """
    total, fewest = max(table.sum(), 1), table.sum(1).min()
    while table.shape[1] > 1 and fewest * table.sum(0).min() < MIN_EXPECTED_COUNT * total:
        table = table[:, np.argsort(table.sum(0), kind="stable")]
        table = np.column_stack([table[:, :2].sum(1), table[:, 2:]])
    if min(table.shape) < 2:
        return None
    test = stats.chi2_contingency(table, correction=False)
    return test.statistic, test.pvalue, np.sqrt(test.statistic / total / (min(table.shape) - 1))


def _with_q(results: list[tuple[Any, ...]]) -> pd.DataFrame:
    found = pd.DataFrame(results, columns=_COLUMNS)
    found["q"] = stats.false_discovery_control(found["p"]) if results else []
    return found


def signal_tests(signals: Ragged, targets: np.ndarray, task: Task = LABELS) -> pd.DataFrame:
    """One row per signal and label that can be tested, on its table of presence against class.

    ``effect_size`` is phi, ``direction`` is +1 for a signal that goes with the label, and ``q``
    is the Benjamini-Hochberg corrected p-value. Rows with an unknown label are left out. Where the
    ``task`` has several classes, they share one test, whose label is the one the signal leans to.
    """
    keys, column = np.unique(signals.values, return_inverse=True)
    present = sparse.csr_array(
        (np.ones(len(column), bool), (signals.row_ids(), column)), shape=(len(signals), len(keys))
    )
    results = []
    for index, outcomes in enumerate(task.outcomes(targets)):
        totals = outcomes.sum(0)
        for key, having in zip(keys, present.T @ outcomes.astype(np.int64), strict=True):
            if test := _test(np.stack([having, totals - having])):
                expected = totals * having.sum() / totals.sum()
                leaning = int(np.argmax((having - expected) / np.sqrt(expected + 1e-9)))
                label, direction = (leaning, 1) if task.exclusive else (index, -1 if leaning else 1)
                results.append((key, label, having.sum(), *test, direction))
    return _with_q(results)


def feature_tests(levels: Sequence[np.ndarray], targets: np.ndarray, task: Task) -> pd.DataFrame:
    """The same for each feature, on its table of ``levels`` against class. Its key is its place.

    A feature has no one direction, which is given as 0.
    """
    results = []
    for index, outcomes in enumerate(task.outcomes(targets)):
        totals = np.sort(outcomes.sum(0))
        enough = MIN_EXPECTED_COUNT * totals.sum() / max(totals[-2], 1)
        for key, level in enumerate(levels):
            table = np.column_stack([np.bincount(level, side) for side in outcomes.T])
            if test := _test(_pooled(table, enough)):
                results.append((key, index, totals.sum(), *test, 0))
    return _with_q(results)


def _pooled(table: np.ndarray, enough: float) -> np.ndarray:
    """``table``, with neighbouring rows joined until each has ``enough``."""
    rows, pending = [], np.zeros(table.shape[1])
    for row in table:
        pending = pending + row
        if pending.sum() >= enough:
            rows.append(pending)
            pending = np.zeros_like(pending)
    return np.array([*rows[:-1], sum(rows[-1:], pending)])


def choose_signals(
    signals: Ragged, targets: np.ndarray, level: float = FALSE_DISCOVERY_RATE, task: Task = LABELS
) -> np.ndarray:
    """The sorted keys of the signals whose q is at most ``level`` for any label."""
    found = signal_tests(signals, targets, task)
    return np.unique(found.loc[found["q"] <= level, "key"].to_numpy(np.int32))


def signal_table(
    tests: pd.DataFrame,
    labels: Sequence[str],
    names: Mapping[int, str],
    chosen_by_fold: Sequence[np.ndarray],
) -> pd.DataFrame:
    """The ``tests`` on a whole corpus, to read. Models use only their own fold's tests."""
    found = tests.copy()
    keys = found.pop("key")
    found.insert(0, "signal", keys.map(names))
    found["label"] = found["label"].map(dict(enumerate(labels)))
    found["folds_chosen"] = sum(keys.isin(chosen).astype(int) for chosen in chosen_by_fold)
    return found.sort_values(["statistic", "signal"], ascending=False)
