"""Write the README's table from the results files: ``python -m experiments.readme``."""

import json
import re
from pathlib import Path
from typing import Any

from experiments.splits import ONCE

ROOT = Path(__file__).parents[1]
_HEADER = "| Test split | Measure | Model | Score | TF-IDF on the same rows | Published |"

# Each row's title, corpus, measure, metric and model, and a figure that others have published.
ROWS = (
    ("Headlines", "headlines-split", "Accuracy", "accuracy", "default", "The authors', 0.897"),
    ("Headlines", "headlines-split", "Accuracy", "accuracy", ONCE, ""),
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


def with_table(readme: str) -> str:
    """The text of the ``readme``, with today's figures in its table."""
    found = {(row["corpus"], row["model"]): row for row in _table("splits", "Test splits")}
    (ready,) = (
        x for x in _table("general", "No labels") if x["measure"] == "iSarcasmEval test, F1"
    )
    found |= {("isarcasm", model): {"f1": score} for model, score in ready.items()}
    lines = [_HEADER, "|---" * 6 + "|"] + [
        f"| {title} | {measure} | `{model}` | {found[corpus, model][metric]:.3f} | "
        f"{found[corpus, 'TF-IDF'][metric]:.3f} | {published} |"
        for title, corpus, measure, metric, model, published in ROWS
    ]
    table = re.compile(rf"{re.escape(_HEADER)}\n(\|.*\n)*")
    if not table.search(readme):
        raise ValueError("The README has lost the header of its table.")
    return table.sub("\n".join(lines) + "\n", readme)


if __name__ == "__main__":
    (ROOT / "README.md").write_text(with_table((ROOT / "README.md").read_text("utf-8")), "utf-8")
