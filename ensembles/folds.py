"""Stratified folds that keep related rows together."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

# Interchangeable groups are dealt out in at most this many lots per fold.
_LOTS_PER_FOLD = 100


def link_rows(first: np.ndarray, second: np.ndarray, rows: int) -> np.ndarray:
    """Group numbers such that rows ``first[i]`` and ``second[i]`` share a group."""
    links = sparse.coo_array((np.ones(len(first), bool), (first, second)), shape=(rows, rows))
    return connected_components(links, directed=False)[1]


def merge_groups(groupings: Sequence[np.ndarray]) -> np.ndarray:
    """Rows that share a number in any grouping share a group. A negative number ties nothing."""
    firsts, seconds = [], []
    for grouping in groupings:
        tied = np.flatnonzero(grouping >= 0)
        _, first, which = np.unique(grouping[tied], return_index=True, return_inverse=True)
        firsts.append(tied)
        seconds.append(tied[first][which])
    return link_rows(np.concatenate(firsts), np.concatenate(seconds), len(groupings[0]))


def assign_folds(targets: np.ndarray, groups: np.ndarray, folds: int, seed: int) -> np.ndarray:
    """Each row's fold. Every class of every label is spread as evenly as whole groups allow."""
    # StratifiedGroupKFold takes one label only, and is a hundred times slower.
    group_of_row = np.unique(groups, return_inverse=True)[1]
    classes = np.hstack([targets == 1, targets == 0])
    counts = np.stack([np.bincount(group_of_row, weights=column) for column in classes.T], 1)
    profiles, profile_of_group = np.unique(counts, axis=0, return_inverse=True)
    shares = profiles / np.maximum(classes.sum(0), 1)

    shuffled = np.random.default_rng(seed).permutation(len(counts))
    by_profile = np.split(
        shuffled[np.argsort(profile_of_group[shuffled], kind="stable")],
        np.cumsum(np.bincount(profile_of_group))[:-1],
    )
    fold_of_group = np.empty(len(counts), np.int64)
    filled = np.zeros((folds, classes.shape[1]))
    # Large groups and rare classes go first, while the rest can still even things out.
    for profile in np.argsort(-shares.max(1), kind="stable"):
        alike = by_profile[profile]
        for lot in np.array_split(alike, min(len(alike), _LOTS_PER_FOLD * folds)):
            fold = np.lexsort((filled.sum(1), filled @ shares[profile]))[0]
            fold_of_group[lot] = fold
            filled[fold] += len(lot) * shares[profile]
    return fold_of_group[group_of_row]
