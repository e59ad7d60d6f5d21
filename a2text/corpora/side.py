"""Corpora that help a member but are never scored: essays, and unlabelled history."""

import dataclasses
import logging
from dataclasses import dataclass

import numpy as np

from a2text.corpora.columns import Columns
from a2text.corpora.copies import overlap
from a2text.corpora.corpus import Corpus
from a2text.corpora.loading import load_corpus
from a2text.corpora.sources import Trained
from a2text.errors import InputError
from a2text.settings import Settings

log = logging.getLogger(__name__)

BIG_FIVE = ("cEXT", "cNEU", "cAGR", "cCON", "cOPN")
_PASSAGE_WORDS, _MAX_PASSAGES = 30, 20_000


@dataclass(frozen=True)
class SideCorpora:
    essays: Corpus | None = None
    history: Corpus | None = None

    def digests(self) -> dict[str, str | None]:
        return {
            f"{name}_sha256": None if c is None else c.digest() for name, c in vars(self).items()
        }


def load_side_corpora(settings: Settings, corpus: Corpus) -> SideCorpora:
    return SideCorpora(
        load_essays(settings.essays, settings.essays_encoding) if settings.essays else None,
        load_history(settings.history, corpus) if settings.history else None,
    )


def load_essays(path: str, encoding: str = "utf-8") -> Corpus:
    """Passages of a comment's length, each with its essay's five labels."""
    try:
        essays = load_corpus(path, Columns(labels=BIG_FIVE, encoding=encoding))
    except InputError as error:
        raise InputError(str(error).replace("--encoding", "--essays-encoding")) from None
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
    history = load_corpus(path, trained=Trained(corpus.columns, ()), need_labels=False)
    wanted = [corpus.columns[role] for role in ("author", "forum") if role in corpus.columns]
    if not {"author", "forum"} & history.inputs.keys():
        raise InputError(f"{path} needs a column {' or '.join(map(repr, wanted))} to be history.")
    copied = overlap(history.fingerprints, corpus.fingerprints)
    if copied.any():
        log.info("%s: left out %s rows that are in the labelled data.", path, f"{copied.sum():,}")
    return None if copied.all() else history.take(~copied)
