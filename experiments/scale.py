"""Time and memory as corpora grow: training, predicting, and a quarter of a million authors."""

from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from a2text.research import Corpus, Row
from experiments.kit.experiment import Experiment
from experiments.kit.launching import launcher
from experiments.kit.timing import A2TEXT, export_megabytes, watch


def grown(corpus: Corpus, rows: int, seed: int) -> pd.DataFrame:
    """Each row is the opening of one text and the ending of another with the same label."""
    random, labels = np.random.default_rng(seed), corpus.targets[:, 0].astype(int)
    words = [text.split() for text in corpus.texts]
    first, second = random.integers(len(words), size=(2, rows))
    for label in (0, 1):
        alike = labels[first] == label
        second[alike] = random.choice(np.flatnonzero(labels == label), alike.sum())
    halves = ((words[a], words[b]) for a, b in zip(first.tolist(), second.tolist(), strict=True))
    texts = [" ".join(a[: (len(a) + 1) // 2] + b[len(b) // 2 :]) for a, b in halves]
    return pd.DataFrame({"text": texts, "label": labels[first], "author": np.arange(rows)})


def train(path: Path, out: Path, options: str) -> Row:
    found = watch(*A2TEXT, "train", path, "--overwrite", "--out", out, *options.split())
    return found | {"export MB": export_megabytes(out)}


def study(experiment: Experiment) -> None:
    corpus, work = experiment.corpus("headlines"), experiment.work

    def file(size: int) -> Path:
        path = work / f"{size}.csv"
        if not path.exists():
            grown(corpus, size, experiment.seed).to_csv(path, index=False)
        return path

    largest = int(experiment.options.largest or 1_000_000)
    trainings = [("--preset fast", size) for size in sorted({min(25_000, largest), largest})]
    trainings.append(("--members history,cascade --author author --folds 2", 250_000))
    predictions = [100_000, 1_000_000]
    if experiment.quick:
        trainings, predictions = [("--members tfidf --folds 2", 200)], []
    rows = []
    for number, (options, size) in enumerate(trainings):
        measure = partial(train, file(size), work / f"run{number}", options)
        rows.append(
            {"command": f"train {options}", "rows": size}
            | experiment.once(f"train {size} {options}", measure)
        )
    for size in predictions:
        measure = partial(watch, *A2TEXT, "predict", work / "run0", file(size))
        rows.append(
            {"command": "predict", "rows": size} | experiment.once(f"predict{size}", measure)
        )
    note = (
        "Rows are spliced from headlines, so no accuracy is given. Each has an author of its own."
    )
    experiment.table("Whole commands", rows, note)


main = launcher(study, "scale", __doc__, largest="the most rows to train on; default: a million")

if __name__ == "__main__":
    main(None)
