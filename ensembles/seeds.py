"""Intervals and tests that count the choice of seed as well as the choice of rows."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import stats

from ensembles.significance import Estimate, mean_estimate


@dataclass(frozen=True)
class Uncertain:
    """A ``value``, its standard ``error``, and that error's degrees of ``freedom``."""

    value: float
    error: float
    freedom: float

    @property
    def margin(self) -> float:
        """Half of the 95% interval."""
        return float(stats.t.ppf(0.975, self.freedom) * self.error)

    @property
    def p(self) -> float:
        """The two-sided p-value against a value of zero."""
        if not self.error:
            return float(not self.value)
        return float(2 * stats.t.sf(abs(self.value) / self.error, self.freedom))


def over_seeds(seeds: Sequence[Estimate], groups: np.ndarray | None = None) -> Uncertain:
    """The mean of one metric over ``seeds`` that were scored on the same rows and ``groups``."""
    return _combined(mean_estimate(seeds), [seeds], groups)


def difference(
    first: Sequence[Estimate],
    second: Sequence[Estimate],
    groups: np.ndarray | None = None,
    paired: bool = False,
) -> Uncertain:
    """The mean over the seeds of ``first``, less that of ``second``, on the same rows.

    They are ``paired`` if they have the same seeds in the same order. A side with one seed is
    taken to vary as much as the other.
    """
    if paired:
        return over_seeds([a - b for a, b in zip(first, second, strict=True)], groups)
    return _combined(mean_estimate(first) - mean_estimate(second), [first, second], groups)


def _combined(
    mean: Estimate, sides: Sequence[Sequence[Estimate]], groups: np.ndarray | None
) -> Uncertain:
    """Rows and seeds as crossed random effects, with Satterthwaite's degrees of freedom."""
    of_rows, parts = mean.error(groups) ** 2, []
    repeated = [side for side in sides if len(side) > 1]
    for side in repeated:
        centre, freedom = mean_estimate(side), len(side) - 1
        share = 1 / len(side) + len(sides) - len(repeated)
        parts.append((share * np.var([seed.value for seed in side], ddof=1), freedom))
        # What a seed does to single rows is in both variances, and must count once.
        of_rows -= share * sum((seed - centre).error(groups) ** 2 for seed in side) / freedom
    variance = max(of_rows, 0.0) + sum(part for part, _ in parts)
    unsteadiness = sum(part**2 / freedom for part, freedom in parts)
    pooled = variance**2 / unsteadiness if unsteadiness else np.inf
    return Uncertain(mean.value, float(np.sqrt(variance)), float(pooled))


def holm(p_values: Sequence[float]) -> list[float]:
    """The ``p_values``, corrected for their number by Holm's method."""
    order, corrected = np.argsort(p_values), np.empty(len(p_values))
    scaled = np.asarray(p_values)[order] * np.arange(len(order), 0, -1)
    corrected[order] = np.minimum(np.maximum.accumulate(scaled), 1)
    return corrected.tolist()
