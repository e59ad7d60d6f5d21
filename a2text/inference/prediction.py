"""Scoring a file of any size, a chunk at a time."""

import logging
from collections.abc import Iterator
from contextlib import nullcontext
from pathlib import Path
from typing import Any

import numpy as np
from tqdm import tqdm

from a2text.corpora.cells import read_inputs
from a2text.corpora.columns import Columns, chosen_names, describe_choice, input_columns
from a2text.corpora.conditions import select_rows
from a2text.corpora.labels import answers, choices_of
from a2text.corpora.sources import TrainingSchema, open_source, report_reading
from a2text.errors import several
from a2text.files.paths import with_paths
from a2text.files.table import Row, Table
from a2text.files.writing import write_rows
from a2text.inference.run import Run
from a2text.inference.shares import Tally
from a2text.store.replacing import replacing_file

log = logging.getLogger(__name__)

_CHUNK_ROWS, _CHUNK_CHARACTERS = 8192, 4_000_000
# With fewer, the interval is most of the way from none to all.
_MIN_ROWS_FOR_SHARE = 10


def predict_file(run: Run, source: str, columns: Columns, out: Path | None, verbatim: bool) -> None:
    """Write every row of ``source`` to ``out``, in order, with the scores of ``run``.

    ``columns`` say how to read it, and ``verbatim`` leaves the apostrophes out of CSV.
    """
    whole, columns = open_source(source, columns, TrainingSchema(run.columns, run.labels), False)
    paths = [*columns.names(), *TrainingSchema(run.columns, ()).names()]
    table = select_rows(with_paths(whole, paths), columns.conditions())
    indices = input_columns(table, columns, run.columns)
    log.info("%s: %s.", table.name, describe_choice(chosen_names(table, indices)))
    if len(indices["text"]) < len(several(run.columns["text"])):
        log.warning("The run was trained on %s.", describe_choice({"text": run.columns["text"]}))
    run.predictor.note_missing_context(indices)
    total = None
    if table.rereadable:
        # A bad row is refused now, not after an hour of scoring.
        total = sum(len(read_inputs(table.name, c, indices)["text"]) for c in _chunks(table))

    added = _added_columns(run)
    kept = []
    for name in whole.columns:
        while name in added or (name.startswith("input_") and name in kept):
            name = f"input_{name}"
        kept.append(name)

    tally = Tally(run)

    def scored_rows() -> Iterator[list[Any]]:
        with tqdm(total=total, desc="Scoring", unit="row", delay=10) as bar:
            for chunk in _chunks(table):
                inputs = read_inputs(table.name, chunk, indices)
                run.predictor.note_unfamiliar(inputs["text"])
                probability = run.predictor.probabilities(inputs)
                tally.add(probability, inputs["text"])
                found = _results(run, probability, inputs["text"])
                for (_, cells), results in zip(chunk, found, strict=True):
                    yield [*cells[: len(kept)], *results]
                bar.update(len(chunk))

    with replacing_file(out) if out else nullcontext() as partial:
        write_rows(partial, [*kept, *added], scored_rows(), whole, [*added.values()], verbatim)
    report_reading(table)
    if len(tally) < _MIN_ROWS_FOR_SHARE:
        return
    shares, doubt = tally.shares()
    if doubt:
        log.info("No share is estimated: %s.", doubt)
    for name, found in () if doubt else shares.items():
        share, low, high = (f"{value:.1%}" for value in found.values())
        log.info("Estimated share of %s: %s (95%% interval %s to %s).", name, share, low, high)


def _added_columns(run: Run) -> dict[str, type]:
    """The name and type of each: a question's probabilities, and then its prediction."""
    names, added = [label.name for label in run.labels], dict[str, type]()
    questions = run.record.task.questions(len(names))
    for columns, choices in zip(questions, choices_of(run.labels), strict=True):
        added |= {"probability" + f"_{names[i]}" * (len(names) > 1): float for i in columns}
        kind = type(choices[0]) if len(set(map(type, choices))) == 1 else str
        added["prediction" + f"_{names[columns[0]]}" * (len(questions) > 1)] = kind
    return added


def _results(run: Run, probability: np.ndarray, texts: list[str]) -> Iterator[tuple[Any, ...]]:
    questions = run.record.task.questions(len(run.labels))
    rounded, columns = probability.astype(np.float64).round(7), []
    for own, answer in zip(questions, answers(run.labels, run.decide(probability)), strict=True):
        columns += [*rounded[:, own].T.tolist(), answer.tolist()]
    for text, results in zip(texts, zip(*columns, strict=True), strict=True):
        yield results if text else (None,) * len(results)


def _chunks(table: Table) -> Iterator[list[Row]]:
    chunk, size = [], 0
    for row in table.rows():
        chunk.append(row)
        size += sum(len(cell) for cell in row[1] if isinstance(cell, str))
        if len(chunk) == _CHUNK_ROWS or size > _CHUNK_CHARACTERS:
            yield chunk
            chunk, size = [], 0
    if chunk:
        yield chunk
