"""What the default preset gains from its probe, and whether its stack holds up, on few rows."""

import dataclasses
from typing import Any

import numpy as np

import a2text
from a2text.research import Row
from ensembles.metrics import calibration_error, roc_auc
from experiments.kit.experiment import Experiment
from experiments.kit.launching import launcher

HELD_OUT_ROWS = 2000
# Each corpus with its numbers of training rows. The seed grows by one from corpus to corpus.
SIZES = {
    "headlines": (200, 500, 1000, 5000),
    "ghosh": (200, 500, 1000, 5000),
    "reddit": (200, 500, 1000),
    "isarcasm": (500,),
    "sarc-kaggle": (5000,),
}


def measure(experiment: Experiment, name: str, size: int, seed: int) -> Row:
    corpus = experiment.corpus(name).without_context()
    groups = np.random.default_rng(seed).permutation(corpus.groups.max() + 1)[corpus.groups]
    order = np.argsort(groups, kind="stable")
    training, held = corpus.take(order[:size]), corpus.take(order[size:][-HELD_OUT_ROWS:])
    settings = dataclasses.replace(experiment.settings, seed=seed)
    # The ready model has learned from these corpora, so it would flatter the result.
    changes: Row = {"preset": "default", "from_run": "none"}
    changes = {"members": ("tfidf", "stats_mlp")} if experiment.quick else changes

    def train(**changes: Any) -> a2text.Run:
        own = dataclasses.replace(settings, **changes)
        return a2text.train(training, experiment.cache.folder(f"{name} {size}", training, own), own)

    run = train(**changes)
    truth, stack = held.targets[:, 0] == 1, run.probabilities(held.inputs)[:, 0]
    members = {m: p[:, 0] for m, p in run.member_probabilities(held.inputs).items()}
    if "tfidf" not in members:
        members["tfidf"] = train(members="tfidf").member_probabilities(held.inputs)["tfidf"][:, 0]
    aucs = {member: roc_auc(truth, scores) or 0.5 for member, scores in members.items()}
    return {
        "corpus": name,
        "rows": size,
        "stack": roc_auc(truth, stack),
        "tfidf": aucs["tfidf"],
        "best member": max(aucs.values()),
        "which": max(aucs, key=lambda member: aucs[member]),
        "ece": calibration_error(truth, stack),
        "true share": float(truth.mean()),
        "share flagged": float((stack >= run.thresholds[0]).mean()),
    }


def study(experiment: Experiment) -> None:
    rows = [
        measure(experiment, name, size, seed)
        for seed, (name, sizes) in enumerate(
            ({"reddit": (100,)} if experiment.quick else SIZES).items(), experiment.seed
        )
        for size in sizes
    ]
    means = [
        {"rows": size, "runs": len(some := [row for row in rows if row["rows"] == size])}
        | {key: float(np.mean([r[key] for r in some])) for key in ("stack", "tfidf", "best member")}
        for size in sorted({row["rows"] for row in rows})
    ]
    experiment.table(
        "Mean AUC", means, "Over the runs below, each with a corpus and a seed of its own."
    )
    experiment.table(
        "Each run",
        rows,
        f"The export's scores on {HELD_OUT_ROWS:,} other rows, from the text alone. The best "
        "member is the best on those rows, among tfidf and those that the export holds.",
    )


main = launcher(study, "few_rows", __doc__)

if __name__ == "__main__":
    main(None)
