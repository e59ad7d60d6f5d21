"""A corpus's folds, refused before any training if they could not give an honest score."""

import numpy as np

from a2text.corpora.corpus import Corpus
from a2text.exceptions import InputError
from ensembles.folds import assign_folds

# In place of a row's fold: it is always trained on; it is made up, and every fold scores it; it
# is of the dev split, which every fold scores too. With one fold, the dev split is that fold.
TRAINED, UNSEEN, DEV = -1, -2, -3

_DEV_PARTS, _MIN_DEV_ROWS = 5, 2


def checked_folds(corpus: Corpus, count: int, seed: int) -> np.ndarray:
    """Each row's fold, when ``corpus`` is cut into ``count`` of them with this ``seed``."""
    is_dev = corpus.is_dev
    if count == 1 and not is_dev.any():
        raise InputError("With one fold, no rows are left to score. Give --dev, or more --folds.")
    training = corpus.training_rows()
    _require_classes(training, count)
    if is_dev.any():
        _require_dev_classes(corpus)
    folds = np.full(len(corpus), DEV if count > 1 else 0)
    targets = training.scored_targets
    # Rows that are not scored are a stratum of their own, so that the scored ones stay even.
    strata = targets if training.origins["scored"].all() else np.hstack([targets, training.targets])
    folds[~is_dev] = assign_folds(strata, training.groups, count, seed) if count > 1 else TRAINED
    return folds


def combiner_parts(corpus: Corpus, folds: np.ndarray) -> np.ndarray:
    """The parts that combiners are cross-fitted over: the ``folds``, or fifths of the dev split."""
    if not (is_dev := corpus.is_dev).any():
        return folds
    parts = np.full(len(corpus), TRAINED)
    parts[is_dev] = assign_folds(
        corpus.scored_targets[is_dev], corpus.groups[is_dev], _DEV_PARTS, 0
    )
    return parts


def _require_classes(corpus: Corpus, count: int) -> None:
    for label, target in zip(corpus.labels, corpus.scored_targets.T, strict=True):
        if label.is_class and (found := len(np.unique(corpus.groups[target == 1]))) < count:
            raise InputError(
                f"The class {label.name!r} has {found} distinct rows, and {count} folds need "
                f"{count}. Add rows, merge it with another class, or use fewer --folds."
            )
    for label, target in zip(corpus.labels, corpus.scored_targets.T, strict=True):
        positives, negatives = (target == 1).sum(), (target == 0).sum()
        counts = f"{positives:,} positive and {negatives:,} negative rows"
        if not positives or not negatives:
            raise InputError(f"Label {label.column!r} has one class only ({counts}); it needs two.")
        if min(positives, negatives) < count:
            raise InputError(
                f"Label {label.column!r} has {counts}, and {count} folds need at least {count} of "
                "each. Add rows, or use fewer --folds."
            )
        independent = min(len(np.unique(corpus.groups[target == side])) for side in (0, 1))
        if independent < count:
            raise InputError(
                f"Label {label.column!r} has {counts}, but copies and rows that share a group or "
                f"parent stay together, which leaves {independent} of one class for {count} "
                "folds. Add distinct rows, or use fewer --folds."
            )


def _require_dev_classes(corpus: Corpus) -> None:
    for label, target in zip(corpus.labels, corpus.judged_targets.T, strict=True):
        for value, side in ((label.positive, 1), (label.negative, 0)):
            if (found := len(np.unique(corpus.groups[target == side]))) < _MIN_DEV_ROWS:
                raise InputError(
                    f"--dev needs {_MIN_DEV_ROWS} distinct rows or more with {value!r} for "
                    f"{label.column!r}. Apart from copies of training rows, it has {found}."
                )
