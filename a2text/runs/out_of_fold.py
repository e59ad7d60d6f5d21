"""Training every member on every fold, saving each as it ends and skipping those already saved."""

import dataclasses
from collections.abc import Mapping

import numpy as np
from tqdm import tqdm

from a2text.members.protocol import Member, State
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
from ensembles.jobs import Job, LocalWorkers


@dataclasses.dataclass(frozen=True)
class OutOfFold:
    folder: RunFolder
    corpus: FoldedCorpus
    members: Mapping[str, Member]
    settings: Settings

    def train(self, workers: LocalWorkers, progress: bool) -> None:
        folds = range(self.settings.folds)
        # Dearest first, so that no core is left with one long job at the end.
        missing = [
            (name, fold)
            for name in reversed(list(self.members))
            for fold in folds
            if self.folder.saved(name, fold) is None
        ]
        later = [(name, fold) for name, fold in missing if self.members[name].uses_word_vectors]
        vectors = [
            (WORD_VECTORS, fold)
            for fold in sorted({fold for _, fold in later})
            if self.folder.saved(WORD_VECTORS, fold) is None
        ]
        first = vectors + [piece for piece in missing if piece not in later]
        total = len(first) + len(later)
        with tqdm(
            total=total, desc="Training", unit="fit", disable=not (progress and total)
        ) as bar:
            for stage in filter(None, (first, later)):
                for (name, fold), state in workers.run([self._job(*piece) for piece in stage]):
                    self.folder.save(name, fold, state)
                    bar.set_postfix_str(f"{name}, fold {fold + 1}", refresh=False)
                    bar.update()

    def _job(self, name: str, fold: int) -> Job:
        title, seed = f"{name} on fold {fold + 1}", job_seed(self.settings.seed, name, fold)
        if name == WORD_VECTORS:
            method = self.settings.embedding
            return Job((name, fold), title, fit_word_vectors, (self.corpus, fold, method, seed))
        member = self.members[name]
        vectors = self.folder.saved(WORD_VECTORS, fold) if member.uses_word_vectors else {}
        return Job((name, fold), title, fit_member, (self.corpus, fold, member, vectors, seed))

    def states(self, name: str) -> list[State]:
        saved = [self.folder.saved(name, fold) for fold in range(self.settings.folds)]
        return [state for state in saved if state is not None]

    def logits(self, name: str) -> np.ndarray:
        logits = np.empty(self.corpus.targets.shape, np.float32)
        for fold, state in zip(range(self.settings.folds), self.states(name), strict=True):
            logits[self.corpus.folds == fold] = state[HELD_OUT_LOGITS]
        return logits
