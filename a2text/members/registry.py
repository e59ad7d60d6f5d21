"""The built-in members. It imports no TensorFlow, so that a mistake is answered at once."""

import importlib
from collections.abc import Collection
from dataclasses import dataclass
from typing import TYPE_CHECKING

from a2text.text.roles import feature_roles

if TYPE_CHECKING:
    from a2text.members.base import BaseMember

# Each has the members of those before it.
PRESETS = ("fast", "scratch", "default", "best")
# These stop training a member once its first folds show that it adds nothing.
THRIFTY_PRESETS = ("default", "best")
# The ways to train word vectors.
EMBEDDINGS = ("word2vec", "glove")


@dataclass(frozen=True)
class Entry:
    """What must be known of a member before it is imported. Its options are on its class."""

    # Its class, under a2text.members.
    path: str
    # The first preset that has it.
    preset: str | None
    # It needs one of these roles, and a preset has it only when one is there.
    needs: tuple[str, ...] = ()
    # The settings that only it has a use for. Giving the one of its own name adds it to a preset.
    settings: tuple[str, ...] = ()
    # Modules of the extra that has its name.
    imports: tuple[str, ...] = ()
    # It takes about ten times as long over a row as the others.
    slow_to_score: bool = False
    # It is trained on every fold whatever the first show, as those of the preset fast are.
    is_core: bool = False
    # Its export holds the part-of-speech tagger.
    reads_tags: bool = False

    def is_in(self, preset: str) -> bool:
        """Whether ``preset`` has this member."""
        return self.preset in PRESETS[: PRESETS.index(preset) + 1]

    def suits(self, roles: Collection[str]) -> bool:
        """Whether a corpus with these ``roles`` has the context that this member needs."""
        given = {*roles, "feature"} if feature_roles(roles) else set(roles)
        return not self.needs or bool(given.intersection(self.needs))

    def load(self) -> "type[BaseMember]":
        """The member's class. This imports TensorFlow."""
        module, name = self.path.split(".")
        return getattr(importlib.import_module(f"a2text.members.{module}"), name)


_NAMES, _PARENT = ("author", "forum"), ("parent",)

# Cheapest to train first, after the one that a run under a time limit cannot do without.
MEMBERS = {
    "tfidf": Entry("tfidf.Tfidf", "fast", reads_tags=True),
    "features": Entry("features.Features", "fast", ("feature",)),
    "history": Entry("history.History", "fast", _NAMES),
    "parent_tfidf": Entry("parent_tfidf.ParentTfidf", "fast", _PARENT, reads_tags=True),
    "stats_mlp": Entry("stats_mlp.StatsMLP", "scratch"),
    "hub": Entry("hub.HubHead", None, settings=("hub",), imports=("tensorflow_hub",)),
    "a2text": Entry("a2text_net.A2TextNet", "fast", reads_tags=True),
    "probe": Entry(
        "probe.Probe", "default", settings=("encoder", "from_run"), slow_to_score=True, is_core=True
    ),
    "word_cnn": Entry("word_cnn.WordCNN", "scratch", reads_tags=True),
    "word_rnn": Entry("word_rnn.WordRNN", "scratch", reads_tags=True),
    "thread": Entry("thread.Thread", "scratch", _PARENT, reads_tags=True),
    "cascade": Entry(
        "cascade.Cascade",
        "scratch",
        _NAMES,
        settings=("essays", "essays_encoding", "history"),
        reads_tags=True,
    ),
    "char_cnn": Entry("char_cnn.CharCNN", "scratch"),
    "char_rnn": Entry("char_rnn.CharRNN", "scratch"),
    "encoder": Entry(
        "encoder.PretrainedEncoder",
        "best",
        settings=("encoder", "tuned_layers", "from_run"),
        slow_to_score=True,
    ),
}

# Not a member, but it has options as they do.
WORD_VECTORS = "word_vectors"
CONFIGURABLE = MEMBERS | {
    WORD_VECTORS: Entry("word_vectors.WordVectors", None, settings=("embedding",))
}

# What a distilled run serves: the n-gram student, and beside it any small one.
STUDENT, SMALL = "student", "small"
STUDENT_KINDS = ("ngrams", SMALL)
