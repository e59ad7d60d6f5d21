"""A2Text-Net's hypothesis test: which side signals depend on the label."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from scipy import sparse, stats

from a2text.text.ragged import Ragged

FALSE_DISCOVERY_RATE = 0.05
MIN_EXPECTED_COUNT = 5
_COLUMNS = ["key", "label", "rows", "statistic", "p", "effect_size", "direction"]


def signal_tests(signals: Ragged, targets: np.ndarray) -> pd.DataFrame:
    """One row per signal and label that can be tested, on its 2x2 table of texts.

    ``effect_size`` is phi, ``direction`` is +1 for a signal that goes with the label, and ``q``
    is the Benjamini-Hochberg corrected p-value. Rows with an unknown label are left out.
    """
    keys, column = np.unique(signals.values, return_inverse=True)
    present = sparse.csr_array(
        (np.ones(len(column), bool), (signals.row_ids(), column)), shape=(len(signals), len(keys))
    )
    results = []
    for label, target in enumerate(targets.T):
        classes = np.stack([target == 1, target == 0], 1).astype(np.int64)
        totals = classes.sum(0)
        for key, having in zip(keys, present.T @ classes, strict=True):
            table = np.stack([having, totals - having])
            if table.sum(1).min() * totals.min() < MIN_EXPECTED_COUNT * max(totals.sum(), 1):
                continue
            test = stats.chi2_contingency(table, correction=False)
            phi = np.sqrt(test.statistic / totals.sum())
            direction = 1 if having[0] > test.expected_freq[0, 0] else -1
            results.append((key, label, having.sum(), test.statistic, test.pvalue, phi, direction))
    found = pd.DataFrame(results, columns=_COLUMNS)
    found["q"] = stats.false_discovery_control(found["p"]) if results else []
    return found


def choose_signals(
    signals: Ragged, targets: np.ndarray, level: float = FALSE_DISCOVERY_RATE
) -> np.ndarray:
    """The sorted keys of the signals whose q is at most ``level`` for any label."""
    found = signal_tests(signals, targets)
    return np.unique(found.loc[found["q"] <= level, "key"].to_numpy(np.int32))


def signal_table(
    signals: Ragged,
    targets: np.ndarray,
    labels: Sequence[str],
    names: Mapping[int, str],
    chosen_by_fold: Sequence[np.ndarray],
) -> pd.DataFrame:
    """The tests on a whole corpus, to read. Models use only their own fold's tests."""
    found = signal_tests(signals, targets)
    keys = found.pop("key")
    found.insert(0, "signal", keys.map(names))
    found["label"] = found["label"].map(dict(enumerate(labels)))
    found["folds_chosen"] = sum(keys.isin(chosen).astype(int) for chosen in chosen_by_fold)
    return found.sort_values(["statistic", "signal"], ascending=False)
