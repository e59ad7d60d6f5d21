"""Do Doc2Vec clusters separate sarcasm? Then TF-IDF on the comment and its parent."""

from pathlib import Path

import numpy as np
import pandas as pd
from gensim.models.doc2vec import Doc2Vec, TaggedDocument
from matplotlib.figure import Figure
from sklearn.cluster import KMeans
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import adjusted_mutual_info_score, confusion_matrix
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import normalize

from a2text import research
from a2text.members.classical import word_tfidf
from a2text.research import Corpus, Row
from ensembles.metrics import binary_scores
from experiments.kit.experiment import Experiment
from experiments.kit.launching import launcher

WIDTH, CLUSTERS, TRIED = 200, 15, (2, 4, 7, 10, 15, 20, 30)
# With far fewer, the vectors of short comments all still point one way.
EPOCHS = 60
EXAMPLES = (
    "Yeah, because that worked so well last time!",
    "I think the patch comes out on Tuesday.",
)


def save_vectors(folder: Path, corpus: Corpus, seed: int) -> None:
    """Write each comment's centred Doc2Vec vector to ``vectors.npy`` in ``folder``."""
    words = [row.tolist() for row in research.corpus_fields(["words"], corpus.inputs)["words"]]
    documents = [TaggedDocument(row, [number]) for number, row in enumerate(words)]
    model = Doc2Vec(
        documents, vector_size=WIDTH, dm=0, min_count=2, epochs=EPOCHS, workers=1, seed=seed
    )
    np.save(folder / "vectors.npy", model.dv.vectors - model.dv.vectors.mean(0))


def cluster(experiment: Experiment, corpus: Corpus) -> None:
    kept = experiment.cache.once("vectors", save_vectors, corpus, experiment.seed)
    vectors, truth = np.load(kept.folder / "vectors.npy"), corpus.targets[:, 0]
    figure = Figure((9, 3), layout="constrained")
    agreement: list[Row] = []
    mix: list[Row] = [{"cluster": number + 1} for number in range(CLUSTERS)]
    # On unit vectors, k-means groups by cosine.
    spaces = {"Euclidean": vectors, "cosine": normalize(vectors)}
    for axes, (distance, points) in zip(figure.subplots(1, 2), spaces.items(), strict=True):
        fits = {k: KMeans(k, random_state=experiment.seed).fit(points) for k in TRIED}
        axes.plot(TRIED, [fit.inertia_ for fit in fits.values()], "o-")
        axes.set(title=distance, xlabel="clusters", ylabel="within-cluster squares")
        found = fits[CLUSTERS].labels_
        shares = pd.Series(truth).groupby(found).agg(["size", "mean"]).sort_values("mean")
        for row, (size, share) in zip(mix, shares.to_numpy(), strict=False):
            row |= {f"{distance}, rows": int(size), f"{distance}, sarcastic": float(share)}
        majority = np.average(
            np.maximum(shares["mean"], 1 - shares["mean"]), weights=shares["size"]
        )
        information = adjusted_mutual_info_score(truth.astype(int), found)
        agreement.append(
            {
                "distance": distance,
                "adjusted mutual information": information,
                "purity": float(majority),
            }
        )
    experiment.plot("elbow", figure)
    experiment.table(
        f"Agreement of {CLUSTERS} clusters with the labels", agreement, "Purity is 0.5 by chance."
    )
    experiment.table("Class mix", mix, "Clusters are ordered by their share of sarcasm.")


def classify(experiment: Experiment, corpus: Corpus) -> None:
    fields = research.corpus_fields(["normalised", "parent.normalised"], corpus.inputs)
    texts = pd.DataFrame(
        {"comment": fields["normalised"], "parent": fields["parent.normalised"]}
    ).map(bytes.decode)
    texts["pasted"] = texts["parent"] + " " + texts["comment"]
    target, held, rows = corpus.targets[:, 0], experiment.folds(corpus) == 0, []
    inputs = {
        "comment": ["comment"],
        "parent pasted on": ["pasted"],
        "comment and parent apart": ["comment", "parent"],
    }
    for title, columns in inputs.items():
        features = make_column_transformer(*((word_tfidf(), column) for column in columns))
        model = make_pipeline(features, LogisticRegression(max_iter=500)).fit(
            texts[~held], target[~held]
        )
        probability = model.predict_proba(texts[held])[:, 1]
        found = binary_scores(target[held], probability, probability >= 0.5)
        rows.append(
            {"input": title} | {metric: found[metric] for metric in ("accuracy", "f1", "roc_auc")}
        )
    experiment.table("TF-IDF on a held-out fifth", rows, "The tables below are the last model's.")

    counts = confusion_matrix(target[held], probability >= 0.5).tolist()
    sides = ("sincere", "sarcastic")
    experiment.table(
        "Confusion matrix",
        [
            {"labelled": side} | {f"predicted {s}": n for s, n in zip(sides, row, strict=True)}
            for side, row in zip(sides, counts, strict=True)
        ],
    )
    names = (
        pd.Index(features.get_feature_names_out())
        .str.replace(r".*-1__", "", regex=True)
        .str.replace(r".*-2__", "parent: ", regex=True)
    )
    weights = pd.Series(model[-1].coef_[0], names)
    experiment.table(
        "Heaviest n-grams",
        [
            {"sarcastic": up, "weight": a, "sincere": down, "its weight": b}
            for (up, a), (down, b) in zip(
                weights.nlargest(12).items(), weights.nsmallest(12).items(), strict=True
            )
        ],
    )
    typed = model.predict_proba(pd.DataFrame({"comment": EXAMPLES, "parent": "", "pasted": ""}))[
        :, 1
    ]
    experiment.table(
        "Typed examples",
        [{"comment": t, "probability": p} for t, p in zip(EXAMPLES, typed, strict=True)],
    )


def study(experiment: Experiment) -> None:
    corpus = experiment.corpus("sarc-kaggle")
    cluster(experiment, corpus)
    classify(experiment, corpus)


main = launcher(study, "clusters", __doc__)

if __name__ == "__main__":
    main(None)
