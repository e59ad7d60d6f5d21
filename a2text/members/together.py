"""Scoring several members on the same fields, with no work done twice."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import tensorflow as tf

from a2text.members.protocol import Served, State
from a2text.text.fields import Fields


def joint_scorer(
    members: Mapping[str, tuple[Served, Sequence[State]]],
) -> Callable[[Fields], dict[str, tf.Tensor]]:
    """Ops from fields to the logits of each of the ``members``, which come with their states."""
    sharing: dict[str, Any] = {}
    alone = {}
    for name, (member, states) in members.items():
        if scorer := getattr(member, "sharing_scorer", lambda _: None)(states):
            sharing[name] = scorer
        else:
            alone[name] = member.scorer(states)

    def score(fields: Fields) -> dict[str, tf.Tensor]:
        logits = {}
        for name, scorer in sharing.items():
            logits[name], more = scorer(fields)
            fields = {**fields, **more}
        return logits | {name: scorer(fields) for name, scorer in alone.items()}

    return score
