"""Which pretrained encoder suits a CPU, and what freezing its lower layers costs."""

import numpy as np

from ensembles.significance import estimates
from experiments.kit.experiment import Experiment
from experiments.kit.launching import launcher

CANDIDATES = (
    ("sentence-transformers/all-MiniLM-L6-v2", 6),
    ("intfloat/e5-small-v2", 6),
    ("sentence-transformers/all-MiniLM-L6-v2", 3),
    ("sentence-transformers/all-MiniLM-L12-v2", 6),
    ("google-bert/bert-base-uncased", 6),
)
TRAINING_ROWS, HELD_OUT_ROWS = 6000, 3000


def study(experiment: Experiment) -> None:
    corpus = experiment.corpus("headlines")
    held, random = experiment.folds(corpus) == 0, np.random.default_rng(experiment.seed)
    sides = [
        random.permutation(np.flatnonzero(side))[:size]
        for side, size in ((~held, TRAINING_ROWS), (held, HELD_OUT_ROWS))
    ]
    corpus, folds = corpus.take(np.concatenate(sides)), np.repeat([-1, 0], [len(s) for s in sides])
    truth, rows = corpus.targets[folds == 0, 0] == 1, []
    for name, layers in (
        [(experiment.options.encoder, 6)] if experiment.options.encoder else CANDIDATES
    ):
        key = f"{name.replace('/', '-')}-{layers}"
        found = experiment.logits(
            key, corpus, {"encoder": "encoder"}, folds, encoder=name, tuned_layers=layers
        )
        logits = found["encoder"][folds == 0, 0]
        scores = estimates(truth, logits, logits > 0)
        rows.append(
            {
                "encoder": name,
                "tuned layers": layers,
                "accuracy": scores["accuracy"].value,
                "95% interval": scores["accuracy"].interval(),
                "roc_auc": scores["roc_auc"].value,
                "seconds": float(np.load(experiment.work / key / "folds/encoder/0.npz")["seconds"]),
            }
        )
    experiment.table(
        "A subset of headlines",
        rows,
        f"One fit on {len(sides[0]):,} rows, scored on {len(truth):,} others. Seconds are one "
        "core's, for the fit and the scoring, without the one pass through frozen layers.",
    )


main = launcher(study, "encoders", __doc__, encoder="measure this one instead")

if __name__ == "__main__":
    main(None)
