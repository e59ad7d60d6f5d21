"""A corpus for toxicity and one for sarcasm, beside a gold set that is labelled for both."""

import dataclasses
import re
from collections import Counter

import numpy as np
import pandas as pd
from scipy.special import expit

from a2text import research
from a2text.research import Corpus
from ensembles.tasks import LABELS
from experiments.kit.experiment import Experiment

MEMBERS = ("char_cnn", "word_cnn", "char_rnn", "word_rnn", "stats_mlp", "tfidf")
SOURCES = {"toxic": "jigsaw", "sarcastic": "sarc-kaggle"}
WORD = re.compile(r"\w+")


class TwoCorpora:
    """Each model trains on four fifths of its corpora, and scores the rest and the gold set."""

    def __init__(self, experiment: Experiment) -> None:
        self.experiment = experiment
        self.names = ("tfidf",) if experiment.quick else MEMBERS
        sources = [*SOURCES.values(), "ucc:val", "ucc:test"]
        parts = [experiment.corpus(name).without_context() for name in sources]
        if most := experiment.options.rows:
            parts[:2] = [sample(part, int(most), experiment.seed) for part in parts[:2]]
        self.part = np.repeat([*SOURCES, "val", "test"], [len(part) for part in parts])
        merged = research.merge_corpora(parts)
        columns = [merged.label_names.index(label) for label in SOURCES]
        self.corpus = dataclasses.replace(
            merged,
            targets=merged.targets[:, columns],
            labels=tuple(merged.labels[i] for i in columns),
        )
        self.gold = np.isin(self.part, ["val", "test"])
        self.held = self.gold.copy()
        self.held[~self.gold] = experiment.folds(self.corpus.take(~self.gold)) == 0
        self.held_part = self.part[self.held]
        self.held_targets = self.corpus.scored_targets[self.held]

    def scores(
        self, key: str, corpus: Corpus, only: str | None = None
    ) -> dict[str, tuple[np.ndarray, np.ndarray]]:
        """Each member's and the stack's probabilities and decisions, on all held-out rows."""
        used = self.held | (self.part == only if only else True)
        folds = np.where(self.held[used], 0, -1)
        found = self.experiment.logits(
            key, corpus.take(used), {name: name for name in self.names}, folds
        )
        together = np.stack([logits[folds == 0] for logits in found.values()], 2)
        # The gold set has no say in any combiner.
        targets = np.where(self.gold[:, None], np.nan, corpus.scored_targets)[self.held]
        fifths = np.unique(self.corpus.groups[self.held], return_inverse=True)[1] % 5
        models = {name: together[:, :, [i]] for i, name in enumerate(found)} | {"stack": together}
        return {n: LABELS.cross_fitted_predictions(z, targets, fifths) for n, z in models.items()}

    def encoder_scores(self, rows: int) -> np.ndarray:
        """The encoder on a masked merge of ``rows`` from each. Only the gold rows get a score."""
        random = np.random.default_rng(self.experiment.seed)
        used = self.gold.copy()
        for label in SOURCES:
            used[random.permutation(np.flatnonzero((self.part == label) & ~self.held))[:rows]] = (
                True
            )
        folds = np.where(self.gold[used], 0, -1)
        logits = self.experiment.logits(
            "encoder", self.corpus.take(used), {"encoder": "encoder"}, folds
        )
        probability = np.zeros(self.corpus.targets.shape)
        probability[self.gold] = expit(logits["encoder"][folds == 0])
        return probability[self.held]

    def one_label(self, index: int) -> Corpus:
        corpus = self.corpus
        return dataclasses.replace(
            corpus, targets=corpus.targets[:, [index]], labels=(corpus.labels[index],)
        )

    def without_source_signal(self) -> Corpus:
        """Texts in lower case, less the words that mark a source but neither label."""
        words = pd.Series([set(WORD.findall(text.lower())) for text in self.corpus.texts])

        def leaning(one: np.ndarray, other: np.ndarray) -> pd.Series:
            sides = [words[rows & ~self.held] for rows in (one, other)]
            counts = (
                pd.DataFrame([Counter(w for row in side for w in row) for side in sides])
                .fillna(0)
                .T
            )
            shares = counts / [len(side) for side in sides] + 20 / sum(map(len, sides))
            return np.log(shares[0] / shares[1]).abs()

        marks = leaning(*(self.part == label for label in SOURCES)) > np.log(2.5)
        for target in self.corpus.targets.T:
            marks &= leaning(target == 1, target == 0).reindex(marks.index).fillna(0) < np.log(3)
        marking = set(marks.index[marks])
        texts = [
            WORD.sub(lambda w: "" if w[0] in marking else w[0], t.lower())
            for t in self.corpus.texts
        ]
        return dataclasses.replace(self.corpus, inputs={"text": np.array(texts, object)})


def sample(corpus: Corpus, size: int, seed: int) -> Corpus:
    """Up to ``size`` rows of ``corpus``, drawn with ``seed``, with the text alone."""
    chosen = np.random.default_rng(seed).permutation(len(corpus))[:size]
    return corpus.without_context().take(chosen)
