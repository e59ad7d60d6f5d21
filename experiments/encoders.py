"""Which pretrained encoder suits a CPU, and what freezing its lower layers costs."""

import numpy as np

import a2text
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
    corpus, own = experiment.corpus("headlines"), experiment.options.encoder
    held, random = experiment.folds(corpus) == 0, np.random.default_rng(experiment.seed)
    training, dev = (
        corpus.take(random.permutation(np.flatnonzero(side))[:size])
        for side, size in ((~held, TRAINING_ROWS), (held, HELD_OUT_ROWS))
    )
    runs = {
        f"{name}, top {layers}": a2text.train(
            training,
            experiment.work / f"{name.replace('/', '-')}-{layers}",
            a2text.Settings(
                members="encoder", folds=1, seed=experiment.seed, encoder=name, tuned_layers=layers
            ),
            dev=dev,
            jobs=1,
        )
        for name, layers in ([(own, 6), (own, 1)] if own else CANDIDATES)
    }
    found = a2text.compare(runs)
    experiment.table(
        "A subset of headlines",
        [
            row | {"seconds": float(np.load(run.path / "folds/encoder/0.npz")["seconds"])}
            for row, run in zip(found.rows(), runs.values(), strict=True)
        ],
        f"One fit on {len(training):,} rows. {' '.join(found.notes())} Seconds are one core's, for "
        "the fit and the scoring, without the one pass through frozen layers.",
    )


main = launcher(study, "encoders", __doc__, encoder="measure this one instead")

if __name__ == "__main__":
    main(None)
