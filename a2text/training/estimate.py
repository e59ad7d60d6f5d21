"""How long the encoders will take, worked out before they start."""

import logging
import time
from collections.abc import Sequence

import tensorflow as tf

from a2text.pretrained.transformer import product_type
from a2text.training.out_of_fold import OutOfFold
from ensembles.jobs import Job, Workers
from ensembles.local import LocalWorkers

log = logging.getLogger(__name__)

# Fewer multiplications take about a minute or less.
_WORTH_SAYING = 2e13
# At this width, an encoder spends half of its time outside its matrix products.
_HALF_WIDTH = 400
_SIDE, _REPEATS = 1024, 20


def _products_per_second() -> float:
    values = tf.ones([_SIDE, _SIDE], product_type())
    (values @ values).numpy()
    started = time.perf_counter()
    for _ in range(_REPEATS):
        (values @ values).numpy()
    return _REPEATS * _SIDE**3 / (time.perf_counter() - started)


def multiplications(work: OutOfFold, names: Sequence[str]) -> float:
    """The work left to the encoders among ``names`` in ``work``, as if all were matrix products."""
    members = {n: work.members.members[n] for n in names if n in work.members.starts}
    members = {name: member for name, member in members.items() if work.missing([name])}
    shared, total = {member.works_for for member in members.values()}, 0.0
    for name, member in members.items():
        corpus = work.analysed
        own = 0 if member.caches in shared else member.cache_work(corpus.fields)
        for fit in work.missing([name]):
            own += member.fit_work(corpus.fields, int(corpus.trains(fit.fold).sum()))
        total += own * (1 + _HALF_WIDTH / work.members.starts[name].encoder.width)
    return total


def announce_time(work: OutOfFold, names: Sequence[str], workers: Workers) -> None:
    """Say how long the local ``workers`` will need for the members called ``names``."""
    if (
        isinstance(workers, LocalWorkers)
        and (needed := multiplications(work, names)) > _WORTH_SAYING
    ):
        jobs = [Job(place, "timing", _products_per_second, ()) for place in range(workers.count)]
        minutes = needed / sum(rate for _, rate in workers.run(jobs)) / 60
        log.info(
            "The encoders will take about %s. Finished folds are kept if you interrupt.",
            f"{minutes:.0f} minutes" if minutes >= 1.5 else "a minute",
        )
