"""Training every member on every fold, saving each as it ends and skipping those already saved."""

import logging
from collections.abc import Mapping

import numpy as np
from tqdm import tqdm

from a2text.corpora.corpus import Corpus
from a2text.fields import corpus_fields
from a2text.members.protocol import Member, Prepares, Rival, State
from a2text.runs.fold_jobs import (
    HELD_OUT_LOGITS,
    WORD_VECTORS,
    FoldedCorpus,
    fit_member,
    fit_word_vectors,
    job_seed,
)
from a2text.runs.folder import RunFolder
from a2text.settings import Settings
from a2text.text.options import TextOptions
from ensembles.jobs import Job, LocalWorkers

log = logging.getLogger(__name__)

_PREPARED = ".prepared"

# The name of a member or of something that members need, and a fold.
Piece = tuple[str, int]


class OutOfFold:
    def __init__(
        self,
        folder: RunFolder,
        corpus: Corpus,
        folds: np.ndarray,
        members: Mapping[str, Member | Rival],
        settings: Settings,
        options: TextOptions,
    ) -> None:
        self.folder, self.members, self._settings = folder, members, settings
        self.options = options
        self._folds = range(folds.max() + 1)
        log.info("Analysing %s texts.", f"{len(corpus):,}")
        fields = corpus_fields(
            {f for one in members.values() for f in one.reads}, corpus.inputs, options
        )
        self.corpus = FoldedCorpus(fields, corpus.targets, corpus.groups, folds)

    def train(self, workers: LocalWorkers, progress: bool) -> None:
        # Dearest first, so that no core is left with one long job at the end.
        wanted = [(name, fold) for name in reversed(list(self.members)) for fold in self._folds]
        missing = [piece for piece in wanted if self.folder.saved(*piece) is None]
        needed = dict.fromkeys(need for piece in missing for need in self._needs(*piece).values())
        first = [need for need in needed if self.folder.saved(*need) is None]
        later = [piece for piece in missing if set(self._needs(*piece).values()) & set(first)]
        first += [piece for piece in missing if piece not in later]
        total = len(first) + len(later)
        with tqdm(
            total=total, desc="Training", unit="fit", disable=not (progress and total)
        ) as bar:
            for stage in filter(None, (first, later)):
                for (name, fold), state in workers.run([self._job(*piece) for piece in stage]):
                    self.folder.save(name, fold, state)
                    bar.set_postfix_str(f"{name}, fold {fold + 1}", refresh=False)
                    bar.update()

    def _needs(self, name: str, fold: int) -> dict[str, Piece]:
        member = self.members[name]
        needs = {_PREPARED: (name + _PREPARED, 0)} if isinstance(member, Prepares) else {}
        return needs | ({WORD_VECTORS: (WORD_VECTORS, fold)} if member.uses_word_vectors else {})

    def _job(self, name: str, fold: int) -> Job:
        title, seed = f"{name} on fold {fold + 1}", job_seed(self._settings.seed, name, fold)
        if name == WORD_VECTORS:
            method = self._settings.embedding
            return Job((name, fold), title, fit_word_vectors, (self.corpus, fold, method, seed))
        member = self.members[name.removesuffix(_PREPARED)]
        if name.endswith(_PREPARED) and isinstance(member, Prepares):
            return Job((name, fold), name, member.prepare, (seed,))
        have = {kind: self.folder.saved(*need) for kind, need in self._needs(name, fold).items()}
        given = (have.get(WORD_VECTORS, {}), have.get(_PREPARED, {}))
        return Job((name, fold), title, fit_member, (self.corpus, fold, member, *given, seed))

    def states(self, name: str) -> list[State]:
        saved = [self.folder.saved(name, fold) for fold in self._folds]
        return [state for state in saved if state is not None]

    def logits(self, name: str) -> np.ndarray:
        logits = np.full(self.corpus.targets.shape, np.nan, np.float32)
        for fold, state in zip(self._folds, self.states(name), strict=True):
            logits[self.corpus.folds == fold] = state[HELD_OUT_LOGITS]
        return logits
