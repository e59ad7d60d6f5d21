"""A member that describes itself: its options, what it loaded, and what it adds to the report."""

import copy
import inspect
import typing
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Self

import pandas as pd

from a2text.corpora.corpus import Corpus
from a2text.corpora.fingerprints import Fingerprints
from a2text.errors import require_choice
from a2text.members import own_code
from a2text.members.options import checked_value
from a2text.members.protocol import State
from a2text.text.fields import FieldMakers, Fields, TextPipeline
from a2text.text.options import AS_WRITTEN, TextOptions

if TYPE_CHECKING:
    from a2text.members.starts import Start


@dataclass(frozen=True)
class Setup:
    """What a built-in member is built from."""

    # The values of the settings that its registry entry names.
    settings: Mapping[str, Any] = field(default_factory=dict)
    text_options: TextOptions = AS_WRITTEN
    # None for a member that will only score, and so needs nothing that training would.
    corpus: Corpus | None = None
    # An encoder that was tuned before, in place of the one that the settings name.
    start: "Start | None" = None
    # The options that differ from its defaults. They are applied once it is built.
    options: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class AnalysedCorpus:
    """A whole corpus with its fields, for tables that people read. No model is fitted to it."""

    corpus: Corpus
    fields: Fields
    pipeline: TextPipeline


class BaseMember:
    """An option is a class attribute of the form ``name: Annotated[type, "meaning"] = default``.

    A subclass gives an option another default by plain assignment.
    """

    uses_word_vectors = False
    # Whether it serves the mean of its folds' weights, and not of their logits.
    averages_weights = False
    # Whether each fold that it serves costs as much as the first, so that it may serve fewer.
    runs_each_fold = False
    # Whether one fit is long, and gains from more than one core.
    uses_many_cores = False
    # The rows whose labels its pretrained model has seen. It must not help to score them.
    pretrained_on: Fingerprints | None = None
    # Raised when a change to a class, or to its defaults, leaves its saved folds unfit.
    revision: ClassVar[int] = 1

    @classmethod
    def build(cls, setup: Setup) -> tuple[Self, FieldMakers]:
        """The member for ``setup``, and the makers of any fields that are its own."""
        return cls(), {}

    def options(self) -> dict[str, Any]:
        """Each option's value."""
        return {name: getattr(self, name) for name in self.option_types()}

    @classmethod
    def option_types(cls) -> dict[str, Any]:
        """Each option's ``Annotated`` type."""
        return {
            name: hint
            for base in reversed(cls.__mro__)
            for name, hint in inspect.get_annotations(base).items()
            if typing.get_origin(hint) is Annotated
        }

    @classmethod
    def defaults(cls) -> dict[str, Any]:
        """Each option's default."""
        return {name: getattr(cls, name, None) for name in cls.option_types()}

    @classmethod
    def checked_options(cls, values: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
        """``values`` as their options' types. Messages put ``prefix`` before an option's name."""
        hints, defaults = cls.option_types(), cls.defaults()
        for name in values:
            require_choice("option", prefix + name, [prefix + known for known in hints])
        return {
            name: checked_value(prefix + name, value, hints[name], defaults[name] == ())
            for name, value in values.items()
        }

    def with_options(self, **values: Any) -> Self:
        """A copy with these ``values`` for its options."""
        changed = copy.copy(self)
        vars(changed).update(self.checked_options(values))
        return changed

    def meet(self, others: Collection[object], roles: Collection[str]) -> None:
        """Learn of the ``others`` in a run with these ``roles``, with which it may share work."""

    def loaded(self) -> dict[str, str]:
        """The digest of each model or file that it loaded, by the setting that names it."""
        return {}

    def other_rows(self) -> list[Fingerprints]:
        """Rows outside the corpus that it learns from, which must count as seen."""
        return [self.pretrained_on] if self.pretrained_on else []

    def tables(self, states: Sequence[State], rows: AnalysedCorpus) -> dict[str, pd.DataFrame]:
        """What its ``states`` add to the report on ``rows``: "signals", "features" or "ngrams"."""
        return {}


def describe(member: object, is_own: bool = False) -> dict[str, Any]:
    """All about ``member`` that its states depend on, and its code if it ``is_own``, the user's."""
    kind = type(member)
    known = member if isinstance(member, BaseMember) else BaseMember()
    return {
        "class": kind.__qualname__,
        # A change to any base class counts too.
        "revision": sum(vars(base).get("revision", 0) for base in type(known).__mro__),
        "options": known.options(),
        "loaded": known.loaded(),
    } | ({"code": own_code.digest(member)} if is_own else {})
