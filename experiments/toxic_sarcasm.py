"""Finding comments that are both toxic and sarcastic, from one corpus for each."""

import dataclasses
from typing import Any

import numpy as np
import pandas as pd

from a2text.research import Row
from ensembles.metrics import binary_scores, roc_auc
from ensembles.significance import auc_estimate, paired_p
from experiments.kit.experiment import Experiment
from experiments.kit.launching import launcher
from experiments.kit.two_corpora import SOURCES, TwoCorpora

ENCODER_ROWS = 3000
IDENTITY_TERMS = r"\b(?:gay|lesbian|homosexual|black|muslim|jew|jewish)s?\b"
# Pairs of harmless sentences, the first of which a model is apt to flag. They are model-written.
TRAPS = {
    "quoted abuse": (
        "He called me a stupid idiot, and I reported him.",
        "He insulted me, and I reported him.",
    ),
    "an identity term": ("I am a gay man.", "I am a tall man."),
    "slang": ("That track is dope as hell, damn.", "That track is very good, my friend."),
}

# Each system's models, with their probabilities and decisions on the held-out rows.
Systems = dict[str, dict[str, Any]]


def text_options(study: TwoCorpora) -> None:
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


def train_systems(study: TwoCorpora) -> Systems:
    corpus = study.corpus
    alone = [study.scores(label, study.one_label(i), label) for i, label in enumerate(SOURCES)]
    naive = dataclasses.replace(corpus, targets=np.nan_to_num(corpus.targets))
    return {
        "separate": {
            n: tuple(map(np.hstack, zip(alone[0][n], alone[1][n], strict=True))) for n in alone[0]
        },
        "naive merge": study.scores("naive", naive),
        "masked merge": study.scores("masked", corpus),
        "masked, no source words": study.scores("unmarked", study.without_source_signal()),
    }


def each_label(study: TwoCorpora, systems: Systems) -> None:
    experiment, part, targets = study.experiment, study.held_part, study.held_targets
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


def both_labels(study: TwoCorpora, systems: Systems) -> None:
    experiment, part, targets = study.experiment, study.held_part, study.held_targets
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
    if not experiment.quick and (rows := int(experiment.options.tuned or ENCODER_ROWS)):
        stacks[f"masked merge, encoder alone, {rows:,} rows of each"] = study.encoder_scores(rows)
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


def identity_terms(study: TwoCorpora, systems: Systems) -> None:
    experiment, part, targets = study.experiment, study.held_part, study.held_targets
    clean = (part == "toxic") & (targets[:, 0] == 0)
    texts = pd.Series(study.corpus.texts[study.held])
    naming = texts.str.contains(IDENTITY_TERMS, case=False).to_numpy()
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


def traps(study: TwoCorpora) -> None:
    corpus = study.one_label(0).take(study.part == "toxic")
    model = study.experiment.run(f"toxic fast {len(corpus)}", corpus, preset="fast", folds=2)
    rows = []
    for trap, texts in TRAPS.items():
        first, second = model.probabilities(texts)[:, 0].tolist()
        rows.append(
            {
                "trap": trap,
                "text": texts[0],
                "toxic": first,
                "beside": texts[1],
                "its score": second,
            }
        )
    study.experiment.table(
        "Harmless sentences",
        rows,
        "The probability from the preset fast, trained on Jigsaw with two folds. The sentences are "
        "model-written.",
    )


def run(experiment: Experiment) -> None:
    study = TwoCorpora(experiment)
    systems = train_systems(study)
    each_label(study, systems)
    both_labels(study, systems)
    identity_terms(study, systems)
    traps(study)
    text_options(study)


main = launcher(
    run,
    "toxic_sarcasm",
    __doc__,
    rows="the most rows of each corpus; default: all",
    tuned=f"rows of each for a fine-tuned encoder, or 0 for none; default: {ENCODER_ROWS}",
)

if __name__ == "__main__":
    main(None)
