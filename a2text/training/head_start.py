"""Starting the pretrained members from an encoder that was tuned before, where that is honest."""

import logging
from pathlib import Path

import numpy as np

from a2text.corpora.corpus import Corpus
from a2text.errors import InputError, Unreachable
from a2text.inference.general import general_start
from a2text.inference.run import Run
from a2text.members.starts import Start
from a2text.settings import NO_START, Settings
from a2text.store import layout
from a2text.store.folds import DESCRIPTION, SavedFolds
from a2text.store.general_file import GENERAL, GeneralFile, is_general
from a2text.store.layout import Record
from a2text.store.records import read_description
from a2text.text.options import ENGLISH

log = logging.getLogger(__name__)

# The rows that a start has seen get no score from it, so there must be few of them.
_SEEN_SHARE, _SEEN_FLOOR = 0.01, 5
_MEMBER = "encoder"


def load_start(name: str | None) -> Start | None:
    """The tuned encoder of the run called ``name``, if there is a name."""
    if name is None:
        return None
    if name == GENERAL:
        return general_start(GeneralFile.read())
    run = Run(name)
    recorded, seen = run.description["settings"], run.fingerprints()
    if _MEMBER not in run.description["members"]:
        raise InputError(f"--from needs a run with the member encoder, and {name} has none.")
    if seen is None:
        raise InputError(f"--from needs the {layout.TRAINED_ROWS} of {name}, which was deleted.")
    base = load_start(recorded.get("start")) or Start.public(
        recorded["encoder"], recorded["text_language"]
    )
    if run.description["members"][_MEMBER]["loaded"].get("encoder") != base.encoder.digest:
        raise InputError(f"The encoder that {name} started from has changed since.")
    described = layout.read_record(run.path / layout.FOLDS / _MEMBER / DESCRIPTION) or {}
    saved = SavedFolds(run.path, {_MEMBER: described})
    states = [s for fold in range(recorded["folds"]) if (s := saved.read(_MEMBER, fold))]
    if not states:
        raise InputError(
            f"--from needs the encoder's folds, and {name} has none in today's format."
        )
    weights = {key: np.mean([s[key] for s in states], 0) for key in states[0] if "/" in key}
    return Start(base.encoder.with_weights(weights), base.subwords, weights["head/kernel"], seen)


def choose_start(
    settings: Settings, corpus: Corpus, earlier: Record | None
) -> tuple[Record, Start | None]:
    """The start for these ``settings`` and ``corpus``, after the settings that record it.

    ``earlier`` are the settings of a run whose pretrained members are being resumed.
    """
    name = settings.describe()["from_run"]
    is_asked, language = name is not None, settings.language_of(corpus)
    if is_asked:
        name = None if name == NO_START else GENERAL if is_general(settings.from_run) else name
    elif earlier is not None:
        name = earlier.get("start")
    elif not settings.encoder and len(corpus.labels) == 1 and language == ENGLISH:
        name = GENERAL
    if name is None:
        return {"start": None}, None
    general = GeneralFile.read() if name == GENERAL else None
    if general and _has_seen(name, general.seen.seen(corpus.word_sets)):
        return {"start": None}, None
    try:
        start = general_start(general) if general else load_start(name)
    except Unreachable:
        if is_asked:
            raise
        return {"start": None}, None
    assert start is not None and start.seen is not None
    if name != GENERAL and _has_seen(name, start.seen.seen(corpus.word_sets)):
        encoder = read_description(Path(name))["settings"]["encoder"]
        return {"start": None, "encoder": encoder}, Start.public(encoder, language)
    log.info("The pretrained members start from %s.", name)
    return {"start": name}, start


def _has_seen(name: str, seen: np.ndarray) -> bool:
    if too_many := bool(seen.sum() > max(_SEEN_FLOOR, _SEEN_SHARE * len(seen))):
        log.info(
            "%s was trained on %s of these rows, so the public encoder is used in its place.",
            name,
            f"{seen.sum():,}",
        )
    return too_many
