"""The parts that experiments and new members are built from. Importing it loads TensorFlow."""

from a2text.corpora.copies import overlap
from a2text.corpora.corpus import Corpus, merge_corpora
from a2text.corpora.frames import corpus_from_frame
from a2text.corpora.side import load_essays
from a2text.embeddings.authors import concatenate_views
from a2text.files.markup import Row, latex, markdown, with_margin
from a2text.members.a2text_net import A2TextNet
from a2text.members.base import Member
from a2text.members.cascade import Cascade
from a2text.members.characters import CharacterMember
from a2text.members.fold import Fold, State
from a2text.members.options import Within
from a2text.members.outside import Baseline, Rival, Unstacked, classifier_logits
from a2text.members.side_network import SideNetwork
from a2text.members.words import WordMember
from a2text.networks.layers import BidirectionalLSTM, MaxPool, mean_pool
from a2text.text.fields import SIGNAL_GLOSSARY, Fields, corpus_fields, to_tensors
from a2text.text.vocabulary import hashed, most_frequent
from a2text.training.folding import checked_folds
from a2text.training.unstacked import held_out_logits
from a2text.training.workers import keep_workers

__all__ = [
    "SIGNAL_GLOSSARY",
    "A2TextNet",
    "Baseline",
    "BidirectionalLSTM",
    "Cascade",
    "CharacterMember",
    "Corpus",
    "Fields",
    "Fold",
    "MaxPool",
    "Member",
    "Rival",
    "Row",
    "SideNetwork",
    "State",
    "Unstacked",
    "Within",
    "WordMember",
    "checked_folds",
    "classifier_logits",
    "concatenate_views",
    "corpus_fields",
    "corpus_from_frame",
    "hashed",
    "held_out_logits",
    "keep_workers",
    "latex",
    "load_essays",
    "markdown",
    "mean_pool",
    "merge_corpora",
    "most_frequent",
    "overlap",
    "to_tensors",
    "with_margin",
]
