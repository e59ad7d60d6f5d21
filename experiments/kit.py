"""What the experiments share: options, corpora, resumable work and the results folder."""

import argparse
import dataclasses
import json
import logging
import re
import shlex
import sys
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from tabulate import tabulate

import a2text
from a2text import research
from experiments.machine import hardware
from experiments.stand_ins import stand_in

Row = dict[str, Any]
Models = Mapping[str, research.Member | research.Rival | str]


class Experiment:
    def __init__(self, name: str, summary: str, arguments: argparse.Namespace) -> None:
        self.options, self.quick, self.seed = arguments, arguments.quick, arguments.seed
        self.work = arguments.work / (f"{name}-quick" if self.quick else name) / f"seed{self.seed}"
        published = Path(__file__).parent / "results" / name
        trial = self.quick or getattr(arguments, "data", None)
        self.out = arguments.out or (self.work / "results" if trial else published)
        for folder in (self.work, self.out):
            folder.mkdir(parents=True, exist_ok=True)
        self.settings = a2text.Settings(folds=2 if self.quick else 5, seed=self.seed)
        command = _command(name, arguments)
        self._record: Row = {
            "command": command,
            "seed": self.seed,
            "hardware": hardware(),
            "tables": {},
        }
        self._page = [f"# {name}", summary, f"`{command}`, seed {self.seed}, on {hardware()}."]

    def corpus(self, name: str, columns: a2text.Columns | None = None) -> research.Corpus:
        return stand_in(name) if self.quick else a2text.load_corpus(name, columns)

    def folds(self, corpus: research.Corpus) -> np.ndarray:
        return research.checked_folds(corpus, self.settings.folds, self.seed)

    def logits(
        self, key: str, corpus: research.Corpus, models: Models, folds: np.ndarray, **changes: Any
    ) -> dict[str, np.ndarray]:
        """Held-out logits. Whatever has finished under ``key`` is not trained again."""
        settings = dataclasses.replace(self.settings, **changes)
        return research.held_out_logits(
            corpus,
            self.work / key,
            models,
            settings,
            folds=folds,
            jobs=self.options.jobs,
            progress=True,
        )[0]

    def run(self, name: str, corpus: research.Corpus, **more: Any) -> a2text.Run:
        """A run of the default preset, which the experiments share."""
        settings = dataclasses.replace(
            self.settings, members=("tfidf", "stats_mlp") if self.quick else ()
        )
        place = (
            self.work.parent.parent
            / ("stacks-quick" if self.quick else "stacks")
            / self.work.name
            / name
        )
        if not more and (place / "metrics.json").exists():
            return a2text.Run(place)
        return a2text.train(corpus, place, settings, jobs=self.options.jobs, progress=True, **more)

    def sample(self, corpus: research.Corpus, rows: int) -> research.Corpus:
        return corpus.take(
            np.sort(np.random.default_rng(self.seed).permutation(len(corpus))[:rows])
        )

    def plot(self, name: str, figure: Any) -> None:
        figure.savefig(self.out / f"{name}.png", dpi=90)
        self._page.append(f"![{name.replace('_', ' ')}]({name}.png)")

    def once(self, key: str, measure: Callable[[], Row]) -> Row:
        """A measurement, kept so that a rerun does not repeat it."""
        path = self.work / f"{key}.json"
        if not path.exists():
            path.write_text(json.dumps(measure()), "utf-8")
        return json.loads(path.read_text("utf-8"))

    def table(self, title: str, rows: Sequence[Row], note: str = "") -> None:
        self._record["tables"][title] = rows
        table = formatted(rows, "github")
        self._page += filter(None, [f"## {title}", note, table])

    def finish(self) -> None:
        page = "\n\n".join(self._page) + "\n"
        (self.out / "README.md").write_text(page, "utf-8")
        (self.out / "results.json").write_text(
            json.dumps(_rounded(self._record), indent=1) + "\n", "utf-8"
        )
        print(page)
        print(f"Written to {self.out}.", file=sys.stderr)


def _command(name: str, arguments: argparse.Namespace) -> str:
    """The options that shape the results, without this machine's folders."""
    words = ["python", "-m", f"experiments.{name}"]
    for option, value in vars(arguments).items():
        if value and option not in ("work", "out", "jobs"):
            shown = (
                Path(value).name if isinstance(value, str) and Path(value).exists() else str(value)
            )
            words += [f"--{option}"] if value is True else [f"--{option}", shown]
    return shlex.join(words)


def _rounded(record: Row) -> Row:
    return json.loads(json.dumps(record), parse_float=lambda number: float(f"{float(number):.5g}"))


def formatted(rows: Sequence[Row], style: str) -> str:
    """A table in one of tabulate's styles."""
    keys = dict.fromkeys(key for row in rows for key in row)
    cells = [{key: _cell(row.get(key)) for key in keys} for row in rows]
    if style == "github":
        cells = [
            {key: re.sub(r"([|<*`\[\\])", r"\\\1", cell) for key, cell in row.items()}
            for row in cells
        ]
    return tabulate(cells, "keys", style, disable_numparse=True)


def _cell(value: Any) -> str:
    if isinstance(value, list | tuple):
        return " to ".join(map(_cell, value))
    if isinstance(value, float):
        return f"{value:,.{0 if abs(value) >= 100 else 1 if abs(value) >= 10 else 3}f}"
    if isinstance(value, int):
        return f"{value:,}"
    return "" if value is None else str(value)


def launcher(
    study: Callable[[Experiment], None], name: str, summary: str | None, **more: str
) -> Callable[[Sequence[str] | None], None]:
    """A script's ``main``. ``more`` names options of its own, each with its help."""

    def main(argv: Sequence[str] | None = None) -> None:
        parser = argparse.ArgumentParser(f"python -m experiments.{name}", description=summary)
        parser.add_argument("--quick", action="store_true", help="a trial on the demo sample")
        parser.add_argument("--out", type=Path, help=f"default: experiments/results/{name}")
        parser.add_argument(
            "--work", type=Path, default=Path("runs/experiments"), help="kept, to resume"
        )
        parser.add_argument("--seed", type=int, default=0)
        parser.add_argument("--jobs", type=int)
        for option, text in more.items():
            parser.add_argument(f"--{option}", help=text)
        logging.basicConfig(format="%(message)s")
        try:
            experiment = Experiment(name, summary or "", parser.parse_args(argv))
            study(experiment)
        except a2text.InputError as error:
            parser.exit(2, f"{name}: {error}\n")
        experiment.finish()

    return main
