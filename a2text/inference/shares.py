"""The share of positives among rows that have been scored but have no labels."""

import logging
from typing import Any

import numpy as np

from a2text.corpora.familiarity import MIN_ROWS, unfamiliarity
from a2text.inference.predictor import are_blank
from a2text.inference.run import Run, RunLike, as_run
from a2text.store import layout
from a2text.store.model_card import chance_warnings
from a2text.store.record import Kind
from ensembles.metrics import each_label
from ensembles.prevalence import estimate_shares, is_mixture

log = logging.getLogger(__name__)

# More values would narrow the interval no further, since the model's own error then rules it.
_MOST_VALUES = 400_000
_ADVICE = ". To get one, give some labelled rows of this kind to calibrate"

Shares = dict[str, dict[str, float]]


def estimate_share(run: RunLike, texts: Any) -> Shares:
    """Estimate the share of positives, whatever the base rate was in training.

    Args:
        run: A finished run, a fitted estimator or a run's folder.
        texts: Anything that ``Run.probabilities`` takes.

    Returns:
        For each label or class, its ``share``, and the ``low`` and ``high`` end of a 95% interval.
        Where the estimate cannot be trusted, a warning says why, and the interval is from 0 to 1.

    >>> estimate_share(run, comments)["sarcastic"]["share"]
    """
    run = as_run(run)
    strings, tally = run.predictor.read(texts), Tally(run)
    tally.add(run.predictor.probabilities(strings), strings["text"])
    shares, doubt = tally.shares()
    if doubt:
        log.warning("The share cannot be trusted: %s.", doubt)
        return {name: one | {"low": 0.0, "high": 1.0} for name, one in shares.items()}
    return shares


class Tally:
    """A random sample, of bounded size, of the probabilities that ``run`` has given."""

    def __init__(self, run: Run) -> None:
        self._run, self._random = run, np.random.default_rng(0)
        self._sample, self._draws = np.zeros((0, len(run.labels)), np.float32), np.zeros(0)
        self._first_texts: Any = ()

    def __len__(self) -> int:
        return len(self._sample)

    def add(self, probability: np.ndarray, texts: Any) -> None:
        """Count the ``probability`` of each of the ``texts`` that is not blank."""
        self._first_texts = self._first_texts if len(self._first_texts) else texts
        probability = probability[~are_blank(texts)]
        draws = np.append(self._draws, self._random.random(len(probability)))
        kept = np.argsort(draws, kind="stable")[: _MOST_VALUES // len(self._run.labels) // 2]
        self._sample, self._draws = np.concatenate([self._sample, probability])[kept], draws[kept]

    def shares(self) -> tuple[Shares, str | None]:
        """Each label's or class's share so far, and any reason not to trust them."""
        record, task, shares = self._run.record, self._run.record.task, {}
        held_out = self._run.folder.arrays(layout.OUT_OF_FOLD) or {}
        # Rows that the user calibrated it on are the better guide to their texts, and are gone.
        is_refitted = bool(record.operating_point and record.operating_point.on == "given")
        doubt = self._doubt(is_refitted)
        weights = held_out.get("weight", np.ones(1))
        evenness = weights.mean() ** 2 / (weights**2).mean()
        samples = task.distributions(self._sample.astype(np.float64))
        for place, columns in enumerate(task.questions(len(record.data.labels)) * bool(len(self))):
            rates = task.distributions(record.base_rates[None])[place][0]
            rows = each_label(record.metrics["stack"])[columns[0]]["rows"] * evenness
            found = estimate_shares(samples[place], rates, rows)
            if held_out and not (is_refitted or doubt):
                classes = task.outcomes(held_out["targets"])[place]
                known = task.distributions(np.nan_to_num(held_out["probability"], nan=0.5))[place]
                if not is_mixture(samples[place], found.share, known, classes, rates):
                    doubt = f"the scores are unlike any mixture of those in training{_ADVICE}"
            for index, column in enumerate(columns):
                own = {key: float(values[index]) for key, values in vars(found).items()}
                shares[record.data.labels[column].name] = own
        return shares, doubt

    def _doubt(self, is_refitted: bool) -> str | None:
        record = self._run.record
        if len(self) < MIN_ROWS:
            return f"there are fewer than {MIN_ROWS} texts"
        if chance_warnings(record):
            return "the run cannot tell its classes apart"
        if is_refitted:
            return None
        if record.kind is Kind.READY or record.splits.scored_on == "teacher-labelled":
            return f"a ready model is not calibrated for any one kind of text{_ADVICE}"
        if unfamiliarity(self._first_texts, record.data.profiles):
            return f"the texts are unlike those in training{_ADVICE}"
        return None
