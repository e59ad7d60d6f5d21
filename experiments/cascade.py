"""CASCADE against its baselines, and without each of its parts, on SARC."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC

from a2text import research
from a2text.members.classical import bag_of_words
from a2text.research import Cascade, Corpus, Fields, Fold, Row, SideNetwork, State
from ensembles.metrics import PAIRWISE, binary_scores, pairwise_scores
from ensembles.tasks import LABELS
from experiments.kit.experiment import Experiment, Models
from experiments.kit.launching import launcher

CNN = Cascade(roles=())


@dataclass
class CnnSvm(research.Rival):
    """The last hidden layers of the CNN and of networks trained on other tasks, into an SVM."""

    sides: dict[str, Corpus]
    reads = CNN.reads
    uses_word_vectors = True

    def prepare(self, seed: int) -> State:
        learned = {task: SideNetwork().learn(corpus, seed) for task, corpus in self.sides.items()}
        return {f"{task}.{k}": v for task, state in learned.items() for k, v in state.items()}

    def fit_and_score(self, fold: Fold, held_out: Fields) -> np.ndarray:
        networks: list[tuple[Any, State]] = [(CNN, CNN.fit(fold))]
        for task in self.sides:
            state = {k.removeprefix(f"{task}."): v for k, v in fold.prepared.items()}
            networks.append((SideNetwork(), state))
        known, new = (
            np.hstack([network.hidden(state, fields) for network, state in networks])
            for fields in (fold.fields, held_out)
        )
        svm = make_pipeline(StandardScaler(), LinearSVC(C=0.001))
        return research.classifier_logits(svm, known, fold, new)


def systems(experiment: Experiment, sides: dict[str, Corpus]) -> Models:
    whole = Cascade(essays=sides.get("personality"))
    compared: Models = {
        "bag of words": research.Baseline(bag_of_words()),
        "CNN-SVM": CnnSvm(sides),
        "CASCADE": whole,
    }
    return (
        compared
        if experiment.quick
        else {
            "label history alone": "history",
            "CNN": CNN,
            "CUE-CNN": Cascade(roles=("author",)),
            **compared,
            "no author": Cascade(roles=("forum",)),
            "no forum": replace(whole, roles=("author",)),
            "no personality": Cascade(),
            "concatenation for CCA": replace(whole, fuse=research.concatenate_views),
            "no offsets": replace(whole, tuned=False),
        }
    )


def score_row(name: str, corpus: Corpus, probability: np.ndarray, decision: np.ndarray) -> Row:
    found = binary_scores(corpus.targets[:, 0], probability[:, 0], decision[:, 0])
    found |= pairwise_scores(corpus.pairs, corpus.targets, probability)
    return {"model": name} | {
        k: found[k] for k in ("accuracy", "f1", "roc_auc", PAIRWISE) if k in found
    }


def study(experiment: Experiment) -> None:
    options = experiment.options
    # TweetEval's sentiment is only learned from here, so its larger split may be the one.
    sides = {
        "sentiment": experiment.corpus("tweeteval-sentiment:test"),
        "emotion": experiment.corpus("tweeteval-emotion"),
    }
    if experiment.quick or options.essays:
        essays = (
            experiment.corpus("essays")
            if experiment.quick
            else research.load_essays(options.essays)
        )
        sides["personality"] = essays
    models = systems(experiment, sides)

    training, test = experiment.corpus("sarc-pol:train"), experiment.corpus("sarc-pol:test")
    folds = np.repeat([-1, 0], [len(training), len(test)])
    logits = experiment.logits("politics", research.merge_corpora([training, test]), models, folds)
    experiment.table(
        "Politics, official test",
        [
            score_row(n, test, 1 / (1 + np.exp(-z[folds == 0])), z[folds == 0] > 0)
            for n, z in logits.items()
        ],
        "One fit of each on the training split. The last five rows are CASCADE with one change. "
        f"CNN-SVM's side networks: {', '.join(sides)}.",
    )

    balanced = experiment.corpus("sarc-kaggle")
    sarcastic = balanced.targets[:, 0] == 1
    dropped = np.random.default_rng(experiment.seed).permutation(np.flatnonzero(sarcastic))
    skewed = balanced.take(
        np.setdiff1d(np.arange(len(balanced)), dropped[(~sarcastic).sum() // 4 :])
    )
    for title, corpus in (("balanced", balanced), ("20 to 80", skewed))[experiment.quick :]:
        folds = experiment.folds(corpus)
        # Two folds of the five keep eleven models affordable.
        held = folds < 2
        logits = experiment.logits(title, corpus, models, np.where(held, folds, -1))
        scored = corpus.take(held)
        experiment.table(
            f"Kaggle rows, {title}",
            [
                score_row(
                    n,
                    scored,
                    *LABELS.cross_fitted_predictions(z[held, :, None], scored.targets, folds[held]),
                )
                for n, z in logits.items()
            ],
            f"Two of five folds are held out in turn: {len(scored):,} of {len(corpus):,} rows.",
        )


main = launcher(
    study,
    "cascade",
    __doc__,
    essays="Big Five essays, for the personality network",
)

if __name__ == "__main__":
    main(None)
