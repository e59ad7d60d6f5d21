"""Members on trial: their first folds decide whether the rest are worth training."""

from collections.abc import Sequence

import numpy as np

from a2text.members.protocol import Rival
from a2text.store.layout import Record
from a2text.training.out_of_fold import OutOfFold
from ensembles.combining import needless_members
from ensembles.jobs import Workers
from ensembles.metrics import scores

# With this many rows, one fold is evidence enough.
_LARGE_FOLD = 2000


def trial_folds(work: OutOfFold) -> int:
    """How many folds of ``work`` a member is judged on."""
    return 1 if (work.folds == 0).sum() >= _LARGE_FOLD else 2


def judge(work: OutOfFold, kept: Sequence[str], on_trial: Sequence[str]) -> dict[str, Record]:
    """Those ``on_trial`` that add nothing to the ``kept`` members, with their scores so far."""
    first = trial_folds(work)
    names = [n for n in (*kept, *on_trial) if not isinstance(work.members.members[n], Rival)]
    rows = work.folds < first
    logits = np.stack([work.logits(name, work.states(name, first))[rows] for name in names], 2)
    targets = work.corpus.scored_targets[rows]
    stopped = {}
    for index in needless_members(logits, targets, [names.index(name) for name in on_trial]):
        own = logits[:, :, index]
        found = scores(
            targets, own.argsort(0).argsort(0) / len(own), own > 0, work.corpus.label_names
        )
        stopped[names[index]] = {"folds": first, "roc_auc": found["roc_auc"]}
    return {name: stopped[name] for name in on_trial if name in stopped}


def train_with_trials(
    work: OutOfFold, on_trial: Sequence[str], workers: Workers, progress: bool
) -> dict[str, Record]:
    """Train every member of ``work``, except for those ``on_trial`` that fail. Returns those."""
    kept = [name for name in work.members.members if name not in on_trial]
    work.train(work.missing(kept) + work.missing(on_trial, trial_folds(work)), workers, progress)
    stopped = judge(work, kept, on_trial) if on_trial else {}
    work.train(work.missing([name for name in on_trial if name not in stopped]), workers, progress)
    return stopped
