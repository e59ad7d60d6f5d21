"""Corpora that help a member but are never scored: essays, and unlabelled history."""

import dataclasses
import logging

import numpy as np

from a2text.corpora.columns import Columns
from a2text.corpora.copies import overlap
from a2text.corpora.corpus import Corpus
from a2text.corpora.loading import load_corpus
from a2text.corpora.sources import TrainingSchema
from a2text.exceptions import InputError

log = logging.getLogger(__name__)

BIG_FIVE = ("cEXT", "cNEU", "cAGR", "cCON", "cOPN")
_PASSAGE_WORDS, _MAX_PASSAGES = 30, 20_000


def load_essays(path: str, encoding: str = "utf-8") -> Corpus:
    """Passages of a comment's length, each with its essay's five labels."""
    try:
        essays = load_corpus(path, Columns(labels=BIG_FIVE, encoding=encoding))
    except InputError as error:
        raise InputError(error.with_options.replace("--encoding", "--essays-encoding")) from None
    passages = [
        (row, " ".join(words[start : start + _PASSAGE_WORDS]))
        for row, words in enumerate(map(str.split, essays.texts))
        for start in range(0, len(words), _PASSAGE_WORDS)
    ]
    rows, texts = zip(*passages[:: 1 + len(passages) // _MAX_PASSAGES], strict=True)
    picked = essays.take(np.array(rows))
    return dataclasses.replace(
        picked,
        inputs={"text": np.array(texts, object)},
        origins=picked.origins.assign(group=[str(row) for row in rows]),
    )


def load_history(path: str, corpus: Corpus) -> Corpus | None:
    """Comments under the corpus's column names, without any that a fold might hold out."""
    history = load_corpus(path, schema=TrainingSchema(corpus.columns, ()), need_labels=False)
    wanted = [corpus.columns[role] for role in ("author", "forum") if role in corpus.columns]
    if not {"author", "forum"} & history.inputs.keys():
        raise InputError(f"{path} needs a column {' or '.join(map(repr, wanted))} to be history.")
    copied = overlap(history.word_sets, corpus.word_sets)
    if copied.any():
        log.info("%s: left out %s rows that are in the labelled data.", path, f"{copied.sum():,}")
    return None if copied.all() else history.take(~copied)
