"""The ready model, and models that were built in the same way without each corpus in turn."""

import dataclasses
from pathlib import Path
from typing import Any

import numpy as np
from scipy.special import expit, logit
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

from a2text.corpora.cleaning import clean
from a2text.corpora.fingerprints import Fingerprints
from a2text.inference.suggesting import choose_rows
from a2text.members import probe
from a2text.members.base import Setup
from a2text.members.pretrained import Start
from a2text.pretrained.fetching import encoder_folder
from a2text.pretrained.names import DEFAULT_ENCODER
from a2text.research import Corpus, Fold, Row
from a2text.store import layout
from a2text.store.ready import GENERAL, READY_MODELS, ReadyFile
from a2text.store.replacing import replacing_file
from a2text.text.fields import TextPipeline, corpus_fields
from a2text.training.workers import open_workers
from ensembles.jobs import Job
from ensembles.metrics import roc_auc
from experiments.kit import general_model
from experiments.kit.baselines import ngram_tfidf
from experiments.kit.experiment import Experiment
from experiments.kit.launching import launcher

# Each model, by the sources that it is built without, and the corpora that it is then tried on.
LEFT_OUT = {
    ("ghosh",): ("ghosh", "riloff"),
    ("reddit", "sarc-kaggle", "sarc-pol"): ("reddit",),
    ("isarcasm",): ("isarcasm",),
}
TRIAL_ROWS, LABELS, DRAWS = 3000, (50, 200, 1000), 5
SUGGESTED, POOL_SHARE = 200, 0.1


def build(
    encoder: str, corpus: Corpus, seed: int, trials: dict[str, Corpus], shipped: bool
) -> dict[str, Any]:
    """The adapter for ``corpus``, or the ``shipped`` one, and its vectors for the ``trials``."""
    start = Start.public(encoder)
    adapter = (
        ReadyFile.read(GENERAL).adapter if shipped else general_model.train(start, corpus, seed)
    )
    start = start.changed(adapter, Fingerprints.of(corpus.word_sets))
    return adapter | {f"vectors/{name}": vectors(start, rows) for name, rows in trials.items()}


def vectors(start: Start, corpus: Corpus) -> np.ndarray:
    member, makers = probe.Probe.build(Setup("probe", corpus=corpus, start=start))
    fields = corpus_fields(member.reads, corpus.inputs, TextPipeline(makers=makers))
    return member.cache(fields)[member.caches]


class Trial:
    """One corpus, whose last third is scored, under a model that was built without it."""

    def __init__(self, start: Start, corpus: Corpus, arrays: dict[str, Any], name: str) -> None:
        start = dataclasses.replace(start, changes={"head/kernel": arrays["head/kernel"]})
        self.member = probe.Probe.build(Setup("probe", corpus=corpus, start=start))[0]
        self.corpus, self.vectors = corpus, arrays[f"vectors/{name}"]
        self.logits = general_model.head_logits(self.member, self.vectors)
        self.truth, self.texts = corpus.targets[:, 0] == 1, np.array(clean(corpus.texts), object)
        self.scored = corpus.groups % 3 == 0
        self.pool = np.flatnonzero(~self.scored)

    def auc(self, scores: np.ndarray) -> float:
        return roc_auc(self.truth[self.scored], scores) or 0.5

    def probe_auc(self, rows: np.ndarray) -> float:
        fields, corpus = {self.member.caches: self.vectors[rows]}, self.corpus
        state = self.member.fit(Fold(fields, corpus.targets[rows], corpus.groups[rows], 0))
        return self.auc(self.vectors[self.scored] @ state["head/kernel"][:, 0])

    def tfidf_auc(self, rows: np.ndarray) -> float:
        model = make_pipeline(ngram_tfidf(), LogisticRegression(C=5, solver="liblinear"))
        model.fit(self.texts[rows], self.truth[rows])
        return self.auc(model.decision_function(self.texts[self.scored]))

    def curve(self, size: int) -> Row:
        draws = range(DRAWS if size < len(self.pool) else 1)
        some = [np.random.default_rng(draw).permutation(self.pool)[:size] for draw in draws]
        return {
            "general": float(np.mean([self.probe_auc(rows) for rows in some])),
            "TF-IDF": float(np.mean([self.tfidf_auc(rows) for rows in some])),
        }

    def suggestions(self, draw: int) -> Row:
        random = np.random.default_rng(draw)
        no, yes = (self.pool[self.truth[self.pool] == side] for side in (False, True))
        pool = np.append(
            no, random.permutation(yes)[: int(len(no) * POOL_SHARE / (1 - POOL_SHARE))]
        )
        probability = expit(self.logits[pool] + logit(general_model.BASE_RATE))
        count = min(SUGGESTED, len(pool) - 1)
        ways = {
            "suggested": pool[choose_rows(probability[:, None], count, draw)[0]],
            "random": random.permutation(pool)[:count],
        }
        found: Row = {f"AUC, {way}": self.probe_auc(rows) for way, rows in ways.items()}
        return found | {f"positives, {way}": self.truth[rows].sum() for way, rows in ways.items()}


