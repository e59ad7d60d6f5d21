"""Training every member on every fold, saving each as it ends and skipping those already saved."""

import logging
import time
from collections.abc import Sequence
from functools import cached_property

import numpy as np
from tqdm import tqdm

from a2text.corpora.corpus import Corpus
from a2text.fields import Fields, concatenate, corpus_fields, take
from a2text.members.protocol import Caches, Prepares, State
from a2text.members.table import Team
from a2text.runs.fold_jobs import (
    HELD_OUT_LOGITS,
    WORD_VECTORS,
    FoldedCorpus,
    fit_member,
    fit_word_vectors,
    job_seed,
    prepare_member,
)
from a2text.runs.folder import read_piece
from a2text.runs.writing import LockedFolder
from a2text.runtime import return_freed_memory
from a2text.settings import Settings
from ensembles.jobs import Job, Workers

log = logging.getLogger(__name__)

_PREPARED = ".prepared"
_ROWS_CACHED_TOGETHER = 4096
_MOST_ROWS_IN_MEMORY = 100_000

# The name of a member or of something that members need, and a fold.
Piece = tuple[str, int]


class OutOfFold:
    def __init__(
        self,
        folder: LockedFolder,
        corpus: Corpus,
        folds: np.ndarray,
        team: Team,
        settings: Settings,
    ) -> None:
        self.folder, self.team, self._settings = folder, team, settings
        self._rows, self._fold_of_row, self._folds = corpus, folds, range(folds.max() + 1)
        self._finished: set[Piece] = set()

    @cached_property
    def corpus(self) -> FoldedCorpus:
        """Analysed on first use, which finished work never needs."""
        rows = self._rows
        log.info("Analysing %s texts.", f"{len(rows):,}")
        reads = {field for member in self.team.members.values() for field in member.reads}
        fields = corpus_fields(reads, rows.inputs, self.team.text_path)
        if len(rows) > _MOST_ROWS_IN_MEMORY:
            fields = self.folder.mapped(fields)
            return_freed_memory()
        return FoldedCorpus(fields, rows.targets, rows.groups, self._fold_of_row)

    def _has(self, piece: Piece) -> bool:
        """A damaged piece counts as missing, so an earlier process's is read through once."""
        if piece not in self._finished and read_piece(self.folder.path, *piece) is not None:
            self._finished.add(piece)
        return piece in self._finished

    def missing(self, names: Sequence[str]) -> list[Piece]:
        pieces = [(name, fold) for name in names for fold in self._folds]
        return [piece for piece in pieces if not self._has(piece)]

    def train(
        self, names: Sequence[str], workers: Workers, progress: bool, deadline: float | None = None
    ) -> None:
        """``names`` are cheapest first."""
        # The dearest start first, so that no core is left with one long job at the end.
        fits = self.missing(names[::-1])
        if not fits:
            return
        needed = dict.fromkeys(need for piece in fits for need in self._needs(*piece).values())
        first = [need for need in needed if not self._has(need)]
        workers.warm_up()
        # Before the bar is drawn, and while the workers start.
        _ = self.corpus
        total = len(first) + len(fits)
        with tqdm(total=total, desc="Training", unit="fit", disable=not progress) as bar:
            for stage in filter(None, (first, fits)):
                members = dict.fromkeys(name for name, _ in stage)
                cached = {name: self._cache(name, workers, deadline) for name in members}
                if deadline is not None and time.time() >= deadline:
                    return
                jobs = [self._job(name, fold, cached[name]) for name, fold in stage]
                for (name, fold), state in workers.run(jobs, deadline):
                    self.folder.save(name, fold, state)
                    self._finished.add((name, fold))
                    bar.set_postfix_str(f"{name}, fold {fold + 1}", refresh=False)
                    bar.update()

    def _needs(self, name: str, fold: int) -> dict[str, Piece]:
        member = self.team.members[name]
        needs = {_PREPARED: (name + _PREPARED, 0)} if isinstance(member, Prepares) else {}
        return needs | ({WORD_VECTORS: (WORD_VECTORS, fold)} if member.uses_word_vectors else {})

    def _cache(self, name: str, workers: Workers, deadline: float | None) -> Fields:
        member = self.team.members.get(name)
        if member is None or not isinstance(member, Caches):
            return {}
        fields, rows = self.corpus.narrowed(member.reads).fields, np.arange(len(self.corpus.folds))
        if not member.worth_caching(fields):
            return {}
        parts = np.array_split(rows, 1 + len(rows) // _ROWS_CACHED_TOGETHER)
        jobs = [Job(i, name, member.cache, (take(fields, part),)) for i, part in enumerate(parts)]
        done = dict(workers.run(jobs, deadline))
        return (
            concatenate([done[job.key] for job in jobs], done[0]) if len(done) == len(jobs) else {}
        )

    def _job(self, name: str, fold: int, cached: Fields) -> Job:
        title, seed = f"{name} on fold {fold + 1}", job_seed(self._settings.seed, name, fold)
        if name == WORD_VECTORS:
            method = self._settings.embedding
            return Job((name, fold), title, fit_word_vectors, (self.corpus, fold, method, seed))
        member = self.team.members[name.removesuffix(_PREPARED)]
        if name.endswith(_PREPARED):
            return Job((name, fold), name, prepare_member, (member, seed))
        have = {
            kind: read_piece(self.folder.path, *need)
            for kind, need in self._needs(name, fold).items()
        }
        given = (have.get(WORD_VECTORS, {}), have.get(_PREPARED, {}), seed, cached)
        return Job((name, fold), title, fit_member, (self.corpus, fold, member, *given))

    def states(self, name: str) -> list[State]:
        saved = [read_piece(self.folder.path, name, fold) for fold in self._folds]
        return [state for state in saved if state is not None]

    def logits(self, states: Sequence[State]) -> np.ndarray:
        logits = np.full(self._rows.targets.shape, np.nan, np.float32)
        for fold, state in zip(self._folds, states, strict=True):
            logits[self._fold_of_row == fold] = state[HELD_OUT_LOGITS]
        return logits
