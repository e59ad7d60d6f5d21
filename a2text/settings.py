"""What to train. Checked without importing TensorFlow, so that a mistake is answered at once."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, fields
from typing import Any, TypeVar

from a2text.errors import InputError, require_choice, require_extra

# Cheapest first, after the one that a run under a time limit cannot do without.
_OWN = (
    "tfidf",
    "history",
    "parent_tfidf",
    "stats_mlp",
    "a2text",
    "word_cnn",
    "word_rnn",
    "thread",
    "cascade",
    "char_cnn",
    "char_rnn",
)
MEMBERS = (*_OWN[:4], "hub", *_OWN[4:], "encoder")
PRESETS = {
    "fast": ("tfidf", "history", "parent_tfidf", "a2text"),
    "default": _OWN,
    "best": (*_OWN, "encoder"),
}
DEFAULT_ENCODER = "intfloat/e5-small-v2"
# These members need one of these roles, and a preset has them only when it is there.
CONTEXT_NEEDS = {
    "history": ("author", "forum"),
    "cascade": ("author", "forum"),
    "parent_tfidf": ("parent",),
    "thread": ("parent",),
}
EMBEDDINGS = ("word2vec", "glove")
PACKAGED = "packaged"

Record = TypeVar("Record")

_SHARED = ("embedding", "folds", "seed")
# The settings that only one member has a use for.
_OWNERS = {
    "essays": "cascade",
    "history": "cascade",
    "encoder": "encoder",
    "tuned_layers": "encoder",
    "hub": "hub",
}
_EXTRAS = {"encoder": ("keras_hub", "safetensors", "huggingface_hub"), "hub": ("tensorflow_hub",)}


@dataclass(frozen=True)
class Settings:
    preset: str = "default"
    members: tuple[str, ...] = ()
    embedding: str = "word2vec"
    folds: int = 5
    seed: int = 0
    encoder: str | None = None
    tuned_layers: int | None = None
    hub: str | None = None
    abusive_words: str | None = None
    drop_stop_words: bool = False
    essays: str | None = None
    essays_encoding: str = "utf-8"
    history: str | None = None

    def __post_init__(self) -> None:
        require_choice("preset", self.preset, PRESETS)
        require_choice("embedding", self.embedding, EMBEDDINGS)
        for name in self.members:
            require_choice("member", name, MEMBERS)
        if "hub" in self.members and not self.hub:
            raise InputError("The member hub needs --hub: a handle, or a SavedModel's folder.")
        if self.tuned_layers is not None and self.tuned_layers < 1:
            raise InputError(f"--tuned-layers must be at least 1; got {self.tuned_layers}.")
        if self.folds < 2:
            raise InputError(f"Validation needs at least 2 folds; got {self.folds}.")
        if not 0 <= self.seed < 2**31:
            raise InputError(f"The seed must be from 0 to {2**31 - 1}; got {self.seed}.")

    def member_names(self, roles: Collection[str]) -> list[str]:
        """The members to train on a corpus with these inputs."""
        unfit = [name for name, needs in CONTEXT_NEEDS.items() if not set(needs) & set(roles)]
        for name in self.members:
            if name in unfit:
                options = " or ".join(f"--{role}" for role in CONTEXT_NEEDS[name])
                raise InputError(f"The member {name} needs context: name a column with {options}.")
        # Naming a pretrained model adds its member to a preset.
        wanted = self.members or (*PRESETS[self.preset], *(n for n in _EXTRAS if getattr(self, n)))
        names = [name for name in MEMBERS if name in wanted and name not in unfit]
        for option, owner in _OWNERS.items():
            if getattr(self, option) and owner not in names:
                flag = option.replace("_", "-")
                raise InputError(f"--{flag} is for the member {owner}, which this run lacks.")
        for name in _EXTRAS.keys() & names:
            require_extra(name, _EXTRAS[name])
        return names

    def encoder_name(self) -> str:
        return str(self.encoder or DEFAULT_ENCODER)

    def shared(self) -> dict[str, Any]:
        """The settings that every member of one run must have been trained with."""
        return {name: getattr(self, name) for name in _SHARED}


def from_options(kind: type[Record], options: Mapping[str, Any]) -> Record:
    """A dataclass from those of the options that are its fields."""
    given = {f.name: options[f.name] for f in fields(kind) if f.name in options}  # type: ignore[arg-type]
    return kind(**{k: tuple(v) if isinstance(v, list) else v for k, v in given.items()})
