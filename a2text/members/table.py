"""Members by name, with the text path that they read from."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from a2text.corpora.side import SideCorpora
from a2text.fields import TextPath
from a2text.members import encoder, hub
from a2text.members.a2text_net import A2TextNet
from a2text.members.cascade import Cascade
from a2text.members.char_cnn import CharCNN
from a2text.members.char_rnn import CharRNN
from a2text.members.history import History
from a2text.members.parent_tfidf import ParentTfidf
from a2text.members.protocol import Member, Rival
from a2text.members.stats_mlp import StatsMLP
from a2text.members.tfidf import Tfidf
from a2text.members.thread import Thread
from a2text.members.word_cnn import WordCNN
from a2text.members.word_rnn import WordRNN
from a2text.pretrained.loading import open_preset, read_preset
from a2text.settings import Settings
from a2text.text.options import TextOptions, text_options

PLAIN_MEMBERS: dict[str, Member] = {
    "tfidf": Tfidf(),
    "stats_mlp": StatsMLP(),
    "a2text": A2TextNet(),
    "word_cnn": WordCNN(),
    "word_rnn": WordRNN(),
    "char_cnn": CharCNN(),
    "char_rnn": CharRNN(),
    "history": History(),
    "parent_tfidf": ParentTfidf(),
    "thread": Thread(),
    "hub": hub.HubHead(),
}
_TUNED_LAYERS = 6


@dataclass(frozen=True)
class Team:
    members: dict[str, Member | Rival]
    text_path: TextPath
    # What pretrained models were used, for the run's description.
    recorded: dict[str, Any]


def assemble(
    names: Sequence[str],
    settings: Settings,
    side: SideCorpora | None = None,
    options: TextOptions | None = None,
) -> Team:
    """Pretrained models are loaded here, so that a wrong name stops a run before it trains."""
    side, options = side or SideCorpora(), options or text_options(settings)
    members = PLAIN_MEMBERS | {"cascade": Cascade(side.essays, side.history, options)}
    modules: dict[str, Any] = {}
    recorded: dict[str, Any] = {}
    if "encoder" in names:
        checkpoint, modules[encoder.TOKENS] = read_preset(*open_preset(settings.encoder_name()))
        frozen = max(len(checkpoint.layers) - (settings.tuned_layers or _TUNED_LAYERS), 0)
        members["encoder"] = encoder.PretrainedEncoder(checkpoint, frozen)
        recorded |= {
            "encoder": _anywhere(settings.encoder_name()),
            "encoder_sha256": checkpoint.digest(),
            "tuned_layers": len(checkpoint.layers) - frozen,
        }
    if "hub" in names:
        modules[hub.VECTOR] = hub.HubEmbedding(str(settings.hub))
        recorded["hub"] = _anywhere(str(settings.hub))
    return Team({name: members[name] for name in names}, TextPath(options, modules), recorded)


def _anywhere(name: str) -> str:
    """A name that finds the same model from any working directory."""
    return str(Path(name).resolve()) if Path(name).is_dir() else name
