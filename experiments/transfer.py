"""Train on one corpus and test on another; and whether training on several transfers better."""

from a2text.training.benchmarking.transfer import transfer_table
from experiments.kit.experiment import Experiment
from experiments.kit.launching import launcher

CORPORA = ("headlines", "ghosh", "riloff", "isarcasm", "reddit", "sarc-kaggle")


def study(experiment: Experiment) -> None:
    corpora = {name: experiment.corpus(name) for name in CORPORA[: 3 if experiment.quick else None]}
    options, folder = experiment.options, experiment.cache.folder("folds")
    table = transfer_table(
        corpora, options.member or "tfidf", folder, experiment.settings, options.jobs, True
    )
    experiment.show("heat_map", table)


main = launcher(study, "transfer", __doc__, member="the member to train; default: tfidf")

if __name__ == "__main__":
    main(None)
