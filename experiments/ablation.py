"""Does A2Text-Net's idea hold? Its signals, its vectors, and the stack without each member."""

from dataclasses import dataclass

import keras
import numpy as np
from matplotlib.figure import Figure

from a2text import research
from a2text.research import A2TextNet, Corpus, Fold, State
from ensembles.combining import cross_fitted_predictions
from ensembles.significance import auc_estimate, paired_p
from experiments.kit import Experiment, Models, Row, launcher

CORPORA, ROWS, SEEDS = ("headlines", "ghosh", "sarc-kaggle"), 8000, 3
FAMILIES = {
    "punctuation": ("mark", "run"),
    "parts of speech": ("tag",),
    "emoji": ("emoji", "emoticon"),
    "case and numerals": ("case", "word"),
}
CHOSEN = "chi-squared selection"


@dataclass
class Variant(A2TextNet):
    """It embeds words alone, since the member's tags and kinds would carry the signals in."""

    # Hashes of the signals that it may use; None leaves the choice to the test.
    allowed: list[int] | None = None
    random_vectors: bool = False
    traits = {}  # noqa: RUF012

    def adapt(self, fold: Fold) -> State:
        state = super().adapt(fold)
        if self.allowed is not None:
            seen = research.most_frequent(fold.fields["signals"].values, 2, 1000)
            state["signals"] = seen[np.isin(seen, self.allowed)]
        return state

    def initialise(self, model: keras.Model, fold: Fold) -> None:
        if not self.random_vectors:
            super().initialise(model, fold)


def variants(corpus: Corpus) -> Models:
    names = research.corpus_fields(["signals"], corpus.inputs)[research.SIGNAL_GLOSSARY]
    families = {
        f"only {title}": Variant([key for key, name in names.items() if name.split()[0] in kinds])
        for title, kinds in FAMILIES.items()
    }
    return {
        "no signals": Variant([]),
        CHOSEN: Variant(),
        "all signals": Variant(list(names)),
        **families,
        "random vectors": Variant(random_vectors=True),
        "the member, with tags and kinds on each word": "a2text",
    }


def aucs_by_seed(experiment: Experiment, name: str) -> dict[str, list[float]]:
    corpus = experiment.sample(experiment.corpus(name).without_context(), ROWS)
    models = dict(list(variants(corpus).items())[: 1 if experiment.quick else None])
    found: dict[str, list[float]] = {}
    for seed in range(experiment.seed, experiment.seed + (1 if experiment.quick else SEEDS)):
        held = research.checked_folds(corpus, 4, seed) == 0
        folds = np.where(held, 0, -1)
        logits = experiment.logits(f"{name} {seed}", corpus, models, folds, seed=seed)
        if not experiment.quick:
            glove = {"GloVe vectors": Variant()}
            logits |= experiment.logits(
                f"{name} {seed} glove", corpus, glove, folds, seed=seed, embedding="glove"
            )
        for model, z in logits.items():
            found.setdefault(model, []).append(
                auc_estimate(corpus.targets[held, 0] == 1, z[held, 0]).value
            )
    return found


def without_each_member(experiment: Experiment, name: str) -> list[Row]:
    run = experiment.run(name, experiment.corpus(name).without_context())
    arrays, members = run.out_of_fold(), run.stack["members"]
    truth = arrays["targets"][:, 0] == 1
    whole, rows = auc_estimate(truth, arrays["probability"][:, 0]), []
    for member in members:
        rest = np.stack([arrays[f"logits_{other}"] for other in members if other != member], 2)
        less = auc_estimate(
            truth, cross_fitted_predictions(rest, arrays["targets"], arrays["fold"])[0][:, 0]
        )
        change = f"{less.value - whole.value:+.4f}"
        rows.append(
            {
                "without": member,
                "roc_auc": less.value,
                "change": change,
                "p": paired_p(less, whole, arrays["group"]),
            }
        )
    return rows


def study(experiment: Experiment) -> None:
    found = {
        name: aucs_by_seed(experiment, name) for name in CORPORA[: 1 if experiment.quick else None]
    }
    gains = {
        name: {model: np.subtract(aucs, models["no signals"]) for model, aucs in models.items()}
        for name, models in found.items()
    }
    rows: dict[str, Row] = {}
    for name, models in found.items():
        for model, aucs in models.items():
            gain = gains[name][model]
            row = rows.setdefault(model, {"A2Text-Net with": model})
            row |= {
                name: float(np.mean(aucs)),
                f"{name}, gain": f"{gain.mean():+.3f} ±{gain.std():.3f}",
            }
    experiment.table(
        "Signals and vectors",
        list(rows.values()),
        f"Mean AUC over {SEEDS} seeds, each holding out another quarter of {ROWS:,} rows. "
        "The gain is over no signals, ± its spread. Vectors are word2vec unless named.",
    )
    axes = Figure((8, 4), layout="constrained").subplots()
    for name, gained in gains.items():
        axes.plot([gain.mean() for gain in gained.values()], list(gained), "o", label=name)
    axes.axvline(0, color="grey", linewidth=1)
    axes.set_xlabel("AUC gained over no signals")
    axes.legend()
    experiment.plot("gains", axes.figure)
    experiment.table(
        "The headlines stack without each member", without_each_member(experiment, "headlines")
    )


main = launcher(study, "ablation", __doc__)

if __name__ == "__main__":
    main(None)
