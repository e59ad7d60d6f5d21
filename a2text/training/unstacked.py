"""Scoring models on the same folds, with no export: the engine of experiments."""

import dataclasses
import os
import re
from collections.abc import Mapping
from contextlib import closing
from pathlib import Path
from typing import Any

import numpy as np

from a2text.assembly.member_set import assemble, folds_digest
from a2text.corpora.corpus import Corpus
from a2text.exceptions import InputError, require_choice
from a2text.members.registry import MEMBERS, require_model_names
from a2text.settings import Settings
from a2text.store.locking import locked
from a2text.store.ownership import require_run_folder
from a2text.training.folding import checked_folds
from a2text.training.out_of_fold import OutOfFold
from a2text.training.resuming import Difference, holds_a_run, start_run
from a2text.training.workers import open_workers


def held_out_logits(
    corpus: Corpus,
    out: str | os.PathLike[str],
    models: Mapping[str, Any],
    settings: Settings | None = None,
    *,
    folds: np.ndarray | None = None,
    jobs: int | None = None,
    progress: bool = False,
) -> tuple[dict[str, np.ndarray], np.ndarray]:
    """Train models on the same folds, without stacking or exporting them.

    Args:
        corpus: The labelled rows.
        out: A folder for the finished folds, from which a second call resumes.
        models: Models by name. Each is a member, a rival, or a built-in member's name.
        settings: The seed, the number of folds and the text options.
        folds: Each row's fold, in place of stratified ones. Rows of fold -1 are only trained on.
        jobs: How many worker processes.
        progress: Show a progress bar.

    Returns:
        Each model's logits ``[rows, labels]``, with NaN for fold -1, and each row's fold.
    """
    out, settings = Path(out), settings or Settings()
    if folds is None:
        folds = checked_folds(corpus, settings.folds, settings.seed)
    for name in (model for model in models.values() if isinstance(model, str)):
        require_choice("member", name, MEMBERS)
    keys = {name: re.sub(r"\W+", "_", name) for name in models}
    if len(set(keys.values())) < len(models):
        raise InputError("The models' names must differ in more than their punctuation.")
    require_model_names(keys.values())
    require_run_folder(out, True)
    # A built-in member's options go by its own name, whatever it is called here.
    renamed = {
        f"{keys[name]}.{option}": value
        for name, model in models.items()
        if isinstance(model, str)
        for option, value in settings.options_of(model).items()
    }
    settings = dataclasses.replace(settings, configured=renamed | settings.configured)
    members = assemble({keys[name]: model for name, model in models.items()}, settings, corpus)
    record = members.run_record(corpus)
    splits = dataclasses.replace(record.splits, folds_sha256=folds_digest(folds))
    record = dataclasses.replace(record, members={}, splits=splits)
    with open_workers(jobs) as workers, locked(out):
        Difference.between(out, record, []).refuse_conflicts(out)
        if not holds_a_run(out):
            start_run(out, record)
        with closing(OutOfFold(out, corpus, folds, members)) as work:
            work.train(work.missing(list(members.members)), workers, progress)
            return {name: work.logits(key, work.states(key)) for name, key in keys.items()}, folds
