"""A model's scores on some rows of a corpus, and their spread over seeds."""

from collections.abc import Mapping, Sequence

import numpy as np

from a2text.corpora.corpus import Corpus
from a2text.store.layout import Json
from ensembles import significance
from ensembles.metrics import METRICS, Scores, pairwise_scores


def corpus_scores(
    corpus: Corpus,
    targets: np.ndarray,
    probability: np.ndarray,
    decision: np.ndarray,
    intervals: bool = False,
) -> Scores:
    """The metrics of each row's ``probability`` and ``decision``, with 95% ``intervals`` if asked.

    ``targets`` are those of ``corpus``, with NaN for the rows that do not count.
    """
    task, weights = corpus.task, corpus.weights
    found = task.scores(targets, probability, decision, corpus.label_names, weights)
    if intervals:
        estimates = task.estimates(targets, probability, decision, weights)
        found["intervals"] = significance.intervals(estimates, corpus.groups)
        for column, own in enumerate(found.get("labels", {}).values()):
            alone = (targets[:, [column]], probability[:, [column]], decision[:, [column]])
            estimates = task.estimates(*alone, weights)
            own["intervals"] = significance.intervals(estimates, corpus.groups)
    return found | pairwise_scores(corpus.pairs, targets, probability)


def seed_summary(by_seed: Mapping[int, Json]) -> Json:
    """The mean and deviation of the metrics ``by_seed``, for the members that all seeds have."""
    runs = list(by_seed.values())
    shared = [name for name in runs[0]["members"] if all(name in run["members"] for run in runs)]
    return {
        "values": list(by_seed),
        **{
            part: _spread([run[part] for run in runs])
            for part in ("stack", "test")
            if part in runs[0]
        },
        "members": {name: _spread([run["members"][name] for run in runs]) for name in shared},
    }


def _spread(seeds: Sequence[Scores]) -> Json:
    each = {name: [seed[name] for seed in seeds] for name in METRICS}
    return {
        name: {
            "mean": float(np.mean(values)),
            "deviation": float(np.std(values, ddof=1)),
            "each": values,
        }
        for name, values in each.items()
        if None not in values
    }
