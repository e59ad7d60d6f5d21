"""Train on one corpus and test on another; and whether training on several transfers better."""

import numpy as np
from matplotlib.figure import Figure

from a2text import research
from a2text.research import Corpus
from ensembles.significance import auc_estimate
from experiments.kit.experiment import Experiment
from experiments.kit.launching import launcher

CORPORA = ("headlines", "ghosh", "riloff", "isarcasm", "reddit", "sarc-kaggle")
TOGETHER = "all the others"


def study(experiment: Experiment) -> None:
    names = CORPORA[: 2 if experiment.quick else None]
    member, trainings, tests = experiment.options.member or "tfidf", {}, {}
    for name in names:
        corpus = experiment.corpus(name).without_context()
        held = experiment.folds(corpus) == 0
        trainings[name], tests[name] = corpus.take(~held), corpus.take(held)
    every_test = research.merge_corpora(list(tests.values()))
    for name, corpus in trainings.items():
        apart = ~research.overlap(corpus.word_sets, every_test.word_sets)
        trainings[name] = corpus.take(apart)

    def aucs(key: str, training: list[Corpus], tested: list[str]) -> dict[str, float]:
        parts = [*training, *(tests[name] for name in tested)]
        part = np.repeat([""] * len(training) + tested, [len(one) for one in parts])
        corpus = research.merge_corpora(parts)
        folds = np.where(part == "", -1, 0)
        logits = experiment.logits(key, corpus, {member: member}, folds)[member]
        return {
            n: auc_estimate(corpus.targets[part == n, 0] == 1, logits[part == n, 0]).value
            for n in tested
        }

    found = {name: aucs(name, [trainings[name]], list(names)) for name in names}
    found[TOGETHER] = {}
    for name in names:
        rest = [corpus for other, corpus in trainings.items() if other != name]
        found[TOGETHER] |= aucs(f"not {name}", rest, [name])
    others = {name: [found[source][name] for source in names if source != name] for name in names}
    summary = {
        "mean of the others, one at a time": {
            name: float(np.mean(v)) for name, v in others.items()
        },
        "best of the others": {name: max(values) for name, values in others.items()},
    }
    experiment.table(
        f"AUC of the {member} member",
        [{"trained on": source} | scores for source, scores in (found | summary).items()],
        "Each column is a held-out fifth of one corpus. Chance is 0.5.",
    )
    experiment.table(
        "Rows",
        [{"corpus": n, "training": len(trainings[n]), "test": len(tests[n])} for n in names],
        "Training rows that copy a test row of any corpus are removed.",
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


main = launcher(study, "transfer", __doc__, member="the member to train; default: tfidf")

if __name__ == "__main__":
    main(None)
