"""Finding comments that are both toxic and sarcastic, from one corpus for each."""

import dataclasses
import re
from collections import Counter
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit

from a2text import research
from a2text.research import Corpus
from ensembles.combining import cross_fitted_predictions
from ensembles.metrics import binary_scores, roc_auc
from ensembles.significance import auc_estimate, paired_p
from experiments.kit import Experiment, Row, launcher

MEMBERS = ("char_cnn", "word_cnn", "char_rnn", "word_rnn", "stats_mlp", "tfidf")
SOURCES = {"toxic": "jigsaw", "sarcastic": "sarc-kaggle"}
IDENTITY_TERMS = r"\b(?:gay|lesbian|homosexual|black|muslim|jew|jewish)s?\b"
ENCODER_ROWS = 3000
WORD = re.compile(r"\w+")


class Study:
    """Each model trains on four fifths of its corpora, and scores the rest and the gold set."""

    def __init__(self, experiment: Experiment) -> None:
        self.experiment = experiment
        self.names = ("tfidf",) if experiment.quick else MEMBERS
        sources = [*SOURCES.values(), "ucc:val", "ucc:test"]
        parts = [experiment.corpus(name).without_context() for name in sources]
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
        return {n: cross_fitted_predictions(z, targets, fifths) for n, z in models.items()}

    def encoder_scores(self) -> np.ndarray:
        """A masked merge of small samples through the encoder. Only the gold rows get a score."""
        random = np.random.default_rng(self.experiment.seed)
        used = self.gold.copy()
        for label in SOURCES:
            used[
                random.permutation(np.flatnonzero((self.part == label) & ~self.held))[:ENCODER_ROWS]
            ] = True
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


def text_options(study: Study) -> None:
    experiment, rows = study.experiment, []
    changes: dict[str, Row] = {
        "as written": {},
        "abusive words folded": {"abusive_words": "packaged"},
        "stop words dropped": {"drop_stop_words": True},
    }
    for title, change in list(changes.items())[2 * experiment.quick :]:
        row: Row = {"text": title}
        for index, label in enumerate(SOURCES):
            used = study.part == label
            corpus, held = study.one_label(index).take(used), study.held[used]
            models = {name: name for name in ("word_cnn", "tfidf")[experiment.quick :]}
            found = experiment.logits(
                f"{label} {title}", corpus, models, np.where(held, 0, -1), **change
            )
            scored = held & np.isfinite(corpus.scored_targets[:, 0])
            truth = corpus.targets[scored, 0] == 1
            row |= {f"{label}, {name}": roc_auc(truth, z[scored, 0]) for name, z in found.items()}
        rows.append(row)
    experiment.table("Text options", rows, "AUC on a held-out fifth of each corpus.")


def run(experiment: Experiment) -> None:
    study = Study(experiment)
    corpus, part = study.corpus, study.part[study.held]
    targets = corpus.scored_targets[study.held]
    alone = [study.scores(label, study.one_label(i), label) for i, label in enumerate(SOURCES)]
    naive = dataclasses.replace(corpus, targets=np.nan_to_num(corpus.targets))
    systems: dict[str, dict[str, Any]] = {
        "separate": {
            n: tuple(map(np.hstack, zip(alone[0][n], alone[1][n], strict=True))) for n in alone[0]
        },
        "naive merge": study.scores("naive", naive),
        "masked merge": study.scores("masked", corpus),
        "masked, no source words": study.scores("unmarked", study.without_source_signal()),
    }

    for i, (label, source) in enumerate(SOURCES.items()):
        own, rows = part == label, []
        for name in systems["separate"]:
            found = {
                s: binary_scores(targets[own, i], *(x[own, i] for x in m[name]))
                for s, m in systems.items()
            }
            rows.append(
                {"model": name}
                | {metric: found["separate"][metric] for metric in ("accuracy", "f1")}
                | {f"AUC, {system}": scores["roc_auc"] for system, scores in found.items()}
            )
        note = "A held-out fifth. Accuracy and F1 are the separate models'."
        experiment.table(f"{label.capitalize()}, on {source}", rows, note)

    both = (targets == 1).all(1)
    val, test = part == "val", part == "test"
    experiment.table(
        "Toxic and sarcastic, on the gold test set",
        [
            {"model": name}
            | {s: roc_auc(both[test], m[name][0][test].prod(1)) for s, m in systems.items()}
            for name in systems["separate"]
        ],
        f"AUC of the product of the two scores; {both[test].sum()} of {test.sum():,} are both.",
    )
    stacks = {system: models["stack"][0] for system, models in systems.items()}
    if not experiment.quick:
        stacks[f"masked merge, encoder alone, {ENCODER_ROWS:,} rows of each"] = (
            study.encoder_scores()
        )
    joint = {system: probability.prod(1) for system, probability in stacks.items()}
    chosen = max(joint, key=lambda system: roc_auc(both[val], joint[system][val]) or 0)
    joint["toxicity score alone"] = stacks[chosen][:, 0]
    aucs = {system: auc_estimate(both[test], scores[test]) for system, scores in joint.items()}
    experiment.table(
        "Whole systems on the gold set",
        [
            {
                "system": system,
                "val AUC": roc_auc(both[val], joint[system][val]),
                "test AUC": estimate.value,
                "95% interval": estimate.interval(),
                "p against naive": None
                if system == "naive merge"
                else paired_p(estimate, aucs["naive merge"]),
            }
            | {
                f"AUC, {label}": roc_auc(targets[test, i] == 1, stacks[system][test, i])
                for i, label in enumerate(SOURCES)
                if system in stacks
            }
            for system, estimate in aucs.items()
        ],
        f"Chosen on val: {chosen}. The last row is its toxicity score.",
    )

    clean = (part == "toxic") & (targets[:, 0] == 0)
    naming = pd.Series(corpus.texts[study.held]).str.contains(IDENTITY_TERMS, case=False).to_numpy()
    flagged = systems["separate"]["stack"][1][:, 0]
    experiment.table(
        "Clean Jigsaw comments that are flagged as toxic",
        [
            {"comments": title, "rows": int(rows.sum()), "flagged": float(flagged[rows].mean())}
            for title, rows in (
                ("with an identity term", clean & naming),
                ("others", clean & ~naming),
            )
            if rows.any()
        ],
        "The terms are gay, lesbian, homosexual, black, Muslim, Jew and Jewish.",
    )
    text_options(study)


main = launcher(run, "toxic_sarcasm", __doc__)

if __name__ == "__main__":
    main(None)
