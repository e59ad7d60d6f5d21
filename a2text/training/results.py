"""A run's results, once its members are trained."""

import dataclasses
import logging
from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from a2text.assembly.saved_model import build_model, with_unused_features
from a2text.corpora.corpus import Corpus
from a2text.corpora.fingerprints import Fingerprints
from a2text.inference.evaluation import evaluate
from a2text.inference.run import Run
from a2text.inference.scoring import seed_summary
from a2text.members.base import AnalysedCorpus
from a2text.report.tables import seen_by_start, stopped_members
from a2text.store import layout
from a2text.store.layout import Files, Json
from a2text.store.model_card import chance_warnings
from a2text.store.record import RunRecord, StackRecord, measured_base_rates
from a2text.store.record_files import sealed
from a2text.store.run_folder import RunFolder, rows_bytes
from a2text.training.averaging import fewer_folds, for_averaged_folds
from a2text.training.curves import curves_bytes
from a2text.training.out_of_fold import OutOfFold
from a2text.training.stacking import Stack, build_stack

log = logging.getLogger(__name__)


def run_results(
    work: OutOfFold,
    wanted: RunRecord,
    names: Sequence[str],
    stopped: Json,
    config: bytes,
    findings: Sequence[str],
    test: Corpus | None,
    other_seeds: Mapping[int, Json] | None,
) -> Files:
    """All the files of a run but its folds.

    Args:
        work: Its training.
        wanted: Its record, as it was planned.
        names: The members that finished.
        stopped: The scores of those that failed their trial.
        config: The content of its config.
        findings: The audit's.
        test: Rows to score last.
        other_seeds: The metrics of its further seeds.
    """
    corpus, members = work.corpus, work.members.members
    states = {name: work.states(name) for name in names}
    stacked = [name for name in names if members[name].is_stacked]
    logits = {name: work.logits(name, states[name]) for name in names}
    stack = build_stack(corpus, work.folds, logits, stacked, work.scored(names))
    folds = {name: list(range(len(states[name]))) for name in stacked}
    # A dev split's logits are the export's already.
    if not corpus.is_dev.any():
        folds |= fewer_folds(stack, members, states)
        stack = for_averaged_folds(stack, work, states)

    unreachable = list(work.members.unreachable)
    skipped = [name for name in (*members, *unreachable) if name not in (*names, *stopped)]
    left_out = {"skipped": skipped, "unreachable": unreachable, "stopped": stopped}
    metrics: Json = stack.metrics | {reason: found for reason, found in left_out.items() if found}
    record = dataclasses.replace(
        wanted,
        members={name: wanted.members[name] for name in names},
        stack=StackRecord.of(stack.combiners, folds, measured_base_rates(metrics["stack"])),
        metrics=metrics,
    )

    record = with_unused_features(record, states)

    seen = sum(work.members.other_rows(names), Fingerprints.of(corpus.word_sets))
    files = row_files(stack.out_of_fold, corpus, seen) | work.members.start_files(names)
    files = layout.with_model(files, build_model(record, work.members, states))
    tables: dict[str, pd.DataFrame] = {}
    rows = AnalysedCorpus(corpus, work.own_fields(), work.members.pipeline)
    for name in names:
        tables = members[name].tables(states[name], rows) | tables
    if tests := [tables[name] for name in ("features", "signals") if name in tables]:
        filled = [table for table in tests if len(table)] or tests[:1]
        files[layout.SIGNALS] = pd.concat(filled).to_csv(index=False).encode()
    run, warnings = Run(RunFolder(record, files)), chance_warnings(record)
    run.predictor.warn("\n".join(warnings))
    metrics |= _more_scores(RunFolder(record, files), test, other_seeds)
    stack = dataclasses.replace(stack, metrics=metrics)
    curves = {n: [state["curve"] for state in s] for n, s in states.items() if "curve" in s[0]}
    files |= {layout.CURVES: curves_bytes(curves)} if curves else {}
    for line in (notes := _own_signal_notes(record, tables.get("signals"))):
        log.info("%s", line)
    files |= _report(corpus, stack, [*warnings, *findings, *notes], stopped, curves, tables)
    return sealed(record, files | {layout.CONFIG: config})


def _own_signal_notes(record: RunRecord, tests: pd.DataFrame | None) -> list[str]:
    """A sentence on what became of each of the user's own signals."""
    names = [f"signal {name}" for name, _ in record.text.patterns]
    names += [f"lexicon {name}" for name, _ in record.text.lexicons]
    readers = [n for n, one in record.members.items() if "own" in one.options.get("families", ())]
    if tests is None or not readers:
        return [f"The {name} is not used: no member tests the family own." for name in names]
    notes = []
    for name in names:
        own = tests[tests["signal"].isin([name, f"{name} +", f"{name} -"])]
        if own.empty:
            notes.append(f"The {name} is in too few texts, or too many, to be tested.")
            continue
        chosen, folds = own["folds_chosen"].max(), record.settings["folds"]
        notes.append(f"The {name} was chosen in {chosen} of {folds} folds.")
        if chosen and not set(readers) & set(record.stack.served):
            notes[-1] += f" But {readers[0]} adds nothing to the stack, so the export lacks it."
    return notes


def with_more_scores(
    run: RunFolder, wanted: RunRecord, test: Corpus | None, other_seeds: Mapping[int, Json] | None
) -> Files:
    """The files of ``run``, with the ``wanted`` scores on ``test`` and of ``other_seeds``."""
    metrics = run.record.metrics | _more_scores(run, test, other_seeds)
    record = dataclasses.replace(
        run.record, seeds=wanted.seeds, splits=wanted.splits, metrics=metrics
    )
    return run.changed(record).all_files()


def _more_scores(run: RunFolder, test: Corpus | None, others: Mapping[int, Json] | None) -> Json:
    found: Json = {}
    if test is not None:
        log.info("Scoring the test split.")
        found["test"] = evaluate(Run(run), test)
    if others:
        found["seeds"] = seed_summary({run.record.seeds[0]: run.record.metrics | found, **others})
    return found


def row_files(scores: layout.Arrays, corpus: Corpus, seen: Fingerprints) -> Files:
    """What a run keeps of its rows: their ``scores``, the ``corpus``, and all it has ``seen``."""
    return {
        layout.OUT_OF_FOLD: layout.array_bytes(scores),
        layout.TRAINED_ROWS: layout.array_bytes(vars(seen)),
        layout.ROWS: rows_bytes(corpus),
    }


def _report(
    corpus: Corpus,
    stack: Stack,
    findings: Sequence[str],
    stopped: Json,
    curves: Mapping[str, Sequence[np.ndarray]],
    tables: Mapping[str, pd.DataFrame],
) -> Files:
    try:
        from a2text.report.page import Report

        combiners = dict(zip(corpus.label_names, stack.combiners, strict=True))
        scores = (stack.metrics, stack.out_of_fold, stack.members, combiners)
        absent = [*seen_by_start(stack.metrics), *stopped_members(stopped)]
        report = Report(corpus, *scores, findings, curves, tables, absent)
        return {layout.REPORT: report.render()}
    # Whatever goes wrong with a page must not cost the model.
    except Exception as error:
        log.warning("The run has no report: %s: %s", type(error).__name__, error)
        return {}
