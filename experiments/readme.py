"""Write the README's tables from the results files: ``python -m experiments.readme``."""

import json
import re
from pathlib import Path
from typing import Any

ROOT = Path(__file__).parents[1]
_HEADER = "| Test split | Measure | Model | Score | TF-IDF on the same rows | Published |"
_READY_HEADER = "| With no labels | `general` | `general-large` |"

# Each row's title, and the measure of the ready models that it shows.
READY_ROWS = {
    "Product reviews, AUC": "reviews, AUC",
    "Riloff's tweets, AUC": "Riloff's tweets, AUC",
    "Model-written twins that differ only in facts, AUC": "contrasts, AUC against sincere twins",
}
# Each row's title, corpus, measure, metric and model, and a figure that others have published.
ROWS = (
    ("Headlines", "headlines-split", "Accuracy", "accuracy", "default", "The authors', 0.897"),
    ("Headlines", "headlines-split", "Accuracy", "accuracy", "best --dev --folds 1", ""),
    ("FigLang Reddit", "reddit", "F1", "f1", "default", "A stack in the shared task, 0.67"),
    ("iSarcasmEval", "isarcasm", "F1", "f1", "general", "The winner, 0.605"),
    ("iSarcasmEval", "isarcasm", "F1", "f1", "general-large", ""),
    ("ArSarcasm", "arsarcasm", "AUC", "roc_auc", "default", ""),
    ("TweetEval emotion", "tweeteval-emotion", "Macro-F1", "f1", "default", "fastText, 0.652"),
    ("TweetEval emotion", "tweeteval-emotion", "Macro-F1", "f1", "best", "RoBERTa-base, 0.761"),
)


def _table(experiment: str, title: str) -> list[dict[str, Any]]:
    path = ROOT / "experiments" / "results" / experiment / "results.json"
    return json.loads(path.read_text("utf-8"))["tables"][title]


def _with_rows(readme: str, header: str, rows: list[str]) -> str:
    table = re.compile(rf"{re.escape(header)}\n(\|.*\n)*")
    if not table.search(readme):
        raise ValueError(f"The README has lost this header: {header}")
    rule = "|---" * (header.count("|") - 1) + "|"
    return table.sub("\n".join([header, rule, *rows]) + "\n", readme)


def with_tables(readme: str) -> str:
    """The text of the ``readme``, with today's figures in its tables."""
    found = {(row["corpus"], row["model"]): row for row in _table("splits", "Test splits")}
    ready = {row.pop("measure"): row for row in _table("general", "No labels")}
    found |= {("isarcasm", model): {"f1": x} for model, x in ready["iSarcasmEval test, F1"].items()}
    results = [
        f"| {title} | {measure} | `{model}` | {found[corpus, model][metric]:.3f} | "
        f"{found[corpus, 'TF-IDF'][metric]:.3f} | {published} |"
        for title, corpus, measure, metric, model, published in ROWS
    ]
    choices = [
        f"| {title} | " + " | ".join(f"{x:.2f}" for x in ready[key].values()) + " |"
        for title, key in READY_ROWS.items()
    ]
    return _with_rows(_with_rows(readme, _HEADER, results), _READY_HEADER, choices)


if __name__ == "__main__":
    (ROOT / "README.md").write_text(with_tables((ROOT / "README.md").read_text("utf-8")), "utf-8")
