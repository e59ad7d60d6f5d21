"""A2Text-Net's comparison, as `a2text benchmark` gives it, and what leaks would make of it."""

import dataclasses
import re

import numpy as np

import a2text
from a2text.members.baselines import paper_baselines
from a2text.research import Corpus, Row
from ensembles.metrics import roc_auc
from experiments.kit.experiment import Experiment, Models
from experiments.kit.launching import launcher

CORPORA = ("headlines", "riloff", "ghosh", "reddit")
LEAKS = {"ghosh": "its label hashtags left in", "riloff": "each tweet four times"}


def with_leaks(experiment: Experiment, name: str) -> Corpus:
    """The corpus as it circulates, with its markers disguised so that cleaning leaves them in."""
    if name == "riloff":
        return experiment.corpus("riloff:fourfold")
    corpus = experiment.corpus(name)
    marker = re.compile("(?<=#)(sar|ir|no|ye)(?=cas|on|t|ahright)", re.IGNORECASE)
    texts = np.array([marker.sub(r"\1x", text) for text in corpus.texts], object)
    return dataclasses.replace(corpus, inputs={"text": texts})


def leaky_aucs(experiment: Experiment, name: str, settings: a2text.Settings) -> list[Row]:
    corpus = with_leaks(experiment, name)
    held = np.random.default_rng(experiment.seed).random(len(corpus)) < 0.2
    models: Models = {
        **({} if experiment.quick else paper_baselines()),
        **settings.chosen_members(["text"]),
    }
    folds = np.where(held, 0, -1)
    logits = experiment.logits(f"{name} with leaks", corpus, models, folds, keep_giveaways=True)
    truth = corpus.targets[held, 0] == 1
    return [{"model": name, "roc_auc": roc_auc(truth, z[held, 0])} for name, z in logits.items()]


def study(experiment: Experiment) -> None:
    members = ("tfidf", "stats_mlp") if experiment.quick else ()
    settings, tables = dataclasses.replace(experiment.settings, members=members), []
    for name in ["ghosh"] if experiment.quick else CORPORA:
        corpus = experiment.corpus(name).without_context()
        folder, jobs = experiment.cache.folder(name, corpus, settings), experiment.options.jobs
        found = a2text.benchmark({name: corpus}, folder, settings, jobs=jobs, progress=True)
        for key, table in found.items():
            experiment.show(key, table)
        if name in LEAKS:
            note = f"The corpus with {LEAKS[name]}, and a random fifth held out."
            experiment.table(f"{name}, with leaks", leaky_aucs(experiment, name, settings), note)
        tables.append(found.latex())
    (experiment.out / "tables.tex").write_text("\n".join(tables), "utf-8")


main = launcher(study, "benchmark", __doc__)

if __name__ == "__main__":
    main(None)
