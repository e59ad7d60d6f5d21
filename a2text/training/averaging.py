"""Calibrating what is exported: the mean of the folds, where combiners saw one fold at a time."""

import dataclasses
from collections.abc import Mapping, Sequence

import numpy as np

from a2text.members.protocol import Served, State
from a2text.text.fields import Fields, score_rows
from a2text.training.fold_jobs import UNSEEN_LOGITS
from a2text.training.stacking import Stack
from ensembles.tasks import Task

_MIN_ROWS = 20
# What one member may add to the variance of the stack's logits by serving fewer folds.
_NOISE_SHARE = 0.0015

Members = Mapping[str, tuple[Served, Sequence[State]]]


def _unseen_logits(stack: Stack, members: Members) -> np.ndarray | None:
    """``[folds, rows, labels, members]``, or None if the rows are too few to go by."""
    kept = [[state.get(UNSEEN_LOGITS, ()) for state in members[n][1]] for n in stack.members]
    if min(len(logits) for by_fold in kept for logits in by_fold) < _MIN_ROWS:
        return None
    return np.stack([np.stack(by_fold) for by_fold in kept], 3).astype(np.float64)


def _held_out_logits(stack: Stack) -> np.ndarray:
    return np.stack([stack.out_of_fold[f"logits_{name}"] for name in stack.members], 2)


def with_fewer_folds(stack: Stack, members: Members) -> Members:
    """``members``, less those folds of networks whose averaging ``stack`` would hardly feel.

    Each fold of a network costs as much to run as the first. The stack was measured on one fold at
    a time, so what is given up is a small part of what averaging adds to that.
    """
    if (single := _unseen_logits(stack, members)) is None:
        return members
    weights, folds = np.array([combiner.weights for combiner in stack.combiners]), len(single)
    allowed = _NOISE_SHARE * np.nanvar((_held_out_logits(stack) * weights).sum(2), 0)
    noise = (single * weights).var(0, ddof=1).mean(0)
    fewer = dict(members)
    for index, name in enumerate(stack.members):
        member, states = members[name]
        if getattr(member, "runs_each_fold", False):
            added = {count: noise[:, index] * (1 / count - 1 / folds) for count in range(1, folds)}
            count = min((c for c in added if (added[c] <= allowed).all()), default=folds)
            # Members begin at different folds, so that they do not all lack the same rows.
            fewer[name] = member, [states[(index + step) % folds] for step in range(count)]
    return fewer


def for_averaged_folds(stack: Stack, members: Members, unseen: Fields, task: Task) -> Stack:
    """``stack``, with combiners that suit the mean of each of its ``members``' states.

    The folds' logits for the ``unseen`` rows show how much noise averaging takes out.
    """
    if (single := _unseen_logits(stack, members)) is None:
        return stack
    mean = single.mean(0)
    served = mean.copy()
    for name in stack.served_weights():
        member, states = members[name]
        if getattr(member, "averages_weights", False):
            fields = {field: unseen[field] for field in member.reads}
            served[:, :, stack.members.index(name)] = score_rows(member.scorer(states), fields)
    # The mean of weights gives logits of another scale than the mean of logits.
    scale = (mean.std(0) + 1e-6) / (served.std(0) + 1e-6)
    shift = mean.mean(0) - scale * served.mean(0)
    held_out = _held_out_logits(stack)
    weights = np.array([combiner.weights for combiner in stack.combiners])
    bias = np.array([combiner.bias for combiner in stack.combiners])
    slopes, offsets = task.averaging_gain(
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
