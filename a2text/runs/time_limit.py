"""Training under a time limit: cheap members first, and time set aside to save them."""

import time

import numpy as np

from a2text.fields import corpus_fields
from a2text.members.network import NetworkMember
from a2text.runs.out_of_fold import OutOfFold
from a2text.text.tagger import shared_tagger
from ensembles.jobs import Workers

# Saving is mostly tracing graphs, so it is counted in units of one fixed piece of tracing.
_UNITS_TO_SAVE, _UNITS_PER_NETWORK_FOLD = 5.5, 0.3
_UNITS_PER_MILLION_SCORES, _MOST_ROWS_COMBINED = 20.0, 150_000


def _unit_seconds() -> float:
    shared_tagger()
    started = time.monotonic()
    corpus_fields(["signals", "word_ngrams"], {"text": np.array([""], object)})
    return time.monotonic() - started


def train_until(work: OutOfFold, deadline: float, workers: Workers, progress: bool) -> list[str]:
    """The members that were finished. The first always is, so that there is a model."""
    workers.warm_up()
    folds, (rows, labels) = work.corpus.folds.max() + 1, work.corpus.targets.shape
    scores = min(rows, _MOST_ROWS_COMBINED) * labels
    names, unit = list(work.team.members), _unit_seconds()

    def saving_seconds(finished: list[str]) -> float:
        networks = sum(isinstance(work.team.members[name], NetworkMember) for name in finished)
        combining = _UNITS_PER_MILLION_SCORES * len(finished) * scores / 1e6
        return unit * (_UNITS_TO_SAVE + _UNITS_PER_NETWORK_FOLD * networks * folds + combining)

    finished = [name for name in names if not work.missing([name])]
    for name in [name for name in names if name not in finished]:
        stop = deadline - saving_seconds([*finished, name]) if finished else None
        if stop is not None and stop <= time.time():
            break
        work.train([name], workers, progress, stop)
        if work.missing([name]):
            break
        finished.append(name)
    return [name for name in names if name in finished]
