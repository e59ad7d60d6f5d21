"""A2Text-Net's comparison: seven baselines, scratch's members and the stack, on five folds."""

import dataclasses
import re
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

import a2text
from a2text import research
from a2text.research import Corpus, Row, latex, with_margin
from ensembles.metrics import roc_auc
from ensembles.significance import auc_estimate, estimates, paired_p
from ensembles.tasks import LABELS
from experiments.kit.baselines import classical_baselines
from experiments.kit.experiment import Experiment, Models
from experiments.kit.launching import launcher
from experiments.kit.neural_baselines import Dense, Gru, Lstm, ReleasedA2Text

CORPORA = ("headlines", "riloff", "ghosh", "reddit")
OF_A_CLASS = ("precision", "recall", "f1")
METRICS = ("roc_auc", "accuracy", *OF_A_CLASS, *(f"weighted_{name}" for name in OF_A_CLASS))
LEAKS = {"ghosh": "its label hashtags left in", "riloff": "each tweet four times"}


def baselines(quick: bool) -> dict[str, research.Rival]:
    classical = {name: research.Baseline(model) for name, model in classical_baselines().items()}
    neural = {"gru": Gru()} if quick else {"dnn": Dense(), "lstm": Lstm(), "gru": Gru()}
    unstacked = {name: research.Unstacked(network) for name, network in neural.items()}
    return {**classical, **unstacked, "a2text_as_released": ReleasedA2Text()}


def with_leaks(experiment: Experiment, name: str) -> Corpus:
    """The corpus as it circulates, with its markers disguised so that cleaning leaves them in."""
    if name == "riloff":
        return experiment.corpus("riloff:fourfold")
    corpus = experiment.corpus(name)
    marker = re.compile("(?<=#)(sar|ir|no|ye)(?=cas|on|t|ahright)", re.IGNORECASE)
    texts = np.array([marker.sub(r"\1x", text) for text in corpus.texts], object)
    return dataclasses.replace(corpus, inputs={"text": texts})


def leaky_aucs(experiment: Experiment, name: str, rivals: Models, members: list[str]) -> Row:
    corpus = with_leaks(experiment, name)
    held = np.random.default_rng(experiment.seed).random(len(corpus)) < 0.2
    models = {**({} if experiment.quick else rivals), **{member: member for member in members}}
    logits = experiment.logits(
        f"{name} with leaks", corpus, models, np.where(held, 0, -1), keep_giveaways=True
    )
    scores = {model: z[held] for model, z in logits.items()}
    together, targets = np.stack([scores[member] for member in members], 2), corpus.targets[held]
    scores["stack"] = LABELS.cross_fitted_predictions(together, targets, np.arange(held.sum()) % 5)[
        0
    ]
    return {model: roc_auc(targets[:, 0] == 1, z[:, 0]) for model, z in scores.items()}


def loss_without(run: a2text.Run, member: str) -> Row:
    """How the stack's AUC changes when it is fitted without ``member``."""
    arrays, others = (
        run.out_of_fold(),
        [name for name in run.record.stack.members if name != member],
    )
    logits, targets = np.stack([arrays[f"logits_{name}"] for name in others], 2), arrays["targets"]
    rest = LABELS.cross_fitted_predictions(logits, targets, arrays["fold"])[0]
    known = np.isfinite(targets[:, 0])
    without, whole = (
        auc_estimate(targets[known, 0] == 1, scores[known, 0])
        for scores in (rest, arrays["probability"])
    )
    change = without - whole
    return with_margin(change.value, change.margin(arrays["group"][known]))


def compare(experiment: Experiment, name: str, corpus: Corpus) -> list[Row]:
    rivals, own = baselines(experiment.quick), bool(experiment.options.data)
    run = experiment.run("own" if own else name, corpus, models=rivals)
    arrays, members = run.out_of_fold(), run.record.stack.members
    known = np.isfinite(arrays["targets"][:, 0])
    truth, groups = arrays["targets"][known, 0] == 1, arrays["group"][known]
    found = {
        model: estimates(
            truth, arrays[f"probability{end}"][known, 0], arrays[f"decision{end}"][known, 0]
        )
        for model, end in ({m: f"_{m}" for m in (*rivals, *members)} | {"stack": ""}).items()
    }
    aucs = {model: scores["roc_auc"] for model, scores in found.items()}
    best = max(rivals, key=lambda model: aucs[model].value)
    rows: list[Row] = [
        {"model": model}
        | {
            metric: with_margin(scores[metric].value, scores[metric].margin(groups))
            for metric in METRICS
        }
        | {"p": None if model == best else paired_p(aucs[model], aucs[best], groups)}
        for model, scores in found.items()
    ]
    note = (
        f"{len(truth):,} rows, text only; ± is half of the 95% interval. p tests the AUC against "
        f"the best baseline's, {best}."
    )
    if name in LEAKS and not own:
        leaky = leaky_aucs(experiment, name, rivals, members)
        rows = [row | {"AUC with leaks": leaky.get(row["model"])} for row in rows]
        note += f" With leaks: the corpus with {LEAKS[name]}, and a random fifth held out."
    experiment.table(name, rows, note)
    experiment.table(
        f"{name}: the stack without each member",
        [{"without": member, "change in AUC": loss_without(run, member)} for member in members],
    )

    axes = Figure((6, 4), layout="constrained").subplots()
    for model, auc in aucs.items():
        colour = "grey" if model in rivals else "C3" if model == "stack" else "C0"
        axes.errorbar(auc.value, model, xerr=auc.margin(groups), fmt="o", color=colour)
    axes.axvline(aucs[best].value, color="grey", linewidth=1, linestyle=":")
    axes.invert_yaxis()
    axes.set_title(name, parse_math=False)
    axes.set_xlabel("ROC AUC, with its 95% interval; baselines are grey")
    experiment.plot("own" if own else name, axes.figure)
    return rows


def study(experiment: Experiment) -> None:
    options = experiment.options
    if options.data:
        columns = a2text.Columns(
            options.text,
            (options.label,) if options.label else (),
            options.positive,
            group=options.group,
            encoding=options.encoding or "utf-8",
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
        tables.append(f"% {name!a}\n{latex(rows)}")
    (experiment.out / "tables.tex").write_text("\n\n".join(tables) + "\n", "utf-8")


main = launcher(
    study,
    "benchmark",
    __doc__,
    data="your own file, in place of the four corpora",
    text="its text column",
    label="its label column",
    positive="its positive class",
    group="rows that share this column stay in one fold",
    encoding="default: utf-8",
)

if __name__ == "__main__":
    main(None)