def with_mean(rows: list[Row]) -> list[Row]:
    means = {key: float(np.mean([row[key] for row in rows])) for key in list(rows[0])[1:]}
    return [*rows, {"corpus": "mean"} | means]


def study(experiment: Experiment) -> None:
    encoder, seed = experiment.options.encoder or DEFAULT_ENCODER, experiment.seed
    mix, validation = general_model.mixed_rows(experiment)
    is_trial = experiment.quick or experiment.options.encoder
    is_new = is_trial or experiment.options.rebuild == "1"
    plans = {"all" if is_new else "shipped": (mix, {"validation": validation})}
    for sources, names in list(LEFT_OUT.items())[: 1 if experiment.quick else None]:
        rest = mix.take(~mix.origins["source"].isin(sources).to_numpy())
        trials = {n: general_model.sample(experiment.corpus(n), TRIAL_ROWS, seed) for n in names}
        plans[f"without {sources[0]}"] = rest, trials
    saved, jobs = {}, []
    for key, (corpus, trials) in plans.items():
        inputs = (encoder, corpus, seed, trials, key == "shipped")
        saved[key] = experiment.cache.folder(key, encoder_folder(encoder), *inputs) / "arrays.npz"
        if not saved[key].exists():
            jobs.append(Job(key, key, build, inputs))
    with open_workers(experiment.options.jobs) as workers:
        for key, arrays in workers.run(jobs):
            with replacing_file(saved[key]) as partial:
                partial.write_bytes(layout.array_bytes(arrays))

    start = Start.public(encoder)
    whole, *_ = built = [layout.parse_arrays(path.read_bytes()) for path in saved.values()]
    logits = Trial(start, validation, whole, "validation").logits
    adapter = {name: array for name, array in whole.items() if not name.startswith("vectors/")}
    file = general_model.packed(encoder, adapter, mix, validation, logits)
    if is_new:
        path = READY_MODELS[GENERAL]
        file.write(Path(experiment.out, path.name) if is_trial else path)
    sources = file.record.metrics["sources"]
    experiment.table(
        "The ready model",
        [
            {"source": name, "training rows": int((mix.origins["source"] == name).sum())}
            | {"validation rows": scores["rows"], "validation AUC": scores["roc_auc"]}
            for name, scores in sources.items()
        ],
        "Validation rows are other rows of the same training splits.",
    )

    trials_by_name = {
        name: Trial(start, rows, arrays, name)
        for (_, trials), arrays in list(zip(plans.values(), built, strict=True))[1:]
        for name, rows in trials.items()
    }
    report(experiment, trials_by_name)


def report(experiment: Experiment, trials: dict[str, Trial]) -> None:
    experiment.table(
        "No labels",
        with_mean([{"corpus": n, "AUC": roc_auc(t.truth, t.logits)} for n, t in trials.items()]),
        f"Up to {TRIAL_ROWS:,} rows of each corpus, from the text alone, by a model that was built "
        "without it and its relatives.",
    )
    curves = []
    for name, trial in trials.items():
        row: Row = {"corpus": name, "0, general": trial.auc(trial.logits[trial.scored])}
        for size in (*LABELS[: 1 if experiment.quick else None], len(trial.pool)):
            title = "all" if size == len(trial.pool) else f"{size:,}"
            row |= {f"{title}, {model}": auc for model, auc in trial.curve(size).items()}
        curves.append(row)
    experiment.table(
        "Learning curve",
        with_mean(curves),
        f"AUC on a third of those rows, by the number of labels, over {DRAWS} draws. All is the "
        "other two thirds. general is the member probe, started from that model. TF-IDF is word "
        "and character n-grams under logistic regression at C=5.",
    )
    chosen = []
    for name, trial in trials.items():
        draws = [trial.suggestions(draw) for draw in range(DRAWS)]
        chosen.append(
            {"corpus": name} | {k: float(np.mean([d[k] for d in draws])) for k in draws[0]}
        )
    experiment.table(
        "Choosing what to label",
        with_mean(chosen),
        f"The same member on {SUGGESTED} rows of a pool that was thinned to {POOL_SHARE:.0%} "
        f"positives, over {DRAWS} seeds.",
    )


main = launcher(
    study,
    "general",
    __doc__,
    encoder="try this one, and leave the package's file",
    rebuild="1 trains the ready model again, and replaces the package's file",
)

if __name__ == "__main__":
    main(None)
