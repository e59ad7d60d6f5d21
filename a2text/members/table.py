"""Members by name."""

from a2text.corpora.side import SideCorpora
from a2text.members.a2text_net import A2TextNet
from a2text.members.cascade import Cascade
from a2text.members.char_cnn import CharCNN
from a2text.members.char_rnn import CharRNN
from a2text.members.history import History
from a2text.members.parent_tfidf import ParentTfidf
from a2text.members.protocol import Member
from a2text.members.stats_mlp import StatsMLP
from a2text.members.tfidf import Tfidf
from a2text.members.thread import Thread
from a2text.members.word_cnn import WordCNN
from a2text.members.word_rnn import WordRNN
from a2text.text.options import AS_WRITTEN, TextOptions


def build_member(
    name: str, side: SideCorpora | None = None, options: TextOptions = AS_WRITTEN
) -> Member:
    side = side or SideCorpora()
    members: dict[str, Member] = {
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
        "cascade": Cascade(side.essays, side.history, options),
    }
    return members[name]
