"""Training and serving speed on headlines, beside fastText and scikit-learn's TF-IDF."""

import importlib.util
import re
import subprocess
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

import a2text
from experiments.baselines import WORDS_AND_MARKS, ngram_tfidf
from experiments.kit import Experiment, Row, launcher
from experiments.timing import A2TEXT, export_megabytes, seconds, watch

Scorer = Callable[[list[str]], Any]
TOKEN = re.compile(WORDS_AND_MARKS)


def spaced(texts: list[str]) -> list[str]:
    return [" ".join(TOKEN.findall(text.lower())) for text in texts]


def train_fasttext(texts: list[str], labels: np.ndarray, path: Path) -> Scorer:
    path.write_text(
        "".join(f"__label__{y} {t}\n" for y, t in zip(labels, spaced(texts), strict=True)), "utf-8"
    )
    model = importlib.import_module("fasttext").train_supervised(
        str(path), wordNgrams=2, epoch=10, lr=0.5, dim=20, verbose=0
    )
    return lambda new: [found[0] == "__label__1" for found in model.predict(spaced(new))[0]]


def served(run: a2text.Run) -> Scorer:
    return lambda texts: run.probabilities({"text": texts})


def serving_row(name: str, score: Scorer, texts: list[str], accuracy: float, quick: bool) -> Row:
    score(texts)
    rate = len(texts) / np.median(seconds(lambda: score(texts), 1 if quick else 3))
    single = [seconds(partial(score, [text]))[0] * 1000 for text in texts[: 5 if quick else 300]]
    return {
        "model": name,
        "accuracy": float(accuracy),
        "texts/s": float(rate),
        "one text, median ms": float(np.median(single)),
        "99th percentile ms": float(np.quantile(single, 0.99)),
    }


def study(experiment: Experiment) -> None:
    corpus, work, quick = experiment.corpus("headlines"), experiment.work, experiment.quick
    labels, held = corpus.targets[:, 0].astype(int), experiment.folds(corpus) == 0
    pd.DataFrame({"text": corpus.texts, "label": labels}).to_csv(work / "rows.csv", index=False)
    known, new, texts = (
        corpus.texts[~held].tolist(),
        corpus.texts[held].tolist(),
        corpus.texts.tolist(),
    )

    tfidf = make_pipeline(ngram_tfidf(), LogisticRegression(C=5, max_iter=1000))
    unit = float(np.median(seconds(lambda: tfidf.fit(known, labels[~held]), 3)))
    rows: list[Row] = [{"training": "one TF-IDF fit", "seconds": unit}]
    presets = (
        {"default": ["--members", "tfidf"]}
        if quick
        else {"default": [], "fast": ["--preset", "fast"]}
    )
    for preset, options in presets.items():
        command: tuple[object, ...] = (
            *A2TEXT,
            "train",
            work / "rows.csv",
            "--out",
            work / preset,
            "--overwrite",
            *options,
        )
        command += ("--seed", str(experiment.seed), "--folds", str(experiment.settings.folds))
        found = experiment.once(preset, partial(watch, *command))
        accuracy = a2text.Run(work / preset).metrics["stack"]["accuracy"]
        rows.append(
            {
                "training": preset,
                **found,
                "TF-IDF fits": found["seconds"] / unit,
                "accuracy": accuracy,
            }
        )
    experiment.table(
        "Training",
        rows,
        "Whole commands over all folds. The TF-IDF fit is on one fold's training rows.",
    )

    teachers = {"default": work / "default"} | (
        {"best": Path(best)} if (best := experiment.options.best) else {}
    )
    rows = [
        serving_row(
            "scikit-learn TF-IDF", tfidf.predict_proba, texts, tfidf.score(new, labels[held]), quick
        )
    ]
    # It needs a C++ compiler, so no extra installs it.
    if importlib.util.find_spec("fasttext"):
        fast_text = train_fasttext(known, labels[~held], work / "fasttext.txt")
        rows.append(
            serving_row(
                "fastText", fast_text, texts, np.mean(fast_text(new) == labels[held]), quick
            )
        )
    else:
        rows.append({"model": "fastText: not installed"})
    for name, path in teachers.items():
        teacher, place = a2text.Run(path), work / f"student of {name}"
        student = (
            a2text.Run(place) if place.exists() else a2text.distill(teacher, place, progress=True)
        )
        for title, run, part in (
            (f"{name} stack", teacher, "teacher"),
            (place.name, student, "stack"),
        ):
            some = texts[:2000] if title == "best stack" else texts
            row = serving_row(title, served(run), some, student.metrics[part]["accuracy"], quick)
            rows.append(row | {"MB": export_megabytes(run.path)})
    experiment.table(
        "Serving",
        rows,
        "From raw strings, in this process. Accuracy is on one fold that no model trained on. "
        "fastText's time includes tokenising in Python, and it predicts on one core.",
    )

    commands = {
        "import tensorflow": (sys.executable, "-c", "import tensorflow"),
        "predict, default stack": (*A2TEXT, "predict", str(work / "default"), "-"),
    }
    rows = []
    for name, cold in commands.items():
        times = seconds(
            partial(subprocess.run, cold, input=b"oh great\n", capture_output=True, check=True),
            1 if quick else 3,
        )
        rows.append({"command": name, "seconds": float(np.median(times))})
    experiment.table("A new process, on one line", rows)


main = launcher(
    study, "speed", __doc__, best="a finished run of --preset best on headlines, with the same seed"
)

if __name__ == "__main__":
    main(None)
