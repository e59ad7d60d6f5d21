"""From a corpus to a finished run."""

import logging
import math
import os
import time
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from a2text.corpora.audit import audit
from a2text.corpora.corpus import Corpus
from a2text.corpora.side import load_side_corpora
from a2text.errors import InputError, listing
from a2text.report.findings import findings, summary
from a2text.runs.folder import RUN, require_model_names
from a2text.runs.folding import checked_folds
from a2text.runs.run import Run
from a2text.runs.workers import open_workers
from a2text.runs.writing import locked_folder, require_trainable
from a2text.settings import MEMBERS, Settings
from a2text.text.options import text_options

if TYPE_CHECKING:
    from a2text.members.protocol import Member, Rival

log = logging.getLogger(__name__)


def train(
    corpus: Corpus,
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
    """Train into the folder ``out``, going on from whatever finished there before.

    ``models`` are the caller's own, by name. ``time_limit`` counts from ``started``, a reading of
    ``time.time``, or else from now.
    """
    if time_limit is not None and not 0 < time_limit < math.inf:
        raise InputError(f"The time limit must be a positive number of seconds; got {time_limit}.")
    deadline = None if time_limit is None else (started or time.time()) + time_limit
    settings, models = settings or Settings(), models or {}
    require_model_names(models, MEMBERS)
    names = settings.member_names(corpus.inputs)
    folds = checked_folds(corpus, settings.folds, settings.seed)
    side = load_side_corpora(settings, corpus)
    recorded = settings.shared() | text_options(settings).describe()
    recorded |= side.digests() if "cascade" in names else {}
    require_trainable(Path(out))

    with open_workers(jobs, scheduler) as workers:
        if overwrite or not (Path(out) / RUN).exists():
            # A new run is sure to need them, and they start while this process imports.
            workers.warm_up()
        # TensorFlow is imported only now that the quick checks have passed.
        from a2text.members.table import assemble
        from a2text.runs.out_of_fold import OutOfFold
        from a2text.runs.results import publish
        from a2text.runs.time_limit import train_until

        team = assemble(names, settings, side)
        team.members.update(models)
        names = list(team.members)
        with locked_folder(Path(out)) as folder:
            folder.begin(recorded | team.recorded, corpus.describe(), overwrite)
            if _is_finished(folder.path, names):
                log.info("The run in %s is already finished.", folder.path)
                return Run(out)
            found = audit(corpus)
            lines = summary(found) + findings(found)
            for line in lines:
                log.info("%s", line)
            if "cascade" in names and "author" in corpus.inputs and side.essays is None:
                log.info("No --essays: cascade knows authors by style alone, without personality.")
            work = OutOfFold(folder, corpus, folds, team, settings)
            if deadline is None:
                work.train(names, workers, progress)
            else:
                names = train_until(work, deadline, workers, progress)
            log.info("Stacking and saving the model.")
            publish(work, names, corpus, side, lines)
            return Run(out)


def _is_finished(path: Path, names: list[str]) -> bool:
    try:
        trained = Run(path).metrics["members"]
    except InputError:
        return False
    if dropped := [name for name in trained if name not in names]:
        raise InputError(
            f"The run in {path} also has {listing(dropped)}, which these settings would "
            "drop. List them too, choose another folder, or use --overwrite to replace it."
        )
    return set(trained) == set(names)
