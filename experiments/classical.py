"""The headlines corpus described, then classical models on its best 100 stems, and an encoder."""

import re
import string
from collections import Counter

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from nltk.stem import PorterStemmer
from sklearn.decomposition import PCA
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS, CountVectorizer
from sklearn.feature_selection import SelectKBest, chi2
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

import a2text
from a2text import research
from a2text.research import Corpus
from ensembles.significance import estimates
from experiments.kit.experiment import Experiment, Models
from experiments.kit.launching import launcher

FEATURES, COMPONENTS = 100, 50


def stems(text: str) -> list[str]:
    stem = PorterStemmer().stem
    return [stem(word) for word in re.findall(r"\w+", text.lower())]


def best_stems() -> list[object]:
    return [CountVectorizer(analyzer=stems, dtype=np.float32), SelectKBest(chi2, k=FEATURES)]


def profile(experiment: Experiment, corpus: Corpus) -> None:
    texts = pd.Series(corpus.texts, dtype=object)
    words, side = texts.str.split(), np.where(corpus.targets[:, 0] == 1, "sarcastic", "sincere")
    measures = pd.DataFrame(
        {
            "words": words.map(len),
            "unique words": words.map(lambda row: len(set(row))),
            "characters": texts.str.len(),
            "stop words": words.map(lambda row: sum(w.lower() in ENGLISH_STOP_WORDS for w in row)),
            "punctuation": texts.map(lambda text: sum(c in string.punctuation for c in text)),
            "word length": words.map(lambda row: np.mean([len(word) for word in row])),
        }
    ).groupby(side)
    means = measures.mean().assign(rows=measures.size()).rename_axis("class").reset_index()
    experiment.table("Mean per headline", means.to_dict("records"))
    figure = Figure((10, 5), layout="constrained")
    for axes, measure in zip(figure.subplots(2, 3).flat, measures.obj, strict=True):
        values = measures.obj[measure]
        bins = np.unique(
            np.linspace(values.min(), values.quantile(0.995) + 1, 25).round(values.dtype == float)
        )
        for name, rows in measures:
            axes.hist(rows[measure], bins, density=True, histtype="step", label=name)
        axes.set_xlabel(measure)
    axes.legend()
    experiment.plot("profile", figure)

    fields = research.corpus_fields(["signals"], corpus.inputs)
    shares, common = {}, []
    for name in ("sarcastic", "sincere"):
        signals = pd.Series(fields["signals"][side == name].values).value_counts()
        tags = signals.rename(fields[research.SIGNAL_GLOSSARY]).filter(regex="^tag ")
        shares[name] = tags / tags.sum()
        row = {"class": name}
        for size in (1, 2, 3):
            ngrams = CountVectorizer(
                ngram_range=(size, size), stop_words="english"
            ).build_analyzer()
            counts = Counter(ngram for text in texts[side == name] for ngram in ngrams(text))
            row[f"{size}-grams"] = ", ".join(ngram for ngram, _ in counts.most_common(6))
        common.append(row)
    axes = Figure((10, 3), layout="constrained").subplots()
    pd.DataFrame(shares).nlargest(16, "sincere").rename(lambda tag: tag[4:]).plot.bar(
        ax=axes, rot=0, ylabel="share of tokens"
    )
    experiment.plot("parts_of_speech", axes.figure)
    experiment.table("Commonest n-grams", common, "Without stop words.")


def study(experiment: Experiment) -> None:
    corpus = experiment.corpus("headlines")
    profile(experiment, corpus)
    truth, held = corpus.targets[:, 0] == 1, experiment.folds(corpus) == 0
    heads = {
        "random forest": RandomForestClassifier(min_samples_leaf=3),
        "logistic regression": LogisticRegression(max_iter=500),
    }
    models: Models = {
        f"{name}{title}": research.Baseline(make_pipeline(*best_stems(), *steps, head))
        for title, steps in (("", []), (f" after PCA to {COMPONENTS}", [PCA(COMPONENTS)]))
        for name, head in heads.items()
    }
    folds = np.where(held, 0, -1)
    logits = experiment.logits("stems", corpus, models, folds)
    if best := experiment.options.best:
        arrays = a2text.Run(best).out_of_fold()
        if not np.array_equal(arrays["fold"] == 0, held) or "logits_encoder" not in arrays:
            raise a2text.InputError(f"{best} is not a best run on this corpus with this seed.")
        logits["fine-tuned encoder"] = arrays["logits_encoder"]
    elif not experiment.quick:
        logits |= experiment.logits("encoder", corpus, {"fine-tuned encoder": "encoder"}, folds)
    rows = [
        {
            "model": "the larger class",
            "accuracy": float(max(truth[held].mean(), 1 - truth[held].mean())),
        }
    ]
    for name, z in logits.items():
        found = estimates(truth[held], z[held, 0], z[held, 0] > 0)
        rows.append(
            {"model": name}
            | {metric: found[metric].value for metric in ("accuracy", "f1", "roc_auc")}
        )
    experiment.table(
        "A held-out fifth",
        rows,
        f"The {FEATURES} stems are chosen by chi-squared on the training rows.",
    )

    pca = make_pipeline(*best_stems(), PCA(COMPONENTS)).fit(corpus.texts[~held], truth[~held])[-1]
    axes = Figure((5, 3), layout="constrained").subplots()
    axes.plot(np.arange(COMPONENTS) + 1, pca.explained_variance_ratio_.cumsum())
    axes.set(xlabel="components", ylabel="variance explained")
    experiment.plot("explained_variance", axes.figure)


main = launcher(
    study, "classical", __doc__, best="take the encoder's scores from this run of --preset best"
)

if __name__ == "__main__":
    main(None)
