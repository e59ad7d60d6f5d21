"""The share of positives among rows that have been scored but have no labels."""

from typing import Any

import numpy as np

from a2text.inference.run import Run, RunLike, as_run
from ensembles.metrics import each_label
from ensembles.prevalence import estimate_shares

# More values would narrow the interval no further, since the model's own error then rules it.
_MOST_VALUES = 400_000

Shares = dict[str, dict[str, float]]


def estimate_share(run: RunLike, texts: Any) -> Shares:
    """Estimate the share of positives, whatever the base rate was in training.

    Args:
        run: A finished run, a fitted estimator or a run's folder.
        texts: Anything that ``Run.probabilities`` takes.

    Returns:
        For each label or class, its ``share``, and the ``low`` and ``high`` end of a 95% interval.

    >>> estimate_share(run, comments)["sarcastic"]["share"]
    """
    run = as_run(run)
    strings, tally = run.strings(texts), Tally(run)
    tally.add(run.served(strings), strings["text"])
    return tally.shares()


class Tally:
    """A random sample, of bounded size, of the probabilities that ``run`` has given."""

    def __init__(self, run: Run) -> None:
        self._run, self._random = run, np.random.default_rng(0)
        self._sample, self._draws = np.zeros((0, len(run.labels)), np.float32), np.zeros(0)

    def __len__(self) -> int:
        return len(self._sample)

    def add(self, probability: np.ndarray, texts: Any) -> None:
        """Count the ``probability`` of each of the ``texts`` that is not blank."""
        probability = probability[np.array([bool(text.strip()) for text in texts], bool)]
        draws = np.append(self._draws, self._random.random(len(probability)))
        kept = np.argsort(draws, kind="stable")[: _MOST_VALUES // len(self._run.labels) // 2]
        self._sample, self._draws = np.concatenate([self._sample, probability])[kept], draws[kept]

    def shares(self) -> Shares:
        """Each label's or class's share so far. Empty if there has been no text."""
        run, sample, rates = self._run, self._sample.astype(np.float64), self._run.base_rates
        if not len(sample):
            return {}
        rows = [scores["rows"] for scores in each_label(run.metrics["stack"])]
        if run.task.exclusive:
            whole = estimate_shares(sample, rates, rows[0])
            found = [(whole, place) for place in range(len(rates))]
        else:
            found = [
                (estimate_shares(np.column_stack([p, 1 - p]), np.array([rate, 1 - rate]), count), 0)
                for p, rate, count in zip(sample.T, rates, rows, strict=True)
            ]
        return {
            label.name: {key: float(values[place]) for key, values in vars(shares).items()}
            for label, (shares, place) in zip(run.labels, found, strict=True)
        }
