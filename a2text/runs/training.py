"""From a corpus to a finished run."""

import dataclasses
import logging
import os
from pathlib import Path

import joblib
import numpy as np

from a2text.corpora.audit import audit
from a2text.corpora.corpus import Corpus
from a2text.errors import InputError, listing
from a2text.report.findings import findings, summary
from a2text.runs.folder import RunFolder, locked_folder
from a2text.runs.folding import checked_folds
from a2text.runs.run import Run
from a2text.runtime import prepare_worker
from a2text.settings import Settings
from ensembles.jobs import LocalWorkers

log = logging.getLogger(__name__)

# Each worker holds TensorFlow and a fold, so memory runs out before a large machine's cores do.
_MAX_DEFAULT_JOBS = 8


def train(
    corpus: Corpus,
    out: str | os.PathLike[str],
    settings: Settings | None = None,
    *,
    jobs: int | None = None,
    overwrite: bool = False,
    progress: bool = False,
) -> Run:
    """Train into the folder ``out``, going on from whatever finished there before."""
    settings = settings or Settings()
    if jobs is not None and jobs < 1 and jobs != -1:
        raise InputError(f"The number of jobs must be positive, or -1 for all cores; got {jobs}.")
    cores = joblib.cpu_count()
    count = cores if jobs == -1 else jobs or min(cores, _MAX_DEFAULT_JOBS)
    names = settings.member_names()
    folds = checked_folds(corpus, settings.folds, settings.seed)
    data = {
        "sha256": corpus.digest(),
        "sources": corpus.origins["source"].unique().tolist(),
        "rows": len(corpus),
        "columns": corpus.columns,
        "labels": [dataclasses.asdict(label) for label in corpus.labels],
    }
    with locked_folder(Path(out)) as folder:
        folder.begin(settings.shared(), data, overwrite)
        if _is_finished(folder, names):
            log.info("The run in %s is already finished.", folder.path)
        else:
            found = audit(corpus)
            for line in summary(found) + findings(found):
                log.info("%s", line)
            workers = LocalWorkers(count, prepare_worker)
            _train(folder, corpus, folds, names, settings, workers, progress)
        return Run(out)


def _is_finished(folder: RunFolder, names: list[str]) -> bool:
    try:
        trained = Run(folder.path).stack["members"]
    except InputError:
        return False
    if dropped := [name for name in trained if name not in names]:
        raise InputError(
            f"The run in {folder.path} also has {listing(dropped)}, which these settings would "
            "drop. List them too, choose another folder, or use --overwrite to replace it."
        )
    return set(trained) == set(names)


def _train(
    folder: RunFolder,
    corpus: Corpus,
    folds: np.ndarray,
    names: list[str],
    settings: Settings,
    workers: LocalWorkers,
    progress: bool,
) -> None:
    # TensorFlow is imported only now that every check has passed.
    from a2text.fields import corpus_fields
    from a2text.members.table import build_member
    from a2text.runs.fold_jobs import FoldedCorpus
    from a2text.runs.out_of_fold import OutOfFold
    from a2text.runs.results import publish

    members = {name: build_member(name, settings) for name in names}
    log.info("Analysing %s texts.", f"{len(corpus):,}")
    fields = corpus_fields({f for member in members.values() for f in member.reads}, corpus.inputs)
    folded = FoldedCorpus(fields, corpus.targets, corpus.groups, folds)
    work = OutOfFold(folder, folded, members, settings)
    work.train(workers, progress)
    log.info("Stacking and saving the model.")
    publish(work, corpus)
