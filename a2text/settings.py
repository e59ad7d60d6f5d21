"""What to train. Checked without importing TensorFlow, so that a mistake is answered at once."""

import dataclasses
import numbers
import os
import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from a2text.errors import InputError, require_choice, require_extra, several
from a2text.members.registry import CONFIGURABLE, EMBEDDINGS, MEMBERS, PRESETS, THRIFTY_PRESETS
from a2text.text.options import ENGLISH, PACKAGED, TextOptions, abusive_words

if TYPE_CHECKING:
    from a2text.corpora.corpus import Corpus

NO_START = "none"

Record = TypeVar("Record")

_MAY_BE_PATHS = ("embedding", "encoder", "hub", "abusive_words", "essays", "history", "from_run")


@dataclass(frozen=True)
class Settings:
    """What to train. The fields are the options of ``a2text train``.

    Args:
        preset: "fast", "scratch", "default" or "best".
        members: Names of built-in members, in place of the preset's.
        embedding: "word2vec" or "glove" to train word vectors, or a file of published ones.
        folds: The number of cross-validation folds. With a dev split, 1 trains each member once.
        seed: Decides the folds and all other randomness.
        encoder: A Hugging Face name or a folder, for probe and encoder. It adds the latter.
        tuned_layers: How many of the encoder's top layers are trained. The default is 6.
        hub: A TensorFlow Hub text embedding, as a handle or a folder. It adds the member hub.
        abusive_words: Words to fold into one token: "packaged", a file, or the words themselves.
        drop_stop_words: Whether members read the text without English stop words.
        essays: A file of Big Five essays, for the member cascade.
        essays_encoding: That file's encoding.
        history: A file of unlabelled comments, for the member cascade.
        keep_giveaways: Keep the tags, and allow the features, that give a label away.
        from_run: What probe and encoder start from: a run with an encoder, "general" or "none".
            The default is "general", unless it was trained on these rows.
        seeds: How many times to train, counting up from ``seed``.
        set: Members' options, such as ``{"a2text.learning_rate": 0.003}``.
        configured: More of those, as a config gives them: they may be for members that the run
            lacks, and ``set`` wins.
        language: The texts' ISO 639 code, such as "en". The default is to detect it.

    Raises:
        InputError: If a name is unknown or a number is out of range.

    >>> Settings(preset="fast", folds=3)
    """

    preset: str = "default"
    members: str | Sequence[str] | None = ()
    embedding: str = "word2vec"
    folds: int = 5
    seed: int = 0
    encoder: str | None = None
    tuned_layers: int | None = None
    hub: str | None = None
    abusive_words: str | Sequence[str] | None = None
    drop_stop_words: bool = False
    essays: str | None = None
    essays_encoding: str = "utf-8"
    history: str | None = None
    keep_giveaways: bool = False
    from_run: str | None = None
    seeds: int = 1
    set: Any = field(default=None, hash=False)
    configured: Any = field(default=None, hash=False)
    language: str | None = None

    def __post_init__(self) -> None:
        for name in _MAY_BE_PATHS:
            if isinstance(value := getattr(self, name), os.PathLike):
                object.__setattr__(self, name, os.fspath(value))
        if hasattr(self.abusive_words, "tolist"):
            object.__setattr__(self, "abusive_words", tuple(several(self.abusive_words)))
        listed = [name for part in several(self.members) for name in str(part).split(",")]
        object.__setattr__(self, "members", tuple(name.strip() for name in listed))
        for name in ("set", "configured"):
            object.__setattr__(self, name, flat_options(getattr(self, name)))
        for name in ("folds", "seed", "seeds", "tuned_layers"):
            if isinstance(value := getattr(self, name), numbers.Integral):
                object.__setattr__(self, name, int(value))
            elif value is not None or name != "tuned_layers":
                raise InputError(f"{name} must be a whole number; got {value!r}.")
        require_choice("preset", self.preset, PRESETS)
        if not {".", os.sep} & set(str(self.embedding)) and not Path(str(self.embedding)).is_file():
            require_choice("embedding", self.embedding, EMBEDDINGS)
        for name in several(self.members):
            require_choice("member", name, MEMBERS)
            if MEMBERS[name].preset is None and not getattr(self, name):
                raise InputError(
                    f"The member {name} needs --{name}: a handle, or a model's folder."
                )
        if self.language is not None and not re.fullmatch("[a-z]{2,3}", str(self.language)):
            raise InputError(f"--language takes a code such as en or it; got {self.language!r}.")
        if self.tuned_layers is not None and self.tuned_layers < 1:
            raise InputError(f"--tuned-layers must be at least 1; got {self.tuned_layers}.")
        if self.encoder and self.from_run not in (None, NO_START):
            raise InputError("--from brings its own encoder, so leave --encoder out.")
        for name in ("folds", "seeds"):
            if getattr(self, name) < 1:
                raise InputError(f"--{name} must be at least 1; got {getattr(self, name)}.")
        if not 0 <= self.seed <= 2**31 - self.seeds:
            raise InputError(f"The seed must be from 0 to {2**31 - self.seeds}; got {self.seed}.")

    def member_names(self, roles: Collection[str]) -> list[str]:
        """The members to train on a corpus that has these ``roles``, cheapest first."""
        given = self.changes().keys()
        names, asked = [], several(self.members)
        for name, entry in MEMBERS.items():
            if name in asked and not entry.suits(roles):
                options = " or ".join(f"--{role}" for role in entry.needs)
                raise InputError(
                    f"The member {name} needs more than the text: name a column with {options}."
                )
            in_preset = entry.is_in(self.preset) or (name in entry.settings and name in given)
            if (name in asked if asked else in_preset) and entry.suits(roles):
                require_extra(name, entry.imports)
                names.append(name)
        used = {setting for name in names for setting in MEMBERS[name].settings}
        for name, entry in reversed(MEMBERS.items()):
            if unused := [setting for setting in entry.settings if setting in given - used]:
                flag = unused[0].removesuffix("_run").replace("_", "-")
                raise InputError(f"--{flag} is for the member {name}, which this run lacks.")
        return names

    def options_of(self, member: str) -> dict[str, Any]:
        """The options that were given for ``member``, unchecked."""
        given, prefix = self.configured | self.set, f"{member}."
        return {k.removeprefix(prefix): v for k, v in given.items() if k.startswith(prefix)}

    def require_members(self, names: Collection[str]) -> None:
        """Refuse an option of an unknown member, or one in ``set`` for none of ``names``."""
        for key in self.configured | self.set:
            member = key.partition(".")[0]
            require_choice("member", member, dict.fromkeys([*CONFIGURABLE, *names]))
            if key in self.set and member in MEMBERS and member not in names:
                raise InputError(
                    f"{key} is an option of the member {member}, which this run lacks."
                )

    def on_trial(self, names: Iterable[str]) -> list[str]:
        """Those of ``names`` that may be stopped early: the preset's, and not asked for."""
        # With two folds, a trial would only make the second wait for the first.
        if self.members or self.preset not in THRIFTY_PRESETS or self.folds < 3:
            return []
        entries = {name: MEMBERS[name] for name in names if name in MEMBERS}
        return [
            name
            for name, entry in entries.items()
            if not (
                entry.is_core
                or entry.is_in("fast")
                or self.changes().keys() & set(entry.settings) - {"from_run"}
            )
        ]

    def may_skip(self, name: str) -> bool:
        """Whether a run can go on without the member ``name``, if its model cannot be fetched."""
        return MEMBERS[name].is_core and not self.members and not self.encoder

    def changes(self) -> dict[str, Any]:
        """The fields that differ from their defaults."""
        usual = vars(Settings())
        return {name: value for name, value in vars(self).items() if value != usual[name]}

    def text_options(self, corpus: "Corpus | None" = None) -> TextOptions:
        """How members read the text of ``corpus``. This reads any file of abusive words."""
        found = [] if corpus is None or self.keep_giveaways else corpus.giveaway_tags
        tags = tuple(sorted(tag["tag"] for tag in found))
        return TextOptions(
            abusive_words(self.abusive_words),
            bool(self.drop_stop_words),
            tags,
            self.language_of(corpus),
        )

    def language_of(self, corpus: "Corpus | None") -> str:
        """The language that was given, or else that of ``corpus``."""
        return self.language or (ENGLISH if corpus is None else corpus.language)

    def describe(self) -> dict[str, Any]:
        """The fields as JSON, with paths that find the same files from any working directory."""
        paths = {
            name: str(Path(value).resolve())
            for name in _MAY_BE_PATHS
            if isinstance(value := getattr(self, name), str)
            and value not in ("", PACKAGED, NO_START, *EMBEDDINGS)
            and Path(value).exists()
        }
        return dataclasses.asdict(self) | paths


def flat_options(given: Any) -> dict[str, Any]:
    """Options by ``member.option``, from such a dict, a dict of dicts, or ``KEY=VALUE`` strings."""
    if not isinstance(given, Mapping):
        pairs = [str(one).partition("=") for one in several(given)]
        given = {key.strip(): value.strip() if sign else None for key, sign, value in pairs}
    flat: dict[str, Any] = {}
    for key, value in given.items():
        if isinstance(value, Mapping):
            flat |= flat_options({f"{key}.{option}": one for option, one in value.items()})
        elif value is None or not all(str(key).partition(".")):
            raise InputError(
                f"An option is given as MEMBER.OPTION=VALUE; got {key!r:.60}. "
                "'a2text members' lists them."
            )
        else:
            flat[key.replace("-", "_")] = value.tolist() if hasattr(value, "tolist") else value
    return flat


def from_options(kind: type[Record], options: Mapping[str, Any]) -> Record:
    """A dataclass of this ``kind``, from those of the ``options`` that are its fields."""
    given = {f.name: options[f.name] for f in fields(kind) if f.name in options}  # type: ignore[arg-type]
    return kind(**{k: tuple(v) if isinstance(v, list) else v for k, v in given.items()})
