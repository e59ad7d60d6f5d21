"""The parts that experiments are built from. Importing it loads TensorFlow."""

from a2text.corpora.corpus import Corpus, merge_corpora
from a2text.corpora.frames import corpus_from_frame
from a2text.corpora.side import load_essays
from a2text.embeddings.authors import concatenate_views
from a2text.fields import Fields, corpus_fields
from a2text.members.a2text_net import A2TextNet
from a2text.members.baseline import Baseline, classifier_logits
from a2text.members.cascade import Cascade
from a2text.members.characters import CharacterMember
from a2text.members.protocol import Fold, Member, Rival, State
from a2text.members.side_network import SideNetwork
from a2text.members.words import WordMember
from a2text.runs.comparing import held_out_logits
from a2text.runs.folding import checked_folds

__all__ = [
    "A2TextNet",
    "Baseline",
    "Cascade",
    "CharacterMember",
    "Corpus",
    "Fields",
    "Fold",
    "Member",
    "Rival",
    "SideNetwork",
    "State",
    "WordMember",
    "checked_folds",
    "classifier_logits",
    "concatenate_views",
    "corpus_fields",
    "corpus_from_frame",
    "held_out_logits",
    "load_essays",
    "merge_corpora",
]
