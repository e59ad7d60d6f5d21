"""How long the presets take over 5,000 tweets, from a file to a saved model."""

import time
from pathlib import Path

import a2text
from a2text.research import Corpus, Row
from experiments.kit.experiment import Experiment
from experiments.kit.launching import launcher


def timed(folder: Path, corpus: Corpus, settings: a2text.Settings, jobs: int | None) -> Row:
    started = time.monotonic()
    run = a2text.train(corpus, folder / "run", settings, jobs=jobs, progress=True)
    return {
        "minutes": (time.monotonic() - started) / 60,
        "scored rows": run.metrics["stack"]["rows"],
        "roc_auc": run.metrics["stack"]["roc_auc"],
        "trained on every fold": ", ".join(run.record.members),
    }


def study(experiment: Experiment) -> None:
    corpus, rows = experiment.corpus("twitter").without_context(), []
    for preset in ["fast"] if experiment.quick else ["default", "large"]:
        settings = a2text.Settings(preset, folds=experiment.settings.folds, seed=experiment.seed)
        found = experiment.timings.once(preset, timed, corpus, settings, experiment.options.jobs)
        rows.append({"preset": preset} | found.value)
    experiment.table(
        "FigLang's tweets, without their threads",
        rows,
        "Five folds, with the encoders already downloaded. The tweets have 27 words on average, "
        "and an encoder's time grows with the number of words.",
    )


main = launcher(study, "training_time", __doc__)

if __name__ == "__main__":
    main(None)
