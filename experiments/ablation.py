"""Does A2Text-Net's idea hold? The network with other signals, and other vectors."""

import textwrap
from dataclasses import dataclass

import keras
import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from scipy import stats

from a2text import research
from a2text.research import A2TextNet, Fold, Row, State, with_margin
from a2text.text.options import SIGNAL_FAMILIES
from ensembles.metrics import roc_auc
from experiments.kit.experiment import Experiment, Models
from experiments.kit.launching import launcher

CORPORA, SEEDS = ("headlines", "ghosh", "reddit"), 3
FAMILIES = [family for family in SIGNAL_FAMILIES if family not in ("reply", "own")]
CHOSEN = "chi-squared selection"


@dataclass
class Variant(A2TextNet):
    """It embeds words alone, since the member's tags and n-grams would carry the signals in."""

    is_tested: bool = True
    random_vectors: bool = False
    ngram_gain = 0.0
    traits = {}  # noqa: RUF012

    def adapt(self, fold: Fold) -> State:
        state = super().adapt(fold)
        if not self.is_tested:
            state["signals"] = research.most_frequent(self._candidates(fold.fields).values, 2, 1000)
        return state

    def initialise(self, model: keras.Model, fold: Fold) -> None:
        if not self.random_vectors:
            super().initialise(model, fold)


def variants() -> Models:
    families = {f"only {one}": Variant(False).with_options(families=one) for one in FAMILIES}
    return {
        "no signals": Variant().with_options(families="none"),
        CHOSEN: Variant(),
        "all signals": Variant(is_tested=False),
        **families,
        "random vectors": Variant(random_vectors=True),
        "the member, with tags and kinds on each word": "a2text",
    }


def aucs_by_seed(experiment: Experiment, name: str) -> pd.DataFrame:
    """A row for each seed, and a column for each variant."""
    corpus, quick = experiment.corpus(name).without_context(), experiment.quick
    models, rows = dict(list(variants().items())[: 2 if quick else None]), []
    for seed in range(experiment.seed, experiment.seed + (2 if quick else SEEDS)):
        held = research.checked_folds(corpus, 5, seed) == 0
        folds = np.where(held, 0, -1)
        logits = experiment.logits(f"{name} {seed}", corpus, models, folds, seed=seed)
        if not quick:
            glove = {"GloVe vectors": Variant()}
            logits |= experiment.logits(
                f"{name} {seed} glove", corpus, glove, folds, seed=seed, embedding="glove"
            )
        truth = corpus.targets[held, 0] == 1
        rows.append({model: roc_auc(truth, z[held, 0]) for model, z in logits.items()})
    return pd.DataFrame(rows)


def compare(experiment: Experiment, kind: str, base: str, aucs: dict[str, pd.DataFrame]) -> None:
    """A table and a plot of each variant's gain over ``base``, seed by seed."""
    rows: dict[str, Row] = {}
    axes = Figure((8, 3.5), layout="constrained").subplots()
    for index, (name, found) in enumerate(aucs.items()):
        gains = found.drop(columns=base).sub(found[base], axis=0)
        margins = stats.t.ppf(0.975, len(gains) - 1) * gains.sem()
        for model, auc in found.mean().items():
            gain = None if model == base else with_margin(gains[model].mean(), margins[model])
            rows.setdefault(model, {kind: model}).update({name: auc, f"{name} gain": gain})
        places = np.arange(gains.shape[1])
        axes.errorbar(gains.mean(), places + 0.2 * (index - 1), xerr=margins, fmt="o", label=name)
        axes.set_yticks(places, [textwrap.fill(model, 26) for model in gains])
    experiment.table(
        kind.capitalize(),
        list(rows.values()),
        f"Mean AUC over {len(gains)} seeds, each holding out another fifth. The gain is over "
        f"{base}, ± half of its 95% interval across the seeds.",
    )
    axes.axvline(0, color="grey", linewidth=1)
    axes.invert_yaxis()
    axes.set_xlabel(f"AUC gained over {base}")
    axes.figure.legend(loc="outside right upper")
    experiment.plot(kind, axes.figure)


def study(experiment: Experiment) -> None:
    names = CORPORA[: 1 if experiment.quick else None]
    aucs = {name: aucs_by_seed(experiment, name) for name in names}
    signals = {name: found.filter(regex="^(?!.* vectors$)") for name, found in aucs.items()}
    compare(experiment, "signals", "no signals", signals)
    if not experiment.quick:
        vectors = {
            name: found.rename(columns={CHOSEN: "word2vec vectors"}).filter(regex=" vectors$")
            for name, found in aucs.items()
        }
        compare(experiment, "vectors", "random vectors", vectors)


main = launcher(study, "ablation", __doc__)

if __name__ == "__main__":
    main(None)
