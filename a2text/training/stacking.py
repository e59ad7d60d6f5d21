"""From the members' out-of-fold logits to the combiners and every reported score."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from a2text.corpora.corpus import Corpus
from a2text.inference.scoring import corpus_scores
from a2text.training.folding import TRAINED, combiner_parts
from ensembles.combining import Combiner
from ensembles.metrics import Scores, summarise


@dataclass(frozen=True)
class Stack:
    """The ``combiners`` of some ``members``, with their ``metrics`` and ``out_of_fold`` arrays."""

    members: list[str]
    combiners: list[Combiner]
    metrics: dict[str, Any]
    out_of_fold: dict[str, np.ndarray]


def build_stack(
    whole: Corpus,
    folds: np.ndarray,
    logits: dict[str, np.ndarray],
    stacked: list[str],
    scored: Corpus | None = None,
) -> Stack:
    """Combine the members. Each is also calibrated and thresholded alone, so that scores compare.

    Args:
        whole: The rows.
        folds: Each one's fold.
        logits: Each member's, out of fold.
        stacked: The members that the combiners weigh.
        scored: The same rows, if fewer of them can be scored since a start has seen the others.
    """
    corpus = whole if scored is None else scored
    task, targets, weights = corpus.task, corpus.judged_targets, corpus.weights
    parts, has_dev = combiner_parts(corpus, folds), corpus.is_dev.any()
    together = np.stack([logits[name] for name in stacked], 2)
    probability, decision = task.cross_fitted_predictions(together, targets, parts, weights)
    alone = {
        name: task.cross_fitted_predictions(own[:, :, None], targets, parts, weights)
        for name, own in logits.items()
    }

    def on(rows: np.ndarray, wanted: np.ndarray = targets) -> Scores:
        return corpus_scores(corpus, np.where(rows[:, None], wanted, np.nan), probability, decision)

    def overall(probability: np.ndarray, decision: np.ndarray, intervals: bool = False) -> Scores:
        found = corpus_scores(corpus, targets, probability, decision, intervals)
        if has_dev:
            return found
        by_fold = (np.where(folds[:, None] == fold, targets, np.nan) for fold in np.unique(folds))
        each = [corpus_scores(corpus, some, probability, decision) for some in by_fold]
        return found | {"spread": summarise(each, np.std)}

    metrics: dict[str, Any] = {
        "rows": len(corpus),
        "stack": overall(probability, decision, intervals=True),
        "members": {name: overall(*predictions) for name, predictions in alone.items()},
    }
    if left_out := int(np.isfinite(whole.judged_targets).any(1).sum() - metrics["stack"]["rows"]):
        metrics["seen_by_start"] = left_out
    if has_dev:
        is_known = whole.origins["scored"] & ~corpus.origins["scored"]
        everything = on(corpus.is_dev & ~is_known.to_numpy(), corpus.targets)
        seen = everything["rows"] - metrics["stack"]["rows"]
        metrics["dev"] = metrics["stack"] | {"seen_rows": seen, "all_rows": everything}
        if TRAINED not in folds and (found := on(~corpus.is_dev, corpus.scored_targets))["rows"]:
            metrics["out_of_fold"] = found
    source = corpus.origins["source"]
    if len(sources := source[np.isfinite(targets).any(1)].unique()) > 1:
        metrics["sources"] = {name: on((source == name).to_numpy()) for name in sources}
    out_of_fold = {
        "row": corpus.origins["row"].to_numpy(),
        "fold": folds,
        "group": corpus.groups,
        "targets": targets,
        "probability": probability,
        "decision": decision,
    } | ({} if weights is None else {"weight": weights})
    for name, (own_probability, own_decision) in alone.items():
        out_of_fold[f"logits_{name}"] = logits[name]
        out_of_fold[f"probability_{name}"] = own_probability.astype(np.float32)
        out_of_fold[f"decision_{name}"] = own_decision
    return Stack(
        stacked, task.fit_combiners(together, targets, parts, weights), metrics, out_of_fold
    )
