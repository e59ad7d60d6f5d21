"""The members of one run, with the text pipeline that they read from."""

import hashlib
import json
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from a2text.corpora.corpus import Corpus
from a2text.errors import InputError, Unreachable
from a2text.members.base import BaseMember, Setup, describe
from a2text.members.protocol import Member, Rival
from a2text.members.registry import CONFIGURABLE, WORD_VECTORS
from a2text.members.starts import Start
from a2text.members.word_vectors import WordVectors
from a2text.runtime.forks import require_working_tensorflow
from a2text.settings import Settings
from a2text.store.layout import Record
from a2text.text import options
from a2text.text.fields import TextPipeline


@dataclass(frozen=True)
class MemberSet:
    """``members`` are in the order of training: the built-in ones cheapest first."""

    members: dict[str, Member | Rival]
    pipeline: TextPipeline
    settings: Settings
    vectors: WordVectors
    # The names of the user's own models.
    own: Collection[str] = ()
    # Members that were left out, since their pretrained models could not be fetched.
    unreachable: Mapping[str, Unreachable] = field(default_factory=dict)

    def describe(self) -> dict[str, Record]:
        """Each member's own description, as JSON will give it back."""
        return json.loads(self._described)

    @cached_property
    def _described(self) -> str:
        described = {name: describe(one, name in self.own) for name, one in self.members.items()}
        return json.dumps(described, default=repr)

    def introduce(self, roles: Collection[str]) -> None:
        """Let the built-in members find work to share, on inputs of these ``roles``."""
        built_in = [one for name, one in self.members.items() if name not in self.own]
        for member in built_in:
            if isinstance(member, BaseMember):
                member.meet(built_in, roles)

    def options(self) -> dict[str, dict[str, Any]]:
        """Every option, as it was given or by default, and not as a corpus then settled it."""
        found = {}
        for name, member in (self.members | {WORD_VECTORS: self.vectors}).items():
            if isinstance(member, BaseMember):
                given = member.checked_options(self.settings.options_of(name))
                found[name] = (member.options() if name in self.own else member.defaults()) | given
        return found

    def fold_conditions(self, data_sha256: str, folds: np.ndarray) -> dict[str, Record]:
        """For each member and the word vectors, all else that their folds depend on."""
        text = json.dumps([options.REVISION, self.pipeline.options.describe()])
        shared = {
            "data_sha256": data_sha256,
            "folds_sha256": folds_digest(folds),
            "text_sha256": hashlib.sha256(text.encode()).hexdigest(),
            "seed": self.settings.seed,
        }
        with_vectors = shared | {WORD_VECTORS: describe(self.vectors)}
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
    models = dict(models if isinstance(models, Mapping) else {name: name for name in models})
    members: dict[str, Any] = {}
    makers: dict[str, Any] = {}
    unreachable = {}
    for name, model in ({WORD_VECTORS: WORD_VECTORS} | models).items():
        if not isinstance(model, str):
            members[name] = _own_with_options(model, name, settings)
            continue
        entry = CONFIGURABLE[model]
        kind, own = entry.load(), {one: getattr(settings, one) for one in entry.settings}
        given = kind.checked_options(settings.options_of(model), f"{model}.")
        # A default may stand for a value that the member settles as it is built.
        changed = {key: value for key, value in given.items() if value != kind.defaults()[key]}
        try:
            member, more = kind.build(Setup(own, text_options, corpus, start, changed))
        except Unreachable as error:
            if not (skipping and settings.may_skip(model)):
                raise
            unreachable[name] = error
        else:
            members[name] = member.with_options(**changed)
            makers |= more
    for name in CONFIGURABLE.keys() - models.keys():
        if unused := settings.options_of(name):
            CONFIGURABLE[name].load().checked_options(unused, f"{name}.")
    vectors, pipeline = members.pop(WORD_VECTORS), TextPipeline(text_options, makers)
    own_names = [name for name, model in models.items() if not isinstance(model, str)]
    assembled = MemberSet(members, pipeline, settings, vectors, own_names, unreachable)
    if corpus is not None:
        assembled.introduce(corpus.inputs)
    return assembled


def _own_with_options(model: Any, name: str, settings: Settings) -> Any:
    if not (given := settings.options_of(name)):
        return model
    if not isinstance(model, BaseMember):
        raise InputError(
            f"The model {name} has no options. Set its parameters on the model itself."
        )
    return model.with_options(**model.checked_options(given, f"{name}."))
