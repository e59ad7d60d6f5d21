"""Scores as plain-text tables."""

from collections.abc import Mapping
from typing import Any

from tabulate import tabulate

from ensembles.metrics import METRICS, PAIRWISE, Scores


def score_cell(scores: Scores, metric: str) -> str:
    if scores[metric] is None:
        return "-"
    spread = scores.get("spread", {}).get(metric)
    return f"{scores[metric]:.3f}" + ("" if spread is None else f" ±{spread:.3f}")


def score_table(
    title: str, rows: Mapping[str, Scores], style: str = "simple", /, **more: Mapping[str, Any]
) -> str:
    metrics = [*METRICS, PAIRWISE] if all(PAIRWISE in row for row in rows.values()) else METRICS
    cells = [
        [name, *(score_cell(scores, metric) for metric in metrics)]
        + [column.get(name, "") for column in more.values()]
        for name, scores in rows.items()
    ]
    return tabulate(cells, [title, *metrics, *more], style, disable_numparse=True)


def label_table(scores: Scores, title: str = "label") -> list[str]:
    """Each label's scores, if there are several."""
    known = {name: part for name, part in scores.get("labels", {}).items() if part["rows"]}
    counts = {key: {n: f"{p[key]:,}" for n, p in known.items()} for key in ("positives", "rows")}
    return [score_table(title, known, **counts)] if known else []


def headline(metrics: dict[str, Any], served: list[str]) -> str:
    """A run's ``metrics`` and its ``served`` members, in one line."""
    stack = metrics["stack"]
    found = ", ".join(f"{m} {stack[m]:.3f}" for m in ("roc_auc", "accuracy", "f1") if stack[m])
    return f"{found} on {stack['rows']:,} held-out rows; serves {', '.join(served)}"


def _ranking(metrics: dict[str, Any], served: list[str], style: str) -> str:
    ranked = sorted(metrics["members"].items(), key=lambda item: -(item[1]["roc_auc"] or 0))
    exported = {name: "yes" if name in served else "no" for name in metrics["members"]}
    return score_table(
        "model", {"stack": metrics["stack"], **dict(ranked)}, style, exported=exported
    )


def notebook_leaderboard(metrics: dict[str, Any], served: list[str]) -> str:
    """The leaderboard of a run with these ``metrics`` and ``served`` members, as HTML."""
    title = f"<p>Scores on {metrics['stack']['rows']:,} held-out rows</p>"
    return title + _ranking(metrics, served, "html")


def stopped_members(stopped: Mapping[str, Scores]) -> list[str]:
    """A sentence on the members that were ``stopped`` early, if there are any."""
    scored = [f"{name} (AUC {score_cell(one, 'roc_auc')})" for name, one in stopped.items()]
    folds = max((one["folds"] for one in stopped.values()), default=0)
    after = f"Stopped after {folds} {'fold' if folds == 1 else 'folds'}"
    return [f"{after}, having added nothing to the others: {', '.join(scored)}."] if scored else []


def leaderboard(metrics: dict[str, Any], served: list[str]) -> str:
    parts = [
        f"Out-of-fold scores on {metrics['stack']['rows']:,} rows, ± the spread across folds",
        _ranking(metrics, served, "simple"),
    ]
    parts += stopped_members(metrics.get("stopped", {}))
    if skipped := [
        n for n in metrics.get("skipped", ()) if n not in metrics.get("unreachable", ())
    ]:
        parts.append(
            f"Skipped for lack of time: {', '.join(skipped)}. Repeat the command with a longer "
            "--time-limit, or none, to go on from here."
        )
    sources = metrics.get("sources", {})
    for name, scores in sources.items():
        parts += label_table(scores, name) or [score_table("source", {name: scores})]
    return "\n\n".join(parts if sources else parts + label_table(metrics["stack"]))


def distillation(metrics: dict[str, Any]) -> str:
    title = f"Scores on {metrics['stack']['rows']:,} rows that neither model trained on"
    if metrics.get("labelled_by") == "teacher":
        title = f"Agreement with the teacher's decisions on {metrics['rows']:,} other rows"
        return f"{title}\n\n{score_table('model', {'student': metrics['stack']})}"
    table = score_table("model", {"student": metrics["stack"], "teacher": metrics["teacher"]})
    return "\n\n".join([title, table, *label_table(metrics["stack"])])


def evaluation(scores: Scores) -> str:
    rows = {
        f"{scores['rows']:,} {'unchecked' if scores['seen_rows'] is None else 'unseen'}": scores
    }
    notes = []
    if scores["seen_rows"]:
        rows[f"all {scores['all_rows']['rows']:,}"] = scores["all_rows"]
        notes.append(
            f"{scores['seen_rows']:,} rows are copies or near copies of rows that the run was "
            "trained on. The first score leaves them out; the second is inflated by them."
        )
    return "\n\n".join([score_table("rows", rows), *label_table(scores), *notes])
