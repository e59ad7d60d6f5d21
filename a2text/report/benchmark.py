"""A benchmark's tables and plots."""

import html
import io
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import matplotlib.style
import numpy as np
from matplotlib.figure import Figure

from a2text.files import markup
from a2text.files.markup import Row
from ensembles.seeds import Uncertain


@dataclass(frozen=True)
class Table:
    """``rows`` with a ``title``, a ``note`` on how to read them, and any ``plot`` as a PNG."""

    title: str
    rows: list[Row]
    note: str = ""
    plot: bytes | None = None


class Benchmark(dict[str, Table]):
    """The tables of a benchmark, each under a name that suits a file. It prints as text."""

    def latex(self) -> str:
        """The tables for the package booktabs, each under its title and note as a comment."""
        comments = (" ".join(f"{one.title}. {one.note}".split()) for one in self.values())
        tables = (markup.latex(one.rows) for one in self.values())
        return "\n".join(f"% {a}\n{b}\n" for a, b in zip(comments, tables, strict=True))

    def markdown(self) -> str:
        """The tables as a page, which shows each plot from a file of its table's name."""
        parts = []
        for name, one in self.items():
            parts += [f"## {markup.escaped(one.title)}", markup.escaped(one.note)]
            parts += [markup.markdown(one.rows), f"![]({name}.png)" * bool(one.plot)]
        return "\n\n".join(filter(None, parts)) + "\n"

    def __str__(self) -> str:
        return "\n\n".join(
            f"{x.title}. {x.note}\n\n{markup.tabulated(x.rows)}" for x in self.values()
        )

    def _repr_html_(self) -> str:
        return "".join(
            f"<p>{html.escape(f'{one.title}. {one.note}')}</p>{markup.tabulated(one.rows, 'html')}"
            for one in self.values()
        )


def _png(figure: Figure) -> bytes:
    # A name may be in a script that the font lacks.
    with warnings.catch_warnings(action="ignore"):
        figure.savefig(image := io.BytesIO(), format="png", dpi=130)
    return image.getvalue()


@matplotlib.style.context(["default", {"text.parse_math": False}])
def interval_plot(title: str, aucs: Mapping[str, Uncertain], baselines: Sequence[str]) -> bytes:
    """Each model's AUC in ``aucs``, under this ``title``. The ``baselines`` are grey."""
    axes = Figure((6, 1 + 0.22 * len(aucs)), layout="constrained").subplots()
    for model, auc in aucs.items():
        colour = "grey" if model in baselines else "C3" if model == "stack" else "C0"
        sides = np.abs(np.array(auc.interval) - auc.value)[:, None]
        axes.errorbar(auc.value, model, xerr=sides, fmt="o", color=colour)
    if baselines:
        axes.axvline(max(aucs[one].value for one in baselines), color="grey", linestyle=":")
    axes.invert_yaxis()
    axes.set(title=title, xlabel="ROC AUC, with its 95% interval; baselines are grey")
    return _png(axes.figure)  # type: ignore[arg-type]


@matplotlib.style.context(["default", {"text.parse_math": False}])
def heat_map(aucs: Mapping[str, Mapping[str, float]]) -> bytes:
    """``aucs`` by what a model was trained on, and then by what it was tested on."""
    tested = list(next(iter(aucs.values())))
    matrix = np.array([[scores[name] for name in tested] for scores in aucs.values()])
    axes = Figure((3 + 0.8 * len(tested), 1.5 + 0.5 * len(aucs)), layout="constrained").subplots()
    axes.imshow(matrix, cmap="Blues", vmin=0.5, vmax=1.15, aspect="auto")
    axes.set_xticks(range(len(tested)), tested, rotation=30, ha="right")
    axes.set_yticks(range(len(aucs)), list(aucs))
    axes.set(xlabel="tested on", ylabel="trained on")
    for (row, column), value in np.ndenumerate(matrix):
        axes.text(column, row, f"{value:.2f}", ha="center", va="center")
    return _png(axes.figure)  # type: ignore[arg-type]
