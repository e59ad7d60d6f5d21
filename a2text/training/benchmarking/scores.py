"""One corpus's tables: every model on the same folds, and the stack without each member."""

import numpy as np

from a2text.files.markup import Row, with_margin
from a2text.inference.run import Run
from a2text.report.benchmark import Table, interval_plot
from a2text.report.tables import seen_by_start
from a2text.store.layout import Arrays
from a2text.training.folding import combiner_parts
from ensembles.seeds import difference, over_seeds
from ensembles.significance import Estimate
from ensembles.tasks import Task

_OF_A_CLASS = ("precision", "recall", "f1")
_METRICS = ("roc_auc", "accuracy", *_OF_A_CLASS, *(f"weighted_{name}" for name in _OF_A_CLASS))


def _estimates(task: Task, arrays: Arrays, model: str) -> dict[str, Estimate]:
    end = "" if model == "stack" else f"_{model}"
    scores = (arrays[f"probability{end}"], arrays[f"decision{end}"])
    return task.estimates(arrays["targets"], *scores, arrays.get("weight"))


def comparison_table(title: str, run: Run) -> Table:
    """The baselines, the members and the stack of ``run``, under this ``title``."""
    seeds = [run, *map(Run, run.folder.other_seeds())]
    arrays, record = [one.out_of_fold() for one in seeds], run.record
    baselines = [name for name in record.members if name not in record.stack.members]
    found = {
        model: [_estimates(record.task, one, model) for one in arrays]
        for model in (*baselines, *record.stack.members, "stack")
    }
    groups = arrays[0]["group"]
    # A mean over the classes has no weighted twin.
    metrics = _METRICS[: 5 if record.task.exclusive else None]
    means = {
        model: {name: over_seeds([seed[name] for seed in each], groups) for name in metrics}
        for model, each in found.items()
    }
    rows: list[Row] = [
        {"model": model} | {name: with_margin(x.value, x.margin) for name, x in scores.items()}
        for model, scores in means.items()
    ]
    aucs = {model: scores["roc_auc"] for model, scores in means.items()}
    note = f"{run.metrics['stack']['rows']:,} {record.splits.scored_on} rows"
    note += f", and {len(seeds)} seeds" * (len(seeds) > 1)
    note += "; ± is the longer side of the 95% interval."
    if best := max(baselines, key=lambda model: aucs[model].value, default=None):
        note += f" p tests the AUC against the best baseline's, {best}."
        for row in (row for row in rows if row["model"] != best):
            pair = ([seed["roc_auc"] for seed in found[model]] for model in (row["model"], best))
            row["p"] = difference(next(pair), next(pair), groups, paired=True).p
    if skipped := run.metrics.get("skipped"):
        note += f" Not trained: {', '.join(skipped)}."
    note = " ".join([note, *seen_by_start(run.metrics)])
    return Table(title, rows, note, interval_plot(title, aucs, baselines))


def without_each_table(title: str, run: Run) -> Table:
    """How the AUC of the stack of ``run`` changes without each member. ``title`` is its corpus."""
    arrays, task, members = run.out_of_fold(), run.record.task, run.record.stack.members
    targets, weights, parts = arrays["targets"], arrays.get("weight"), arrays["fold"]
    if run.record.splits.scored_on == "dev":
        scored = run.folder.rows().with_origins(scored=np.isfinite(targets).any(1))
        parts = combiner_parts(scored, parts)
    whole, rows = _estimates(task, arrays, "stack")["roc_auc"], []
    for member in members:
        logits = np.stack([arrays[f"logits_{name}"] for name in members if name != member], 2)
        scores = task.cross_fitted_predictions(logits, targets, parts, weights)
        change = task.estimates(targets, *scores, weights)["roc_auc"] - whole
        cell = with_margin(change.value, change.margin(arrays["group"]))
        rows.append({"without": member, "change in AUC": cell})
    return Table(f"{title}: the stack without each member", rows, "On the first seed.")
