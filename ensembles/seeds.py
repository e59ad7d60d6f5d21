"""Intervals and tests that count the choice of seed as well as the choice of rows."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy import stats

from ensembles.significance import Estimate, mean_estimate, paired_p


@dataclass(frozen=True)
class Uncertain:
    """A ``value``, its 95% ``interval``, and the two-sided ``p`` against a value of zero."""

    value: float
    interval: tuple[float, float]
    p: float

    @property
    def margin(self) -> float:
        """The longer side of the interval."""
        return max(abs(end - self.value) for end in self.interval)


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
    means = mean_estimate(first), mean_estimate(second)
    sides = [[a - b for a, b in zip(first, second, strict=True)]] if paired else [first, second]
    found = _combined(means[0] - means[1], sides, groups)
    # Seeds cannot make up for too few rows on which the models differ.
    return replace(found, p=max(found.p, paired_p(*means, groups)))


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
    error = np.sqrt(variance)
    widened = error * stats.t.ppf(0.975, pooled) / stats.norm.ppf(0.975)
    p = 2 * stats.t.sf(abs(mean.value) / error, pooled) if error else not mean.value
    return Uncertain(mean.value, mean.interval(groups, widened), float(p))


def holm(p_values: Sequence[float]) -> list[float]:
    """The ``p_values``, corrected for their number by Holm's method."""
    order, corrected = np.argsort(p_values), np.empty(len(p_values))
    scaled = np.asarray(p_values)[order] * np.arange(len(order), 0, -1)
    corrected[order] = np.minimum(np.maximum.accumulate(scaled), 1)
    return corrected.tolist()
