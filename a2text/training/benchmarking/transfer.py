"""Training on one corpus and testing on another, and training on all but one."""

import hashlib
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from a2text.corpora.copies import overlap
from a2text.corpora.corpus import Corpus, merge_corpora
from a2text.files.markup import Row, with_margin
from a2text.report.benchmark import Table, heat_map
from a2text.settings import Settings
from a2text.training.folding import TRAINED, checked_folds
from a2text.training.unstacked import held_out_logits
from ensembles.significance import Estimate

_TOGETHER = "all the others"
_PARTS = 5


def have_same_labels(corpora: Mapping[str, Corpus]) -> bool:
    """Whether a model of one of the ``corpora`` can be tested on the others."""
    names = {tuple(corpus.label_names) for corpus in corpora.values()}
    return len(names) == 1 or all(len(one) == 1 for one in names)


def transfer_table(
    corpora: Mapping[str, Corpus],
    member: str,
    out: Path,
    settings: Settings,
    jobs: int | None = None,
    progress: bool = False,
) -> Table:
    """One member's AUC on a held-out fifth of each corpus, by what it was trained on.

    Args:
        corpora: By name, with the same labels. Only their texts are read.
        member: The kind of member to train.
        out: A folder for the finished folds, from which a second call resumes.
        settings: The seed, and the options of the text and the member.
        jobs: How many worker processes.
        progress: Show progress bars.
    """
    labels, trainings, tests = next(iter(corpora.values())).labels, {}, {}
    for name, corpus in corpora.items():
        corpus = corpus.labelled_as(labels).texts_alone()
        held = checked_folds(corpus, _PARTS, settings.seed) == 0
        trainings[name], tests[name] = corpus.take(~held), corpus.take(held)
    every_test = merge_corpora([*tests.values()]).word_sets
    trainings = {
        n: rows.take(~overlap(rows.word_sets, every_test)) for n, rows in trainings.items()
    }

    def aucs(training: list[Corpus], tested: list[str]) -> dict[str, Estimate]:
        parts = [*training, *(tests[name] for name in tested)]
        part = np.repeat([""] * len(training) + tested, [len(one) for one in parts])
        corpus, folds = merge_corpora(parts), np.where(part == "", TRAINED, 0)
        key = hashlib.sha256(f"{corpus.digest()} {member} {settings!r}".encode()).hexdigest()
        (logits,) = held_out_logits(
            corpus,
            out / key[:16],
            {member: member},
            settings,
            folds=folds,
            jobs=jobs,
            progress=progress,
        )[0].values()
        task = corpus.task
        scores = {name: task.link(logits[part == name].astype(np.float64)) for name in tested}
        return {
            name: task.estimates(tests[name].scored_targets, p, p > 0.5, tests[name].weights)[
                "roc_auc"
            ]
            for name, p in scores.items()
        }

    # A corpus whose every row copies a test row has nothing left to train on.
    trainings = {name: rows for name, rows in trainings.items() if len(rows)}
    found = {name: aucs([rows], [*tests]) for name, rows in trainings.items()}
    if len(trainings) > 2:
        others = ({n: rows for n, rows in trainings.items() if n != name} for name in tests)
        found[_TOGETHER] = {
            n: aucs([*x.values()], [n])[n] for n, x in zip(tests, others, strict=True)
        }
    rows: list[Row] = [
        {
            "trained on": source,
            "training rows": len(trainings[source]) if source in trainings else None,
        }
        | {name: with_margin(x.value, x.margin(tests[name].groups)) for name, x in scores.items()}
        for source, scores in found.items()
    ]
    note = (
        "Each column is a held-out fifth of one corpus, and chance is 0.5. Only the texts are "
        "read, and training rows that copy any corpus's test row are removed."
    )
    plot = heat_map({a: {b: x.value for b, x in scores.items()} for a, scores in found.items()})
    return Table(f"From one corpus to another: the AUC of {member}", rows, note, plot)
