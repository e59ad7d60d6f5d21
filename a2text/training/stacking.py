"""From the members' out-of-fold logits to the combiners and every reported score."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from a2text.corpora.corpus import Corpus
from ensembles.combining import Combiner, cross_fitted_predictions, fit_combiners
from ensembles.metrics import Scores, cross_validated_scores, pairwise_scores, scores


@dataclass(frozen=True)
class Stack:
    members: list[str]
    combiners: list[Combiner]
    metrics: dict[str, Any]
    out_of_fold: dict[str, np.ndarray]

    def served_weights(self) -> dict[str, np.ndarray]:
        """Each label's weight, for the members that have any. A graph needs at least one."""
        weights = np.array([combiner.weights for combiner in self.combiners], np.float32)
        served = {name: w for name, w in zip(self.members, weights.T, strict=True) if w.any()}
        return served or {self.members[0]: weights[:, 0]}

    def describe(self) -> dict[str, Any]:
        combiners = [
            {
                "method": combiner.method,
                "weights": dict(zip(self.members, combiner.weights.tolist(), strict=True)),
                "bias": combiner.bias,
                "threshold": combiner.threshold,
            }
            for combiner in self.combiners
        ]
        return {"members": self.members, "served": [*self.served_weights()], "combiners": combiners}


def build_stack(
    corpus: Corpus, folds: np.ndarray, logits: dict[str, np.ndarray], stacked: list[str]
) -> Stack:
    """Members are calibrated and thresholded like the stack, so that their scores compare."""
    targets, labels = corpus.scored_targets, corpus.label_names
    together = np.stack([logits[name] for name in stacked], 2)
    probability, decision = cross_fitted_predictions(together, targets, folds)
    alone = {n: cross_fitted_predictions(z[:, :, None], targets, folds) for n, z in logits.items()}

    def score(probability: np.ndarray, decision: np.ndarray) -> Scores:
        pairwise = pairwise_scores(corpus.pairs, targets, probability)
        return cross_validated_scores(targets, probability, decision, labels, folds) | pairwise

    metrics = {
        "rows": len(corpus),
        "stack": score(probability, decision),
        "members": {name: score(*predictions) for name, predictions in alone.items()},
    }
    sources = corpus.origins.groupby("source", sort=False).indices
    if len(sources) > 1:
        metrics["sources"] = {
            name: scores(targets[rows], probability[rows], decision[rows], labels)
            for name, rows in sources.items()
        }
    out_of_fold = {
        "row": corpus.origins["row"].to_numpy(),
        "fold": folds,
        "group": corpus.groups,
        "targets": targets,
        "probability": probability,
        "decision": decision,
    }
    for name, (own_probability, own_decision) in alone.items():
        out_of_fold[f"logits_{name}"] = logits[name]
        out_of_fold[f"probability_{name}"] = own_probability.astype(np.float32)
        out_of_fold[f"decision_{name}"] = own_decision
    return Stack(stacked, fit_combiners(together, targets, folds), metrics, out_of_fold)
