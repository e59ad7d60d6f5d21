"""Starting the pretrained members from an encoder that was tuned before, where that is honest."""

import functools
import logging
from contextlib import suppress
from pathlib import Path

import numpy as np

from a2text.assembly.member_set import StartOf, public_starts
from a2text.assembly.recorded import leading_member, ready_start, recorded_start, start_after
from a2text.corpora.corpus import Corpus
from a2text.errors import InputError, Unreachable
from a2text.members.pretrained import Start
from a2text.settings import NO_START, Settings
from a2text.store.ready import GENERAL, ReadyFile, is_ready_model
from a2text.store.run_folder import RunFolder
from a2text.text.options import ENGLISH

log = logging.getLogger(__name__)

# The rows that a start has seen get no score from it, so there must be few of them. Stock
# phrases and chance alone make the ready models' fingerprints match up to 3% of any corpus.
_SEEN_SHARE, _SEEN_FLOOR = 0.05, 5


def choose_starts(settings: Settings, corpus: Corpus, out: Path, overwrite: bool) -> StartOf:
    """Gives each pretrained member its start, for a training with these ``settings`` on ``corpus``.

    ``out`` is the run's folder, and ``overwrite`` says whether any run there is being replaced.
    """
    public = public_starts(settings, settings.language_of(corpus))

    @functools.cache
    def shared() -> Start:
        start = _kept_start(settings, out, overwrite) or _tuned_start(settings, corpus)
        if start and start.origins:
            log.info("The pretrained members start from %s.", start.origins[0].name)
        return start or public("", "")

    return lambda name, own: public(name, own) if own else shared()


def _kept_start(settings: Settings, out: Path, overwrite: bool) -> Start | None:
    """The start of the run in ``out``, unless another is asked for or may have taken its place."""
    name = settings.from_run
    is_gone = name not in (None, NO_START) and not is_ready_model(name) and not Path(name).exists()
    if not (is_gone or (name is None and not settings.encoder and not overwrite)):
        return None
    with suppress(InputError):
        run = RunFolder.open(out)
        before = run.record.settings
        is_same = name and Path(name).resolve() == Path(before.get("from_run") or "").resolve()
        if is_same or not (name or before.get("from_run") or before.get("encoder")):
            for member, one in run.record.members.items():
                if one.encoder and not settings.options_of(member).get("encoder"):
                    start = recorded_start(run, member)
                    return start if start.origins or is_gone or not one.encoder.origins else None
    return None


def _tuned_start(settings: Settings, corpus: Corpus) -> Start | None:
    name = settings.from_run
    suits_general = len(corpus.labels) == 1 and settings.language_of(corpus) == ENGLISH
    if name == NO_START or (name is None and (settings.encoder or not suits_general)):
        return None
    if name is None or is_ready_model(name):
        file = ReadyFile.read(name or GENERAL)
        if _has_seen(name or GENERAL, file.seen.seen(corpus.word_sets)):
            return None
        try:
            return ready_start(file)
        except Unreachable:
            if name:
                raise
            log.warning("Not starting from %s, whose encoder could not be fetched.", GENERAL)
            return None
    run = RunFolder.open(Path(name).resolve())
    member, seen = leading_member(run), run.fingerprints()
    if seen is None or not _has_seen(name, seen.seen(corpus.word_sets)):
        return start_after(run)
    own = recorded_start(run, member)
    if own.seen and _has_seen(own.origins[0].name, own.seen.seen(corpus.word_sets)):
        return Start.public(own.name)
    return own


def _has_seen(name: str, seen: np.ndarray) -> bool:
    if too_many := bool(seen.sum() > max(_SEEN_FLOOR, _SEEN_SHARE * len(seen))):
        log.info(
            "%s was trained on %s of these rows, so what it started from is used in its place.",
            name,
            f"{seen.sum():,}",
        )
    return too_many
