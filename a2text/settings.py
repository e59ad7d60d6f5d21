"""What to train. Checked without importing TensorFlow, so that a mistake is answered at once."""

from dataclasses import asdict, dataclass
from typing import Any

from a2text.errors import InputError, require_choice

# Cheapest first.
MEMBERS = ("tfidf", "stats_mlp", "a2text", "word_cnn", "word_rnn", "char_cnn", "char_rnn")
PRESETS = {"fast": ("tfidf", "a2text"), "default": MEMBERS}
EMBEDDINGS = ("word2vec", "glove")


@dataclass(frozen=True)
class Settings:
    preset: str = "default"
    members: tuple[str, ...] = ()
    embedding: str = "word2vec"
    folds: int = 5
    seed: int = 0

    def __post_init__(self) -> None:
        require_choice("preset", self.preset, PRESETS)
        require_choice("embedding", self.embedding, EMBEDDINGS)
        for name in self.members:
            require_choice("member", name, MEMBERS)
        if self.folds < 2:
            raise InputError(f"Validation needs at least 2 folds; got {self.folds}.")
        if not 0 <= self.seed < 2**31:
            raise InputError(f"The seed must be from 0 to {2**31 - 1}; got {self.seed}.")

    def member_names(self) -> list[str]:
        wanted = self.members or PRESETS[self.preset]
        return [name for name in MEMBERS if name in wanted]

    def shared(self) -> dict[str, Any]:
        """The settings that every member of one run must have been trained with."""
        return {k: v for k, v in asdict(self).items() if k not in ("preset", "members")}
