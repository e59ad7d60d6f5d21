"""Learning how to combine members, and scoring the result on rows that had no say in it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import expit
from threadpoolctl import threadpool_limits

from ensembles.calibration import calibrate_columns, choose_threshold, fit_logistic, log_loss
from ensembles.weights import Weights, weights_of

_GREEDY_STEPS = 16
# A member stays if dropping it costs more log-likelihood than chance would, and more than
# this share of the whole loss.
_CHANCE_GAIN, _WORTHWHILE_SHARE = 1.0, 0.0005
# With fewer rows of a class, choosing among members fits noise.
_ENOUGH_TO_CHOOSE = 500
# A member with less of a blend than this is not worth serving.
_NEGLIGIBLE = 0.02
_MAX_ROWS = 100_000
# The same two bounds for a member that would cost more training to keep.
_TRIAL_GAIN, _TRIAL_SHARE = 2.0, 0.005


@dataclass(frozen=True)
class Combiner:
    """One label's weights over the members' logits. A member with no weight need not be run."""

    method: str
    weights: np.ndarray
    bias: float
    threshold: float


def logistic_stack(
    logits: np.ndarray, truth: np.ndarray, row_weights: Weights = None
) -> tuple[np.ndarray, float]:
    """Logistic regression, dropping the lightest member for as long as it adds nothing."""
    weights, bias = fit_logistic(logits, truth, row_weights)
    loss = log_loss(logits @ weights + bias, truth, row_weights)
    while np.count_nonzero(weights) > 1:
        kept = weights > 0
        kept[np.argmin(np.where(kept, weights * logits.std(0), np.inf))] = False
        fewer = np.zeros_like(weights)
        fewer[kept], fewer_bias = fit_logistic(logits[:, kept], truth, row_weights)
        fewer_loss = log_loss(logits @ fewer + fewer_bias, truth, row_weights)
        if fewer_loss - loss > max(_CHANCE_GAIN, _WORTHWHILE_SHARE * loss):
            break
        weights, bias, loss = fewer, fewer_bias, fewer_loss
    return weights, bias


def greedy_stack(
    logits: np.ndarray, truth: np.ndarray, row_weights: Weights = None
) -> tuple[np.ndarray, float]:
    """Add calibrated members to an average one at a time, with replacement; then recalibrate."""
    slopes, biases = calibrate_columns(logits, truth, row_weights)
    calibrated = np.ascontiguousarray((logits * slopes + biases).T)
    picks, total = np.zeros(len(slopes)), np.zeros(len(truth))
    best_picks, best_loss = picks, np.inf
    for step in range(1, _GREEDY_STEPS + 1):
        losses = [log_loss((total + member) / step, truth, row_weights) for member in calibrated]
        picks[np.argmin(losses)] += 1
        total += calibrated[np.argmin(losses)]
        if min(losses) < best_loss:
            best_picks, best_loss = picks / step, min(losses)
    return _recalibrate(best_picks * slopes, logits, truth, row_weights)


def blended_stack(
    logits: np.ndarray, truth: np.ndarray, row_weights: Weights = None
) -> tuple[np.ndarray, float]:
    """For few rows: half logistic regression, and half an average weighted by each member's skill.

    The regression sees what members add to one another, and the average is far steadier.
    """
    slopes, biases = calibrate_columns(logits, truth, row_weights)
    losses = np.array([log_loss(one, truth, row_weights) for one in (logits * slopes + biases).T])
    _, base_logit = fit_logistic(logits[:, :0], truth, row_weights)
    chance = log_loss(np.full(len(truth), base_logit), truth, row_weights)
    by_skill = slopes * np.maximum(chance - losses, 0) ** 2
    halves = (fit_logistic(logits, truth, row_weights)[0], by_skill)
    weights = sum(half / ((logits @ half).std() + 1e-9) for half in halves)
    shares = weights * logits.std(0)
    weights = np.where(shares >= _NEGLIGIBLE * shares.sum(), weights, 0)
    return _recalibrate(weights, logits, truth, row_weights)


def _recalibrate(
    weights: np.ndarray, logits: np.ndarray, truth: np.ndarray, row_weights: Weights
) -> tuple[np.ndarray, float]:
    """Scale the members' ``weights``, and find a bias, so that the stack is calibrated."""
    scale, bias = fit_logistic((logits @ weights)[:, None], truth, row_weights)
    return weights * scale[0], bias


_METHODS = {"logistic": logistic_stack, "greedy": greedy_stack}


@threadpool_limits.wrap(1)
def stacked_loss(logits: np.ndarray, targets: np.ndarray, row_weights: Weights = None) -> float:
    """The summed loss of the best stack of ``logits``, ``[rows, labels, members]``."""
    total = 0.0
    for label, target in enumerate(targets.T):
        rows = np.flatnonzero(np.isfinite(target))[:_MAX_ROWS]
        own, truth = logits[rows, label].astype(np.float64), target[rows]
        if len(rows):
            weights, bias = fit_logistic(own, truth, weights_of(row_weights, rows))
            total += log_loss(own @ weights + bias, truth, weights_of(row_weights, rows))
    return total


def needless_members(
    loss: Callable[[list[int]], float], members: int, on_trial: Sequence[int], columns: int = 1
) -> list[int]:
    """Those ``on_trial`` that the other ``members`` can do without.

    ``loss`` is that of a stack of some of them, over so many ``columns`` of targets.
    """
    kept, needless = list(range(members)), []
    while len(kept) > 1 and (left := [member for member in on_trial if member in kept]):
        whole = loss(kept)
        cost, member = min((loss([m for m in kept if m != one]) - whole, one) for one in left)
        if cost > max(_TRIAL_GAIN * columns**0.5, _TRIAL_SHARE * whole):
            break
        kept.remove(member)
        needless.append(member)
    return needless


def fit_combiner(
    logits: np.ndarray, target: np.ndarray, folds: np.ndarray, row_weights: Weights = None
) -> Combiner:
    """Fit one label's combiner on out-of-fold ``logits`` of shape ``[rows, members]``."""
    rows = np.flatnonzero(np.isfinite(target))
    if len(rows) > _MAX_ROWS:
        rows = np.random.default_rng(0).choice(rows, _MAX_ROWS, replace=False)
    logits, truth = logits[rows].astype(np.float64), target[rows].astype(np.float64)
    half = np.unique(folds[rows], return_inverse=True)[1] % 2 == 1
    counts = weights_of(row_weights, rows)

    def validation_loss(method: str) -> float:
        loss = 0.0
        for held in (half, ~half):
            weights, bias = _METHODS[method](logits[~held], truth[~held], weights_of(counts, ~held))
            loss += log_loss(logits[held] @ weights + bias, truth[held], weights_of(counts, held))
        return loss

    if min(truth.sum(), (1 - truth).sum()) < _ENOUGH_TO_CHOOSE:
        method, (weights, bias) = "blend", blended_stack(logits, truth, counts)
    else:
        several = logits.shape[1] > 1 and half.any()
        method = min(_METHODS, key=validation_loss) if several else "logistic"
        weights, bias = _METHODS[method](logits, truth, counts)
    threshold = choose_threshold(expit(logits @ weights + bias), truth, counts)
    return Combiner(method, weights, bias, threshold)
