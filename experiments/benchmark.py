"""A2Text-Net's comparison: the baselines, every member and the stack, on the same folds."""

import dataclasses
import re
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

import a2text
from a2text import research
from a2text.research import Corpus
from ensembles.metrics import roc_auc
from ensembles.significance import estimates, paired_p
from experiments.baselines import classical_baselines
from experiments.kit import Experiment, Row, formatted, launcher
from experiments.neural_baselines import Dense, Gru, Lstm, ReleasedA2Text

CORPORA = ("headlines", "riloff", "ghosh", "reddit")
LEAKY_GHOSH_ROWS = 5000


def baselines(quick: bool) -> dict[str, research.Rival]:
    classical = {name: research.Baseline(model) for name, model in classical_baselines().items()}
    neural = {"gru": Gru()} if quick else {"dnn": Dense(), "lstm": Lstm(), "gru": Gru()}
    unstacked = {name: research.Unstacked(network) for name, network in neural.items()}
    return {**classical, **unstacked, "a2text_as_released": ReleasedA2Text()}


def with_leaks(experiment: Experiment, name: str) -> Corpus | None:
    """The corpus as it circulates, with its markers disguised so that cleaning leaves them in."""
    if name not in ("ghosh", "riloff"):
        return None
    if name == "riloff":
        return experiment.corpus("riloff:fourfold")
    corpus = experiment.sample(experiment.corpus(name), LEAKY_GHOSH_ROWS)
    texts = [
        re.sub("#(?=sarcas|iron|not|yeahright)", "#x", t, flags=re.IGNORECASE) for t in corpus.texts
    ]
    return dataclasses.replace(corpus, inputs={"text": np.array(texts, object)})


def leaky_aucs(experiment: Experiment, name: str, models: dict[str, research.Rival | str]) -> Row:
    corpus = with_leaks(experiment, name)
    if corpus is None:
        return {}
    held = np.random.default_rng(experiment.seed).random(len(corpus)) < 0.2
    models = dict(list(models.items())[:1]) if experiment.quick else models
    logits = experiment.logits(f"{name} with leaks", corpus, models, np.where(held, 0, -1))
    return {model: roc_auc(corpus.targets[held, 0] == 1, z[held, 0]) for model, z in logits.items()}


def compare(experiment: Experiment, name: str, corpus: Corpus) -> list[Row]:
    rivals = baselines(experiment.quick)
    key = name if name in CORPORA else f"own-{corpus.digest()[:12]}"
    run = experiment.run(key, corpus, models=rivals)
    arrays, members = run.out_of_fold(), run.stack["members"]
    known = np.isfinite(arrays["targets"][:, 0])
    truth, groups = arrays["targets"][known, 0] == 1, arrays["group"][known]
    found = {
        model: estimates(
            truth, arrays[f"probability{end}"][known, 0], arrays[f"decision{end}"][known, 0]
        )
        for model, end in ({m: f"_{m}" for m in (*rivals, *members)} | {"stack": ""}).items()
    }
    best = max(rivals, key=lambda model: found[model]["roc_auc"].value)
    leaky = leaky_aucs(experiment, name, {**rivals, **{member: member for member in members}})

    def shown(model: str, metric: str) -> str:
        return f"{found[model][metric].value:.3f} ±{1.96 * found[model][metric].error(groups):.3f}"

    rows = [
        {"model": model}
        | {
            metric: shown(model, metric)
            for metric in ("roc_auc", "accuracy", "precision", "recall", "f1")
        }
        | {f"weighted {m}": scores[f"weighted_{m}"].value for m in ("precision", "recall", "f1")}
        | {
            "p": None
            if model == best
            else paired_p(scores["roc_auc"], found[best]["roc_auc"], groups)
        }
        | ({"AUC with leaks": leaky.get(model)} if leaky else {})
        for model, scores in found.items()
    ]
    experiment.table(
        name,
        rows,
        f"{len(truth):,} rows, text only; ± is half of the 95% interval. p tests the AUC against "
        f"the best baseline's, {best}."
        + bool(leaky)
        * " With leaks: markers kept, copies not grouped, and a random fifth held out of "
        + bool(leaky)
        * ("the fourfold copy." if name == "riloff" else f"{LEAKY_GHOSH_ROWS:,} rows."),
    )
    axes = Figure((6, 4), layout="constrained").subplots()
    aucs = [scores["roc_auc"] for scores in found.values()]
    axes.errorbar(
        [a.value for a in aucs], list(found), xerr=[1.96 * a.error(groups) for a in aucs], fmt="o"
    )
    axes.set_xlabel("ROC AUC, with its 95% interval")
    experiment.plot(name if name in CORPORA else "own", axes.figure)
    return rows


def study(experiment: Experiment) -> None:
    options = experiment.options
    if options.data:
        columns = a2text.Columns(
            options.text, (options.label,) if options.label else (), options.positive
        )
        corpora = {Path(options.data).name: a2text.load_corpus(options.data, columns)}
    else:
        corpora = {
            name: experiment.corpus(name) for name in (["ghosh"] if experiment.quick else CORPORA)
        }
    tables = []
    for name, corpus in corpora.items():
        if len(corpus.labels) > 1:
            raise a2text.InputError(f"{name} has several labels: choose one with --label.")
        rows = compare(experiment, name, corpus.without_context())
        tables.append(f"% {name}\n" + formatted(rows, "latex_booktabs").replace("±", "$\\pm$"))
    (experiment.out / "tables.tex").write_text("\n\n".join(tables) + "\n", "utf-8")


main = launcher(
    study,
    "benchmark",
    __doc__,
    data="your own file, in place of the four corpora",
    text="its text column",
    label="its label column",
    positive="its positive class",
)

if __name__ == "__main__":
    main(None)
