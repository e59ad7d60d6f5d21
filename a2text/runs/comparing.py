"""Scoring models on the same folds, with no export: the engine of experiments."""

import dataclasses
import hashlib
import os
import re
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from a2text.corpora.corpus import Corpus
from a2text.errors import InputError, require_choice
from a2text.members.protocol import Member, Rival
from a2text.members.table import assemble
from a2text.runs.folder import require_model_names
from a2text.runs.folding import checked_folds
from a2text.runs.out_of_fold import OutOfFold
from a2text.runs.workers import open_workers
from a2text.runs.writing import locked_folder
from a2text.settings import MEMBERS, Settings


def held_out_logits(
    corpus: Corpus,
    out: str | os.PathLike[str],
    models: Mapping[str, Member | Rival | str],
    settings: Settings | None = None,
    *,
    folds: np.ndarray | None = None,
    jobs: int | None = None,
    progress: bool = False,
) -> tuple[dict[str, np.ndarray], np.ndarray]:
    """Each model's logits ``[rows, labels]``, and the folds. Work in ``out`` is resumed by name.

    A model may be a built-in member's name. ``folds`` may give each row's fold.
    Rows of fold -1 are only trained on, and get NaN.
    """
    settings = settings or Settings()
    if folds is None:
        folds = checked_folds(corpus, settings.folds, settings.seed)
    assignment = hashlib.sha256(folds.astype(np.int64).tobytes()).hexdigest()
    built_in = [model for model in models.values() if isinstance(model, str)]
    for name in built_in:
        require_choice("member", name, MEMBERS)
    built = assemble(built_in, settings)
    keys = {name: re.sub(r"\W+", "_", name) for name in models}
    members = {keys[n]: built.members[m] if isinstance(m, str) else m for n, m in models.items()}
    if len(members) < len(models):
        raise InputError("The models' names must differ in more than their punctuation.")
    require_model_names(members)
    team = dataclasses.replace(built, members=members)
    recorded = settings.shared() | team.text_path.options.describe() | team.recorded
    with open_workers(jobs) as workers, locked_folder(Path(out)) as folder:
        folder.begin(recorded | {"folds_sha256": assignment}, corpus.describe(), False)
        work = OutOfFold(folder, corpus, folds, team, settings)
        work.train(list(members), workers, progress)
        return {name: work.logits(work.states(key)) for name, key in keys.items()}, folds
