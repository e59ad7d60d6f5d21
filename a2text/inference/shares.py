"""The share of positives among rows that have been scored but have no labels."""

from typing import Any

import numpy as np

from a2text.inference.predictor import are_blank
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
    strings, tally = run.predictor.read(texts), Tally(run)
    tally.add(run.predictor.probabilities(strings), strings["text"])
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
        probability = probability[~are_blank(texts)]
        draws = np.append(self._draws, self._random.random(len(probability)))
        kept = np.argsort(draws, kind="stable")[: _MOST_VALUES // len(self._run.labels) // 2]
        self._sample, self._draws = np.concatenate([self._sample, probability])[kept], draws[kept]

    def shares(self) -> Shares:
        """Each label's or class's share so far. Empty if there has been no text."""
        record, task, shares = self._run.record, self._run.record.task, {}
        questions = zip(
            task.questions(len(record.data.labels)),
            task.distributions(self._sample.astype(np.float64)),
            task.distributions(record.base_rates[None]),
            strict=True,
        )
        for columns, sample, rates in questions if len(self) else ():
            rows = each_label(record.metrics["stack"])[columns[0]]["rows"]
            found = vars(estimate_shares(sample, rates[0], rows))
            for place, column in enumerate(columns):
                name = record.data.labels[column].name
                shares[name] = {key: float(values[place]) for key, values in found.items()}
        return shares
