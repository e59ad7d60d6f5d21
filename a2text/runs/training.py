"""From a corpus to a finished run."""

import logging
import os
from pathlib import Path

from a2text.corpora.audit import audit
from a2text.corpora.corpus import Corpus
from a2text.corpora.side import load_side_corpora
from a2text.errors import InputError, listing
from a2text.report.findings import findings, summary
from a2text.runs.folder import RunFolder, locked_folder
from a2text.runs.folding import checked_folds
from a2text.runs.run import Run
from a2text.runs.workers import local_workers
from a2text.settings import Settings
from a2text.text.options import text_options

log = logging.getLogger(__name__)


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
    workers = local_workers(jobs)
    names = settings.member_names(corpus.inputs)
    folds = checked_folds(corpus, settings.folds, settings.seed)
    side = load_side_corpora(settings, corpus)
    options = text_options(settings)
    recorded = (
        settings.shared() | options.describe() | (side.digests() if "cascade" in names else {})
    )
    with locked_folder(Path(out)) as folder:
        folder.begin(recorded, corpus.describe(), overwrite)
        if _is_finished(folder, names):
            log.info("The run in %s is already finished.", folder.path)
            return Run(out)
        found = audit(corpus)
        for line in summary(found) + findings(found):
            log.info("%s", line)
        if "cascade" in names and "author" in corpus.inputs and side.essays is None:
            log.info("No --essays: cascade knows authors by style alone, without personality.")

        # TensorFlow is imported only now that every check has passed.
        from a2text.members.table import build_member
        from a2text.runs.out_of_fold import OutOfFold
        from a2text.runs.results import publish

        members = {name: build_member(name, side, options) for name in names}
        work = OutOfFold(folder, corpus, folds, members, settings, options)
        work.train(workers, progress)
        log.info("Stacking and saving the model.")
        publish(work, corpus, side)
        return Run(out)


def _is_finished(folder: RunFolder, names: list[str]) -> bool:
    try:
        trained = Run(folder.path).metrics["members"]
    except InputError:
        return False
    if dropped := [name for name in trained if name not in names]:
        raise InputError(
            f"The run in {folder.path} also has {listing(dropped)}, which these settings would "
            "drop. List them too, choose another folder, or use --overwrite to replace it."
        )
    return set(trained) == set(names)
