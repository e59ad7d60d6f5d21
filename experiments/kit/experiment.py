"""One run of an experiment: its corpora, its resumable work and its results folder."""

import argparse
import dataclasses
import json
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

import a2text
from a2text import research
from a2text.report.benchmark import Table
from a2text.research import Row, markdown
from experiments.kit.caching import ROOT, Cache, source_digest
from experiments.kit.machine import commit, hardware
from experiments.kit.stand_ins import stand_in

Models = Mapping[str, research.Member | str]


class Experiment:
    """One run of the script ``name``.

    Attributes:
        cache: Finished work, keyed by its inputs, the shared code and the script.
        timings: Finished measurements of time or memory, keyed by the hardware too.
        work: The folder for files that are written anew at each run.
        out: The folder for the results.
    """

    def __init__(
        self, name: str, summary: str, command: str, arguments: argparse.Namespace
    ) -> None:
        self.options, self.quick, self.seed = arguments, arguments.quick, arguments.seed
        self.work = arguments.work / (f"{name}-quick" if self.quick else name) / f"seed{self.seed}"
        published = Path(__file__).parents[1] / "results" / name
        self.out = arguments.out or (self.work / "results" if self.quick else published)
        for folder in (self.work, self.out):
            folder.mkdir(parents=True, exist_ok=True)
        source, script = source_digest(), ROOT / "experiments" / f"{name}.py"
        self.cache = Cache(self.work, source, script)
        self.timings = Cache(self.work, source, script, hardware())
        self._stacks = Cache(arguments.work / ("stacks-quick" if self.quick else "stacks"), source)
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
        self, name: str, corpus: research.Corpus, models: Models, folds: np.ndarray, **changes: Any
    ) -> dict[str, np.ndarray]:
        """Each model's held-out logits, with these ``changes`` to the settings. It resumes."""
        settings = dataclasses.replace(self.settings, **changes)
        return research.held_out_logits(
            corpus,
            self.cache.folder(name, corpus, self._set_revisions(models), settings, folds),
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
        models: Mapping[str, research.Member] | None = None,
        **changes: Any,
    ) -> a2text.Run:
        """A run with these ``changes`` to the settings. Experiments that ask alike share it."""
        if self.quick:
            changes |= {"members": ("tfidf", "stats_mlp")}
        settings = dataclasses.replace(self.settings, **changes)
        revisions = self._set_revisions(models or {})
        return a2text.train(
            corpus,
            self._stacks.folder(name, corpus, dev, test, revisions, settings),
            settings,
            dev=dev,
            test=test,
            models=models,
            jobs=self.options.jobs,
            progress=True,
        )

    def _set_revisions(self, models: Models) -> dict[str, str]:
        """Give each model object the ``revision`` that lets it resume, and return all by name."""
        revisions = {name: self.cache.key(model) for name, model in models.items()}
        for name, model in models.items():
            if not isinstance(model, str):
                model.revision = revisions[name]
        return revisions

    def plot(self, name: str, figure: Any) -> None:
        figure.savefig(self.out / f"{name}.png", dpi=90)
        self._page.append(f"![{name.replace('_', ' ')}]({name}.png)")

    def table(self, title: str, rows: Sequence[Row], note: str = "") -> None:
        self._record["tables"][title] = rows
        self._page += filter(None, [f"## {title}", note, markdown(rows)])

    def show(self, name: str, table: Table) -> None:
        """Add a benchmark's ``table``, with any plot under this ``name``."""
        self.table(table.title, table.rows, table.note)
        if table.plot:
            (self.out / f"{name}.png").write_bytes(table.plot)
            self._page.append(f"![{name.replace('_', ' ')}]({name}.png)")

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
