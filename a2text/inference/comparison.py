"""Comparing runs on the same rows."""

import itertools
import os
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from a2text.corpora.columns import Columns
from a2text.corpora.corpus import Corpus
from a2text.corpora.loading import Source
from a2text.errors import InputError, require_choice
from a2text.inference.evaluation import load_for
from a2text.inference.run import Run, RunLike, as_run
from a2text.report.comparison import Comparison
from ensembles.folds import merge_groups
from ensembles.metrics import RANKED
from ensembles.seeds import difference, holm, over_seeds
from ensembles.significance import Estimate

# Each metric's estimate for each seed of one run.
Seeds = list[dict[str, Estimate]]


@dataclass(frozen=True)
class _Measured:
    by_run: dict[str, Seeds]
    groups: np.ndarray
    rows: int
    # What the rows are, and how many more were left out because some run was trained on them.
    kind: str
    seen_rows: int = 0


def compare(
    runs: Sequence[RunLike] | Mapping[str, RunLike],
    data: Source | Corpus | None = None,
    columns: Columns | None = None,
    metric: str | None = None,
) -> Comparison:
    """Compare runs with intervals and paired tests, counting their seeds where they have several.

    Args:
        runs: Runs, fitted estimators or folders: a list, or a dict by the names to show.
        data: Labelled rows to score them on. The default is their out-of-fold rows.
        columns: How to read ``data``. The default is as each run read its own.
        metric: The one that is tested. The default is "roc_auc", or "f1" for several classes.

    Returns:
        What ``a2text compare --json`` prints. It prints as a table, and has ``latex()``.

    >>> print(compare(["runs/default", "runs/tuned"]).latex())
    """
    named = {name: [run, *run.other_seeds()] for name, run in _named(runs).items()}
    first = next(iter(named.values()))[0]
    metric = metric or first.task.main_metric
    require_choice("metric", metric, RANKED)
    found = _out_of_fold(named) if data is None else _on_data(named, data, columns)
    if not all(map(all, found.by_run.values())):
        raise InputError("The rows that no run was trained on do not have both classes.")
    seeds = {
        name: [run.description["settings"]["seed"] for run in own] for name, own in named.items()
    }

    def scores(name: str, metric: str) -> dict[str, object]:
        each = [seed[metric] for seed in found.by_run[name]]
        mean, values = over_seeds(each, found.groups), [one.value for one in each]
        deviation = float(np.std(values, ddof=1)) if len(each) > 1 else None
        return {"value": mean.value, "margin": mean.margin, "deviation": deviation}

    pairs = list(itertools.combinations(named, 2))
    gains = [
        difference(
            [seed[metric] for seed in found.by_run[later]],
            [seed[metric] for seed in found.by_run[earlier]],
            groups=found.groups,
            paired=seeds[earlier] == seeds[later],
        )
        for earlier, later in pairs
    ]
    tests = zip(pairs, gains, holm([gain.p for gain in gains]), strict=True)
    return Comparison(
        on=found.kind,
        rows=found.rows,
        seen_rows=found.seen_rows,
        metric=metric,
        runs=[{"name": n, "seeds": seeds[n]} | {m: scores(n, m) for m in RANKED} for n in named],
        tests=[
            {"run": later, "against": earlier, "difference": gain.value, "margin": gain.margin}
            | {"p": corrected, "uncorrected_p": gain.p}
            for (earlier, later), gain, corrected in tests
        ],
    )


def _named(runs: Sequence[RunLike] | Mapping[str, RunLike]) -> dict[str, Run]:
    if isinstance(runs, str) or not isinstance(runs, Sequence | Mapping) or len(runs) < 2:
        raise InputError("Comparing needs two runs or more.")
    if isinstance(runs, Mapping):
        return {str(name): as_run(run) for name, run in runs.items()}
    names = [os.fspath(one) if isinstance(one, str | os.PathLike) else "run" for one in runs]
    uses = Counter(names)
    return {
        name if uses[name] == 1 else f"{name} {place}": as_run(run)
        for place, (name, run) in enumerate(zip(names, runs, strict=True), 1)
    }


def _out_of_fold(named: Mapping[str, list[Run]]) -> _Measured:
    (first_name, (first, *_)), *_ = named.items()
    advice = "Give labelled rows to compare them on with --data."
    for name, (run, *_) in named.items():
        if run.description["data"]["sha256"] is None:
            raise InputError(f"{name} has no out-of-fold rows of its own. {advice}")
    arrays = {name: [run.out_of_fold() for run in seeds] for name, seeds in named.items()}
    shared = arrays[first_name][0]
    for name, (run, *_) in named.items():
        # The profiles stand for the texts, since the data's digest also covers the context.
        profiles = [one.description["data"].get("profiles") for one in (run, first)]
        same_texts = None in profiles or profiles[0] == profiles[1]
        same_labels = np.array_equal(arrays[name][0]["targets"], shared["targets"], equal_nan=True)
        if not (same_texts and same_labels):
            raise InputError(f"{first_name} and {name} were not scored on the same rows. {advice}")
    by_run = {
        name: [
            first.task.estimates(
                shared["targets"], x["probability"], x["decision"], shared.get("weight")
            )
            for x in seeds
        ]
        for name, seeds in arrays.items()
    }
    groups = merge_groups([seeds[0]["group"] for seeds in arrays.values()])
    kind = "dev" if "dev" in first.metrics else "out-of-fold"
    return _Measured(by_run, groups, int(np.isfinite(shared["targets"]).any(1).sum()), kind)


def _on_data(
    named: Mapping[str, list[Run]], data: Source | Corpus, columns: Columns | None
) -> _Measured:
    # Each run finds its own context in the file, which is read once for all that agree.
    corpora: dict[str, Corpus] = {}
    read = {}
    for name, (run, *_) in named.items():
        key = repr((run.columns, run.labels))
        read[name] = corpora[key] = corpora.get(key) or load_for(run, data, columns)
        run.note_missing_context(read[name].inputs)
    (first_name, first), *_ = read.items()
    seen = np.zeros(len(first), bool)
    for name, corpus in read.items():
        if not np.array_equal(corpus.targets, first.targets, equal_nan=True):
            raise InputError(f"{first_name} and {name} do not have the same labels and classes.")
        if (trained_on := named[name][0].fingerprints()) is None:
            raise InputError(
                f"{name} no longer knows its training rows, so they cannot be left out."
            )
        seen |= trained_on.seen(first.word_sets)
    targets = np.where(seen[:, None], np.nan, first.scored_targets)

    def measure(run: Run, corpus: Corpus) -> dict[str, Estimate]:
        probability = run.served(corpus.inputs)
        return run.task.estimates(targets, probability, run.decide(probability), first.weights)

    by_run = {name: [measure(run, read[name]) for run in seeds] for name, seeds in named.items()}
    rows = int(np.isfinite(targets).any(1).sum())
    return _Measured(by_run, first.groups, rows, "unseen", int(seen.sum()))
