"""The members of one run, with the text pipeline that they read from."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from a2text.corpora.corpus import Corpus
from a2text.errors import Unreachable
from a2text.members.base import Setup, describe
from a2text.members.protocol import Member, Rival
from a2text.members.registry import MEMBERS
from a2text.members.starts import Start
from a2text.runtime.forks import require_working_tensorflow
from a2text.settings import Settings
from a2text.store.layout import WORD_VECTORS, Record
from a2text.text import options
from a2text.text.fields import TextPipeline


@dataclass(frozen=True)
class MemberSet:
    """``members`` are in the order of training: the built-in ones cheapest first."""

    members: dict[str, Member | Rival]
    pipeline: TextPipeline
    settings: Settings
    # Members that were left out, since their pretrained models could not be fetched.
    unreachable: Mapping[str, Unreachable] = field(default_factory=dict)

    def describe(self) -> dict[str, Record]:
        """Each member's own description, as JSON will give it back."""
        described = {name: describe(member) for name, member in self.members.items()}
        return json.loads(json.dumps(described, default=repr))

    def fold_conditions(self, data_sha256: str, folds: np.ndarray) -> dict[str, Record]:
        """For each member and the word vectors, all else that their folds depend on."""
        text = json.dumps([options.REVISION, self.pipeline.options.describe()])
        shared = {
            "data_sha256": data_sha256,
            "folds_sha256": folds_digest(folds),
            "text_sha256": hashlib.sha256(text.encode()).hexdigest(),
            "seed": self.settings.seed,
        }
        with_vectors = shared | {"embedding": self.settings.embedding}
        return {WORD_VECTORS: with_vectors} | {
            name: with_vectors if member.uses_word_vectors else shared
            for name, member in self.members.items()
        }

    def fold_descriptions(self, data_sha256: str, folds: np.ndarray) -> dict[str, Record]:
        """What is saved beside the folds, for the rows with this digest cut into ``folds``."""
        own, conditions = self.describe(), self.fold_conditions(data_sha256, folds)
        return {name: own.get(name, {}) | shared for name, shared in conditions.items()}


def folds_digest(folds: np.ndarray) -> str:
    """A hash of each row's fold."""
    return hashlib.sha256(folds.astype(np.int64).tobytes()).hexdigest()


def assemble(
    models: Mapping[str, Member | Rival | str] | Sequence[str],
    settings: Settings,
    corpus: Corpus | None = None,
    text_options: options.TextOptions | None = None,
    skipping: bool = False,
    start: Start | None = None,
) -> MemberSet:
    """Build the built-in members among ``models``, which are given by their names.

    Pretrained models load here, so that a wrong name stops a run before it trains. Without a
    ``corpus`` the members are for scoring only. ``text_options`` default to those of ``settings``.
    With ``skipping``, a preset goes on without a member that it can spare and cannot fetch.
    ``start`` takes the place of the public encoder.
    """
    require_working_tensorflow()
    text_options = text_options or settings.text_options(corpus)
    members: dict[str, Any] = dict(
        models if isinstance(models, Mapping) else {n: n for n in models}
    )
    makers: dict[str, Any] = {}
    unreachable = {}
    for name, model in list(members.items()):
        if isinstance(model, str):
            entry = MEMBERS[model]
            own = {setting: getattr(settings, setting) for setting in entry.settings}
            try:
                members[name], more = entry.load().build(Setup(own, text_options, corpus, start))
                makers |= more
            except Unreachable as error:
                if not (skipping and settings.may_skip(model)):
                    raise
                unreachable[name] = error
                del members[name]
    return MemberSet(members, TextPipeline(text_options, makers), settings, unreachable)
