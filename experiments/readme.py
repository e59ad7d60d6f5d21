"""Write the README's tables from the results files: ``python -m experiments.readme``."""

import json
import re
from pathlib import Path
from typing import Any

ROOT = Path(__file__).parents[1]
_HEADER = "| Test split | Measure | TF-IDF | `default` | `large` | Best published |"
_READY_HEADER = "| With no labels | `general` | `general-large` |"

# Each row's title, and the measure of the ready models that it shows.
READY_ROWS = {
    "Product reviews, AUC": "reviews, AUC",
    "Riloff's tweets, AUC": "Riloff's tweets, AUC",
    "Model-written twins that differ only in facts, AUC": "contrasts, AUC against sincere twins",
}
_MEASURES = {"accuracy": "Accuracy", "f1": "F1 of sarcasm", "macro_f1": "Macro-F1"}
# Each corpus's title and metric, and the best figure that we know others to have published.
ROWS = {
    "headlines-split": ("Headlines", "accuracy", "About 0.94"),
    "reddit": ("FigLang Reddit", "macro_f1", "Over 0.750"),
    "twitter": ("FigLang Twitter", "macro_f1", "0.93, and 0.790 for second place"),
    "isarcasm": ("iSarcasmEval", "f1", "0.605"),
    "sarc-pol": ("SARC politics", "accuracy", "0.83, by an unknown protocol"),
    "iac": ("Sarcasm Corpus V2, our 80/20", "macro_f1", "0.821"),
    "arsarcasm": ("ArSarcasm", "f1", ""),
    "tweeteval-emotion": ("TweetEval emotion", "macro_f1", "0.802"),
}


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
    results = []
    for corpus, (title, metric, published) in ROWS.items():
        scores = (found.get((corpus, model)) for model in ("TF-IDF", "default", "large"))
        cells = [f"{one[metric]:.3f}" if one else "" for one in scores]
        results.append(f"| {' | '.join([title, _MEASURES[metric], *cells, published])} |")
    choices = [
        f"| {title} | " + " | ".join(f"{x:.2f}" for x in ready[key].values()) + " |"
        for title, key in READY_ROWS.items()
    ]
    return _with_rows(_with_rows(readme, _HEADER, results), _READY_HEADER, choices)


if __name__ == "__main__":
    (ROOT / "README.md").write_text(with_tables((ROOT / "README.md").read_text("utf-8")), "utf-8")
