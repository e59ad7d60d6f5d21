"""The presets on official test splits, beside TF-IDF on the same rows."""

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

from a2text.corpora.cleaning import clean
from a2text.research import Corpus, Row
from ensembles.metrics import Scores
from experiments.kit.baselines import ngram_tfidf
from experiments.kit.experiment import Experiment
from experiments.kit.launching import launcher

ONCE = "best --dev --folds 1"
METRICS = ("accuracy", "f1", "roc_auc", "ece")
# Each corpus's models, by their options on the command line.
MODELS = {
    "headlines-split": ("default", "best", ONCE),
    "reddit": ("default",),
    "isarcasm": (),
    "arsarcasm": ("default",),
    "tweeteval-emotion": ("default", "best"),
}


def tfidf_scores(training: Corpus, test: Corpus) -> Scores:
    task, (classes,) = training.task, training.task.outcomes(training.targets)
    model = make_pipeline(ngram_tfidf(), LogisticRegression(C=5, max_iter=1000))
    model.fit(clean(training.texts).to_pylist(), classes.argmax(1))
    probability = model.predict_proba(clean(test.texts).to_pylist())[:, : len(training.labels)]
    decision = task.decide(probability, np.full(len(training.labels), 0.5))
    return task.scores(test.targets, probability, decision, training.label_names)


def scores_of(
    experiment: Experiment, name: str, model: str, training: Corpus, test: Corpus
) -> Scores:
    if model == ONCE:
        dev = experiment.corpus(f"{name}:val")
        return experiment.run(
            f"{name} best once", training, dev, test, preset="best", folds=1
        ).metrics["test"]
    return experiment.run(f"{name} {model}", training, test=test, preset=model).metrics["test"]


def study(experiment: Experiment) -> None:
    rows: list[Row] = []
    for name, models in (
        {"tweeteval-emotion": ["default"]} if experiment.quick else MODELS
    ).items():
        training, test = experiment.corpus(name), experiment.corpus(f"{name}:test")
        found = {model: scores_of(experiment, name, model, training, test) for model in models}
        for model, scores in (
            found | {"TF-IDF": {"all_rows": tfidf_scores(training, test)}}
        ).items():
            rows.append(
                {"corpus": name, "model": model}
                | {metric: scores["all_rows"][metric] for metric in METRICS}
                | {"copies": scores.get("seen_rows"), "roc_auc without them": scores.get("roc_auc")}
            )
    experiment.table(
        "Test splits",
        rows,
        "Over all test rows, as in published work. Copies are test rows that the model was trained "
        "on, and ece is the calibration error. On reddit, the preset also reads the "
        "threads. For emotions, F1 and AUC are means over the classes. TF-IDF is word 1-2-grams "
        "and character 2-5-grams of the text alone, under logistic regression at C=5, with the "
        "same training and test rows.",
    )


main = launcher(study, "splits", __doc__)

if __name__ == "__main__":
    main(None)
