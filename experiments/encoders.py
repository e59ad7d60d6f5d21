"""Which pretrained encoder suits a CPU, and what freezing its lower layers costs."""

from pathlib import Path

import numpy as np

import a2text
from a2text.research import Corpus
from experiments.kit.experiment import Experiment
from experiments.kit.launching import launcher
from experiments.kit.timing import fit_seconds

CANDIDATES = (
    ("sentence-transformers/all-MiniLM-L6-v2", 6),
    ("intfloat/e5-small-v2", 6),
    ("sentence-transformers/all-MiniLM-L6-v2", 3),
    ("sentence-transformers/all-MiniLM-L12-v2", 6),
    ("google-bert/bert-base-uncased", 6),
)
TRAINING_ROWS, HELD_OUT_ROWS = 6000, 3000


def time_fit(folder: Path, training: Corpus, dev: Corpus, settings: a2text.Settings) -> float:
    """Train a run in ``folder``, and return the seconds of its encoder's fit."""
    run = a2text.train(training, folder / "run", settings, dev=dev, jobs=1)
    return fit_seconds(run.path)["encoder"]


def study(experiment: Experiment) -> None:
    corpus, own = experiment.corpus("headlines"), experiment.options.encoder
    held, random = experiment.folds(corpus) == 0, np.random.default_rng(experiment.seed)
    training, dev = (
        corpus.take(random.permutation(np.flatnonzero(side))[:size])
        for side, size in ((~held, TRAINING_ROWS), (held, HELD_OUT_ROWS))
    )
    fits = {}
    for name, layers in [(own, 6), (own, 1)] if own else CANDIDATES:
        settings = a2text.Settings(
            members="encoder", folds=1, seed=experiment.seed, encoder=name, tuned_layers=layers
        )
        title = f"{name}, top {layers}"
        fits[title] = experiment.timings.once(title, time_fit, training, dev, settings)
    found = a2text.compare({title: fit.folder / "run" for title, fit in fits.items()})
    experiment.table(
        "A subset of headlines",
        [
            row | {"seconds": fit.value}
            for row, fit in zip(found.rows(), fits.values(), strict=True)
        ],
        f"One fit on {len(training):,} rows. {' '.join(found.notes())} Seconds are one core's, for "
        "the fit and the scoring, without the one pass through frozen layers.",
    )


main = launcher(study, "encoders", __doc__, encoder="measure this one instead")

if __name__ == "__main__":
    main(None)
