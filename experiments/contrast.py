"""Do the signals of contrast help A2Text-Net? The member with and without them, over five seeds."""

import dataclasses

import a2text
from a2text import research
from a2text.research import Row, with_margin
from a2text.text.options import SIGNAL_FAMILIES
from ensembles.seeds import difference, over_seeds
from ensembles.significance import Estimate, auc_estimate
from experiments.kit.experiment import Experiment
from experiments.kit.launching import launcher

CORPORA, SEEDS = ("riloff", "isarcasm"), 5
OF_CONTRAST = ("contrast", "intensity", "interjections", "reply")
FAMILIES = {
    "without": [family for family in SIGNAL_FAMILIES if family not in OF_CONTRAST],
    "with": [*SIGNAL_FAMILIES],
}


def auc(
    experiment: Experiment, name: str, corpus: research.Corpus, side: str, seed: int
) -> Estimate:
    settings: a2text.Settings = dataclasses.replace(experiment.settings, seed=seed)
    folds, options = (
        research.checked_folds(corpus, settings.folds, seed),
        {"a2text.families": FAMILIES[side]},
    )
    found = experiment.logits(name, corpus, {"a2text": "a2text"}, folds, seed=seed, set=options)
    return auc_estimate(corpus.targets[:, 0] == 1, found["a2text"][:, 0])


def study(experiment: Experiment) -> None:
    rows: list[Row] = []
    seeds = range(experiment.seed, experiment.seed + (2 if experiment.quick else SEEDS))
    for name in CORPORA[: 1 if experiment.quick else None]:
        corpus = experiment.corpus(name)
        found = {side: [auc(experiment, name, corpus, side, n) for n in seeds] for side in FAMILIES}
        gain = difference(found["with"], found["without"], corpus.groups, paired=True)
        means = {side: over_seeds(each, corpus.groups).value for side, each in found.items()}
        rows.append(
            {"corpus": name} | means | {"gain": with_margin(gain.value, gain.margin), "p": gain.p}
        )
    experiment.table(
        "AUC of a2text alone",
        rows,
        f"Out of fold, without and with the families {', '.join(OF_CONTRAST)}. The interval and p "
        "count both the rows and the seeds. Neither corpus has parents, so reply never fires.",
    )


main = launcher(study, "contrast", __doc__)

if __name__ == "__main__":
    main(None)
