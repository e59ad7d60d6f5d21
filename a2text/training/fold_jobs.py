"""What a worker does: one member, or the word vectors, on one fold."""

import dataclasses
import time
import zlib
from collections.abc import Iterable
from dataclasses import dataclass

import keras
import numpy as np

from a2text.embeddings.words import train_word_vectors
from a2text.members.protocol import Fold, Member, Prepares, Rival, State
from a2text.text.fields import Fields, score_rows, take

HELD_OUT_LOGITS = "held_out_logits"
UNSEEN_LOGITS = "unseen_logits"
SECONDS = "seconds"
# In place of a fold: a made-up row that no fold trains on, and every fold scores.
UNSEEN = -2


@dataclass(frozen=True)
class FoldedCorpus:
    fields: Fields
    targets: np.ndarray
    groups: np.ndarray
    # Each row's fold, counting from 0. A row of fold -1 is always trained on.
    folds: np.ndarray

    def trains(self, fold: int) -> np.ndarray:
        """Which rows are trained on when ``fold`` is held out."""
        return (self.folds != fold) & (self.folds != UNSEEN)

    def narrowed(self, names: Iterable[str]) -> "FoldedCorpus":
        return dataclasses.replace(self, fields={name: self.fields[name] for name in names})


def job_seed(seed: int, name: str, fold: int) -> int:
    """A seed that depends on neither the other members nor the order of the jobs."""
    return zlib.crc32(f"{seed} {name} {fold}".encode()) % 2**31


def _start_afresh(seed: int) -> None:
    """Frees the last job's model, and resets layer names, which set the order of some sums."""
    keras.backend.clear_session()
    keras.utils.set_random_seed(seed)


def prepare_member(member: Prepares, seed: int) -> State:
    _start_afresh(seed)
    return member.prepare(seed)


def fit_word_vectors(corpus: FoldedCorpus, fold: int, method: str, seed: int) -> State:
    started = time.process_time()
    _start_afresh(seed)
    state = train_word_vectors(corpus.fields["words"][corpus.trains(fold)], method, seed)
    return state | {SECONDS: np.array(time.process_time() - started)}


def fit_member(
    corpus: FoldedCorpus,
    fold: int,
    member: Member | Rival,
    word_vectors: State,
    prepared: State,
    seed: int,
    cached: Fields | None = None,
) -> State:
    """The member's state, with its logits for the rows that it did not see."""
    started = time.process_time()
    _start_afresh(seed)
    fields = {**corpus.narrowed(member.reads).fields, **(cached or {})}
    trains = corpus.trains(fold)
    targets, groups = corpus.targets[trains], corpus.groups[trains]
    training = Fold(take(fields, trains), targets, groups, seed, word_vectors, prepared)
    if isinstance(member, Rival):
        held = take(fields, corpus.folds == fold)
        state = {HELD_OUT_LOGITS: member.fit_and_score(training, held)}
    else:
        state = member.fit(training)
        logits = score_rows(member.scorer([state]), take(fields, ~trains))
        held = corpus.folds[~trains] == fold
        state = state | {HELD_OUT_LOGITS: logits[held], UNSEEN_LOGITS: logits[~held]}
    return state | {SECONDS: np.array(time.process_time() - started)}
