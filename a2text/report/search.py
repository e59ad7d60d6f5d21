"""A search's page: one HTML file that opens offline."""

from collections.abc import Mapping, Sequence
from typing import Any

import matplotlib.style

from a2text.report import plots
from a2text.report.comparison import Comparison
from a2text.report.templates import render


@matplotlib.style.context("default")
def search_page(
    trials: Sequence[Mapping[str, Any]], options: Mapping[str, Any], comparison: Comparison
) -> bytes:
    """The page for these ``trials``, the ``options`` that were kept, and the ``comparison``."""
    points: dict[str, list[tuple[float, float, bool]]] = {}
    for trial in trials:
        for name, value in {"trial": trial["number"] + 1, **trial["options"]}.items():
            points.setdefault(name, []).append((value, trial["gain"], trial["pruned"]))
    images = {
        name: plots.trial_gains(name.rpartition(".")[2], some) for name, some in points.items()
    }
    return render(
        "search.html",
        trials=trials,
        options=options,
        comparison=comparison._repr_html_(),
        plots=images,
    )
