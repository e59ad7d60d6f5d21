"""Train on one corpus and test on another; and whether training on several transfers better."""

import numpy as np
from matplotlib.figure import Figure

from a2text import research
from a2text.research import Corpus
from ensembles.significance import auc_estimate
from experiments.kit import Experiment, launcher

CORPORA = ("headlines", "ghosh", "riloff", "isarcasm", "reddit", "sarc-kaggle")
TRAINING_ROWS, TEST_ROWS = 8000, 2000
TOGETHER = "all the others"


def study(experiment: Experiment) -> None:
    names = CORPORA[: 2 if experiment.quick else None]
    trainings, tests = {}, {}
    for name in names:
        corpus = experiment.corpus(name).without_context()
        held = research.checked_folds(corpus, 4, experiment.seed) == 0
        trainings[name] = corpus.take(~held)
        tests[name] = experiment.sample(corpus.take(held), TEST_ROWS)
    every_test = research.merge_corpora(list(tests.values()))
    for name, corpus in trainings.items():
        apart = ~research.overlap(corpus.fingerprints, every_test.fingerprints)
        trainings[name] = experiment.sample(corpus.take(apart), TRAINING_ROWS)

    def aucs(key: str, training: list[Corpus], tested: list[str]) -> dict[str, float]:
        parts = [*training, *(tests[name] for name in tested)]
        part = np.repeat([""] * len(training) + tested, [len(one) for one in parts])
        corpus = research.merge_corpora(parts)
        logits = experiment.logits(key, corpus, {"tfidf": "tfidf"}, np.where(part == "", -1, 0))[
            "tfidf"
        ]
        return {
            n: auc_estimate(corpus.targets[part == n, 0] == 1, logits[part == n, 0]).value
            for n in tested
        }

    found = {name: aucs(name, [trainings[name]], list(names)) for name in names}
    found[TOGETHER] = {
        name: aucs(f"not {name}", [c for other, c in trainings.items() if other != name], [name])[
            name
        ]
        for name in names
    }
    others = {name: [found[source][name] for source in names if source != name] for name in names}
    summary = {
        "mean of the others, one at a time": {
            name: float(np.mean(v)) for name, v in others.items()
        },
        "best of the others": {name: max(values) for name, values in others.items()},
    }
    experiment.table(
        "AUC of the tfidf member",
        [{"trained on": source} | scores for source, scores in (found | summary).items()],
        f"Columns are test sets of up to {TEST_ROWS:,} rows. Each corpus trains on up to "
        f"{TRAINING_ROWS:,} other rows, less any that copy a test row of any corpus.",
    )
    matrix = np.array([list(scores.values()) for scores in found.values()])
    axes = Figure((7, 5), layout="constrained").subplots()
    axes.imshow(matrix, cmap="Blues", vmin=0.5, vmax=1.15)
    axes.set(xticks=range(len(names)), xticklabels=names, xlabel="tested on")
    axes.set(yticks=range(len(found)), yticklabels=list(found), ylabel="trained on")
    axes.tick_params(labelsize=8)
    for (row, column), value in np.ndenumerate(matrix):
        axes.text(column, row, f"{value:.2f}", ha="center", va="center")
    experiment.plot("heat_map", axes.figure)


main = launcher(study, "transfer", __doc__)

if __name__ == "__main__":
    main(None)
