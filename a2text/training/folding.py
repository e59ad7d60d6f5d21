"""A corpus's folds, refused before any training if they could not give an honest score."""

import numpy as np

from a2text.corpora.corpus import Corpus
from a2text.errors import InputError
from ensembles.folds import assign_folds


def checked_folds(corpus: Corpus, count: int, seed: int) -> np.ndarray:
    targets = corpus.scored_targets
    for label, target in zip(corpus.labels, targets.T, strict=True):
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
    # Rows that are not scored are a stratum of their own, so that the scored ones stay even.
    strata = targets if corpus.origins["scored"].all() else np.hstack([targets, corpus.targets])
    return assign_folds(strata, corpus.groups, count, seed)
