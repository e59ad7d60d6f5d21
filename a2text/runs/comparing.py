"""Scoring models on the same folds, with no export: the engine of experiments."""

import hashlib
import os
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from a2text.corpora.corpus import Corpus
from a2text.members.protocol import Member, Rival
from a2text.runs.folder import locked_folder
from a2text.runs.folding import checked_folds
from a2text.runs.out_of_fold import OutOfFold
from a2text.runs.workers import local_workers
from a2text.settings import Settings
from a2text.text.options import text_options


def held_out_logits(
    corpus: Corpus,
    out: str | os.PathLike[str],
    models: Mapping[str, Member | Rival],
    settings: Settings | None = None,
    *,
    folds: np.ndarray | None = None,
    jobs: int | None = None,
    progress: bool = False,
) -> tuple[dict[str, np.ndarray], np.ndarray]:
    """Each model's logits ``[rows, labels]``, and the folds. Work in ``out`` is resumed by name.

    ``folds`` may give each row's fold. Rows of fold -1 are only trained on, and get NaN.
    """
    settings = settings or Settings()
    if folds is None:
        folds = checked_folds(corpus, settings.folds, settings.seed)
    assignment = hashlib.sha256(folds.astype(np.int64).tobytes()).hexdigest()
    options = text_options(settings)
    recorded = settings.shared() | options.describe() | {"folds_sha256": assignment}
    with locked_folder(Path(out)) as folder:
        folder.begin(recorded, corpus.describe(), False)
        work = OutOfFold(folder, corpus, folds, models, settings, options)
        work.train(local_workers(jobs), progress)
        return {name: work.logits(name) for name in models}, folds
