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


def for_averaged_folds(
    stack: Stack, members: Mapping[str, tuple[Served, Sequence[State]]], unseen: Fields, task: Task
) -> Stack:
    """``stack``, with combiners that suit the mean of each of its ``members``' states.

    The folds' logits for the ``unseen`` rows show how much noise averaging takes out.
    """
    kept = [[state.get(UNSEEN_LOGITS, ()) for state in members[n][1]] for n in stack.members]
    if min(len(logits) for by_fold in kept for logits in by_fold) < _MIN_ROWS:
        return stack
    # [folds, rows, labels, members]
    single = np.stack([np.stack(by_fold) for by_fold in kept], 3).astype(np.float64)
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
    held_out = np.stack([stack.out_of_fold[f"logits_{name}"] for name in stack.members], 2)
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
