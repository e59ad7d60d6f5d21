"""From a corpus to a finished run."""

import logging
import math
import os
import time
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, closing
from pathlib import Path
from typing import TYPE_CHECKING

from a2text.corpora.audit import audit
from a2text.corpora.corpus import Corpus
from a2text.corpora.loading import Source, load_corpus
from a2text.errors import InputError
from a2text.inference.run import Run
from a2text.members.registry import MEMBERS
from a2text.report.findings import findings, summary
from a2text.runtime.devices import describe_device
from a2text.runtime.host import with_suitable_keras
from a2text.runtime.tensorflow_setup import import_tensorflow
from a2text.settings import Settings
from a2text.store.layout import METRICS, RUN, WORD_VECTORS, read_record, require_model_names
from a2text.store.locking import locked
from a2text.store.ownership import require_run_folder
from a2text.store.publishing import discard_replacement, publish, replace_run
from a2text.store.records import new_description
from a2text.training.folding import checked_folds
from a2text.training.resuming import (
    begin,
    finished_members,
    settings_that_trained,
    under_earlier_name,
)
from a2text.training.workers import open_workers

if TYPE_CHECKING:
    from a2text.members.protocol import Member, Rival

log = logging.getLogger(__name__)


def train(
    corpus: Corpus | Source | Sequence[Source],
    out: str | os.PathLike[str],
    settings: Settings | None = None,
    *,
    models: Mapping[str, "Member | Rival"] | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    time_limit: float | None = None,
    started: float | None = None,
    overwrite: bool = False,
    progress: bool = False,
) -> Run:
    """Train a stack into a run folder, going on from whatever finished there before.

    Args:
        corpus: The labelled rows from ``load_corpus``, or anything that it reads.
        out: The run's folder.
        settings: What to train. The default is ``Settings()``.
        models: Your own members and baselines, by name, to train beside the built-in ones.
        jobs: How many worker processes. The default is one a core, up to 8; -1 is every core.
        scheduler: The address of a Dask scheduler, to train on its cluster instead.
        time_limit: Seconds, after which the members that have not finished are skipped.
        started: When the time limit began, on the clock of ``time.time``. The default is now.
        overwrite: Replace the run in ``out``. It stays usable until the new one is whole.
        progress: Show a progress bar.

    Returns:
        The finished run.

    Raises:
        InputError: If the rows or settings cannot be used, or ``out`` holds another run.

    >>> run = train(load_corpus("tweets.csv"), "runs/tweets", Settings(preset="fast"))
    >>> run.metrics["stack"]["roc_auc"]
    """
    if time_limit is not None and not 0 < time_limit < math.inf:
        raise InputError(f"The time limit must be a positive number of seconds; got {time_limit}.")
    deadline = None if time_limit is None else (started or time.time()) + time_limit
    out, settings, models = Path(out), settings or Settings(), models or {}
    if not isinstance(settings, Settings):
        raise InputError(f"settings must be an a2text.Settings; got {settings!r:.40}.")
    require_model_names(models, MEMBERS)
    rows = corpus if isinstance(corpus, Corpus) else load_corpus(corpus)
    rows = rows if overwrite else under_earlier_name(rows, out)
    with_suitable_keras(
        _train, rows, out, settings, models, jobs, scheduler, deadline, overwrite, progress
    )
    return Run(out)


def _train(
    corpus: Corpus,
    out: Path,
    settings: Settings,
    models: Mapping[str, "Member | Rival"],
    jobs: int | None,
    scheduler: str | None,
    deadline: float | None,
    overwrite: bool,
    progress: bool,
) -> None:
    built_in = settings.member_names(corpus.inputs)
    folds = checked_folds(corpus, settings.folds, settings.seed)
    text_options = settings.text_options(corpus)
    description = new_description(settings.describe() | text_options.describe(), corpus.describe())
    inputs = [*description["data"]["sources"], settings.essays, settings.history]
    require_run_folder(out, True, inputs)

    with ExitStack() as stack:
        training = stack.enter_context(ExitStack())
        workers = training.enter_context(open_workers(jobs, scheduler))
        if overwrite or not (out / RUN).exists():
            # A new run is sure to need them, and they start while this process imports.
            workers.warm_up()
        # TensorFlow is imported only now that the quick checks have passed.
        import_tensorflow()
        from a2text.training.head_start import choose_start
        from a2text.training.member_set import assemble
        from a2text.training.out_of_fold import OutOfFold
        from a2text.training.results import run_results
        from a2text.training.time_limit import train_until
        from a2text.training.trials import train_with_trials

        wanted = {name: name for name in built_in} | dict(models)
        start = None
        if pretrained := {name for name in built_in if "from_run" in MEMBERS[name].settings}:
            earlier = None if overwrite else settings_that_trained(out, pretrained)
            recorded, start = choose_start(settings, corpus, earlier)
            description["settings"] |= recorded
        members = assemble(wanted, settings, corpus, text_options, True, start)
        names = list(members.members)
        stack.enter_context(locked(out))
        place = begin(out, description, overwrite)
        required = (
            [] if overwrite else finished_members(out, members.describe(), members.unreachable)
        )
        for name, error in members.unreachable.items():
            log.warning("Training without %s. %s", name, error.with_options.partition(" Check")[0])
        on_trial = [name for name in settings.on_trial(names) if name not in required]
        stopped = {} if overwrite else (read_record(out / METRICS) or {}).get("stopped", {})
        if set(names) - set(required) <= stopped.keys() & on_trial and _opens(out):
            log.info("The run in %s is already finished.", out)
            return
        found = audit(corpus)
        lines = summary(found) + findings(found, settings.keep_giveaways)
        for line in (*lines, describe_device(scheduler)):
            log.info("%s", line)

        work = stack.enter_context(closing(OutOfFold(place, corpus, folds, members)))
        # Nothing shows whether the code of the caller's own models has changed.
        for name in models if overwrite else ():
            work.saved.forget(name)
        if deadline is None:
            stopped = train_with_trials(work, on_trial, workers, progress)
            names = [name for name in names if name not in stopped]
        else:
            names, stopped = train_until(work, deadline, workers, progress, required, on_trial)
        # The workers' memory is given back before saving needs its own.
        training.close()

        log.info("Stacking and saving the model.")
        publish(
            place,
            run_results(work, names, stopped, description, lines),
            [*members.members, WORD_VECTORS],
        )
        work.close()
        if place == out:
            discard_replacement(out)
        else:
            replace_run(out, place)


def _opens(path: Path) -> bool:
    try:
        Run(path)
    except InputError:
        return False
    return True
