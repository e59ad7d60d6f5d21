"""The report's plots, as PNG images that a page can hold inline."""

import base64
import io
import warnings
from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from sklearn.metrics import precision_recall_curve, roc_curve

from ensembles.metrics import reliability
from ensembles.weights import Weights

_COLOURS = ("#b5341b", "#1f5f99")
_MAX_POINTS = 500


def _axes(across: str, up: str, height: float = 3.3) -> Axes:
    axes = Figure((3.8, height)).add_axes((0.17, 0.5 / height, 0.79, 1 - 0.62 / height))
    axes.set(xlabel=across, ylabel=up)
    axes.spines[["top", "right"]].set_visible(False)
    return axes


def _inline(axes: Axes) -> str:
    if axes.get_legend_handles_labels()[0]:
        for text in axes.legend(frameon=False).get_texts():
            text.set_parse_math(False)
    image = io.BytesIO()
    with warnings.catch_warnings(action="ignore"):
        axes.figure.savefig(image, format="png", dpi=130)  # type: ignore[union-attr]
    return "data:image/png;base64," + base64.b64encode(image.getvalue()).decode()


def score_curves(
    truth: np.ndarray, probabilities: Mapping[str, np.ndarray], weights: Weights = None
) -> dict[str, str]:
    """For up to two models."""
    plots = {
        "ROC": _axes("false positive rate", "true positive rate"),
        "Precision and recall": _axes("recall", "precision"),
        "Calibration": _axes("predicted probability", "share that is positive"),
    }
    for (name, scores), colour in zip(probabilities.items(), _COLOURS, strict=False):
        lines = (
            roc_curve(truth, scores, sample_weight=weights)[:2],
            precision_recall_curve(truth, scores, sample_weight=weights)[1::-1],
            reliability(truth, scores, weights),
        )
        for axes, (x, y) in zip(plots.values(), lines, strict=True):
            some = np.linspace(0, len(x) - 1, min(len(x), _MAX_POINTS)).astype(int)
            axes.plot(
                x[some], y[some], color=colour, label=name, marker="." if len(x) <= 10 else ""
            )
    chance = ([0, 1], [np.average(truth, weights=weights)] * 2, [0, 1])
    for axes, heights in zip(plots.values(), chance, strict=True):
        axes.plot([0, 1], heights, ":", color="grey")
        axes.set(xlim=(0, 1), ylim=(0, 1.02))
    return {title: _inline(axes) for title, axes in plots.items()}


def learning_curves(folds: Sequence[np.ndarray]) -> str:
    axes = _axes("round", "loss", height=2.4)
    axes.xaxis.set_major_locator(MaxNLocator(6, integer=True))
    for fold, curve in enumerate(folds):
        for losses, name, colour in zip(
            curve.T, ("training", "validation"), _COLOURS[::-1], strict=True
        ):
            if np.isfinite(losses).any():
                axes.plot(
                    np.arange(len(losses)) + 1,
                    losses,
                    color=colour,
                    linewidth=1,
                    label=None if fold else name,
                )
    return _inline(axes)


def trial_gains(across: str, points: Sequence[tuple[float, float, bool]]) -> str:
    """Each of the ``points`` is a trial's value of ``across``, its gain, and if it was pruned."""
    axes = _axes(across, "gain × 1,000", height=2.4)
    # With no legend, whose markers would pass for trials.
    for kind, marker, colour in zip((False, True), "ox", _COLOURS[::-1], strict=True):
        if some := [(x, 1000 * y) for x, y, pruned in points if pruned == kind]:
            axes.plot(*zip(*some, strict=True), marker, color=colour)
    axes.axhline(0, color="grey", linestyle=":")
    axes.xaxis.set_major_locator(MaxNLocator(4, integer=isinstance(points[0][0], int)))
    return _inline(axes)
