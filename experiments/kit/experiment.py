"""One run of an experiment: its corpora, its resumable work and its results folder."""

import argparse
import dataclasses
import json
import sys
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

import a2text
from a2text import research
from a2text.research import Row, markdown
from experiments.kit.machine import commit, hardware
from experiments.kit.stand_ins import stand_in

Models = Mapping[str, research.Member | research.Rival | str]


class Experiment:
    def __init__(
        self, name: str, summary: str, command: str, arguments: argparse.Namespace
    ) -> None:
        self.options, self.quick, self.seed = arguments, arguments.quick, arguments.seed
        self.work = arguments.work / (f"{name}-quick" if self.quick else name) / f"seed{self.seed}"
        published = Path(__file__).parents[1] / "results" / name
        trial = self.quick or getattr(arguments, "data", None)
        self.out = arguments.out or (self.work / "results" if trial else published)
        for folder in (self.work, self.out):
            folder.mkdir(parents=True, exist_ok=True)
        self.settings = a2text.Settings("scratch", folds=2 if self.quick else 5, seed=self.seed)
        self._record: Row = {
            "command": command,
            "seed": self.seed,
            "commit": commit(),
            "hardware": hardware(),
            "tables": {},
        }
        self._page = [
            f"# {name}",
            summary,
            f"`{command}`, seed {self.seed}, commit {commit()}, on {hardware()}.",
        ]

    def corpus(self, name: str) -> research.Corpus:
        return stand_in(name) if self.quick else a2text.load_corpus(name)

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

    def run(
        self,
        name: str,
        corpus: research.Corpus,
        dev: research.Corpus | None = None,
        test: research.Corpus | None = None,
        models: Mapping[str, research.Member | research.Rival] | None = None,
        **changes: Any,
    ) -> a2text.Run:
        """The run called ``name``, which the experiments share. ``changes`` are to its settings."""
        if self.quick:
            changes |= {"members": ("tfidf", "stats_mlp")}
        settings = dataclasses.replace(self.settings, **changes)
        place = (
            self.options.work / ("stacks-quick" if self.quick else "stacks") / self.work.name / name
        )
        return a2text.train(
            corpus,
            place,
            settings,
            dev=dev,
            test=test,
            models=models,
            jobs=self.options.jobs,
            progress=True,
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
        self._page += filter(None, [f"## {title}", note, markdown(rows)])

    def finish(self) -> None:
        page = "\n\n".join(self._page) + "\n"
        (self.out / "README.md").write_text(page, "utf-8")
        (self.out / "results.json").write_text(
            json.dumps(_rounded(self._record), indent=1) + "\n", "utf-8"
        )
        print(page)
        print(f"Written to {self.out}.", file=sys.stderr)


def _rounded(record: Row) -> Row:
    return json.loads(json.dumps(record), parse_float=lambda number: float(f"{float(number):.5g}"))
