"""Calibrating what is exported: the mean of the folds, where combiners saw one fold at a time."""

import dataclasses
from collections.abc import Mapping, Sequence

import numpy as np

from a2text.members.base import Member
from a2text.members.fold import State
from a2text.training.fold_jobs import UNSEEN_LOGITS
from a2text.training.folding import UNSEEN
from a2text.training.out_of_fold import OutOfFold
from a2text.training.stacking import Stack

_MIN_ROWS = 20
# What one member may add to the variance of the stack's logits by serving fewer folds.
_NOISE_SHARE = 0.0015

States = Mapping[str, Sequence[State]]


def _unseen_logits(stack: Stack, states: States) -> np.ndarray | None:
    """``[folds, rows, labels, members]``, or None if the rows are too few to go by."""
    kept = [[state.get(UNSEEN_LOGITS, ()) for state in states[name]] for name in stack.members]
    if min(len(logits) for by_fold in kept for logits in by_fold) < _MIN_ROWS:
        return None
    return np.stack([np.stack(by_fold) for by_fold in kept], 3).astype(np.float64)


def _held_out_logits(stack: Stack) -> np.ndarray:
    return np.stack([stack.out_of_fold[f"logits_{name}"] for name in stack.members], 2)


def fewer_folds(
    stack: Stack, members: Mapping[str, Member], states: States
) -> dict[str, list[int]]:
    """The folds to serve, for those networks whose other ``states`` the ``stack`` hardly feels.

    Each fold of a network costs as much to run as the first. The stack was measured on one fold at
    a time, so what is given up is a small part of what averaging adds to that.
    """
    if (single := _unseen_logits(stack, states)) is None:
        return {}
    weights, folds = np.array([combiner.weights for combiner in stack.combiners]), len(single)
    allowed = _NOISE_SHARE * np.nanvar((_held_out_logits(stack) * weights).sum(2), 0)
    noise = (single * weights).var(0, ddof=1).mean(0)
    fewer = {}
    for index, name in enumerate(stack.members):
        if members[name].runs_each_fold:
            added = {count: noise[:, index] * (1 / count - 1 / folds) for count in range(1, folds)}
            count = min((c for c in added if (added[c] <= allowed).all()), default=folds)
            # Members begin at different folds, so that they do not all lack the same rows.
            fewer[name] = [(index + step) % folds for step in range(count)]
    return fewer


def for_averaged_folds(stack: Stack, work: OutOfFold, states: States) -> Stack:
    """``stack``, with combiners that suit the mean of the ``states`` of each member of ``work``.

    The folds' logits for some made-up rows show how much noise averaging takes out.
    """
    if (single := _unseen_logits(stack, states)) is None:
        return stack
    mean = single.mean(0)
    served = mean.copy()
    weights = np.array([combiner.weights for combiner in stack.combiners])
    for index, name in enumerate(stack.members):
        if work.members.members[name].averages_weights and weights[:, index].any():
            unseen = np.flatnonzero(work.analysed.folds == UNSEEN)
            served[:, :, index] = work.served_logits(name, states[name], unseen)
    # The mean of weights gives logits of another scale than the mean of logits.
    scale = (mean.std(0) + 1e-6) / (served.std(0) + 1e-6)
    shift = mean.mean(0) - scale * served.mean(0)
    held_out = _held_out_logits(stack)
    bias = np.array([combiner.bias for combiner in stack.combiners])
    slopes, offsets = work.corpus.task.averaging_gain(
        (held_out * weights).sum(2) + bias, stack.out_of_fold["targets"], (single * weights).sum(3)
    )
    bias = slopes * (bias + (shift * weights).sum(1)) + offsets
    combiners = [
        dataclasses.replace(
            combiner, weights=slopes[i] * weights[i] * scale[i], bias=float(bias[i])
        )
        for i, combiner in enumerate(stack.combiners)
    ]
    return dataclasses.replace(stack, combiners=combiners)
