"""A run's results, once its members are trained."""

import dataclasses
import logging
from collections.abc import Mapping, Sequence

import pandas as pd

from a2text.corpora.corpus import Corpus
from a2text.corpora.fingerprints import Fingerprints
from a2text.inference.evaluation import evaluate
from a2text.inference.run import Run
from a2text.inference.saved_model import build_model
from a2text.members.base import AnalysedCorpus, BaseMember
from a2text.members.protocol import Rival, State
from a2text.report.tables import stopped_members
from a2text.store import layout
from a2text.store.layout import Files, Record
from a2text.store.records import Records
from a2text.store.rows import rows_bytes
from a2text.text.fields import TextPipeline
from a2text.training.averaging import Members, for_averaged_folds, with_fewer_folds
from a2text.training.out_of_fold import OutOfFold
from a2text.training.seeds import seed_summary
from a2text.training.stacking import Stack, build_stack

log = logging.getLogger(__name__)


def run_results(
    work: OutOfFold,
    names: Sequence[str],
    stopped: Record,
    description: Record,
    config: bytes,
    findings: Sequence[str],
    test: Corpus | None,
    other_seeds: Mapping[int, Record],
) -> Files:
    """All the files of a run but its folds.

    ``names`` are the members that ``work`` finished, and ``stopped`` those that failed their trial.
    ``findings`` are the audit's, ``test`` is scored last, and ``other_seeds`` have their metrics.
    """
    corpus, pipeline = work.corpus, work.members.pipeline
    finished = {name: work.members.members[name] for name in names}
    states = {name: work.states(name) for name in names}
    stacked = {n: (one, states[n]) for n, one in finished.items() if not isinstance(one, Rival)}
    stack = build_stack(
        corpus, work.folds, {n: work.logits(n, states[n]) for n in names}, [*stacked]
    )
    # A dev split's logits are the export's already.
    served: Members = stacked
    if not corpus.is_dev.any():
        served = with_fewer_folds(stack, stacked)
        stack = for_averaged_folds(stack, stacked, work.fields_of(unseen=True), corpus.task)

    others: dict[int, Fingerprints] = {}
    tables: dict[str, pd.DataFrame] = {}
    rows = AnalysedCorpus(corpus, work.fields_of(unseen=False), pipeline)
    for name, member in finished.items():
        if isinstance(member, BaseMember):
            others |= {id(some): some for some in member.other_rows()}
            tables = member.tables(states[name], rows) | tables
    seen = sum(others.values(), Fingerprints.of(corpus.word_sets))
    files = model_results(stack, served, pipeline, corpus, seen)
    if tests := [tables[name] for name in ("features", "signals") if name in tables]:
        filled = [table for table in tests if len(table)] or tests[:1]
        files[layout.SIGNALS] = pd.concat(filled).to_csv(index=False).encode()

    unreachable = list(work.members.unreachable)
    skipped = [n for n in (*work.members.members, *unreachable) if n not in (*names, *stopped)]
    members = {name: one for name, one in work.members.describe().items() if name in names}
    left_out = {"skipped": skipped, "unreachable": unreachable, "stopped": stopped}
    metrics = stack.metrics | {reason: found for reason, found in left_out.items() if found}
    records = Records(description | {"members": members}, stack.describe(), metrics)
    if test is not None:
        log.info("Scoring the test split.")
        metrics["test"] = evaluate(Run.from_files(records.sealed(files)), test)
    if other_seeds:
        metrics["seeds"] = seed_summary({work.members.settings.seed: metrics, **other_seeds})
    stack = dataclasses.replace(stack, metrics=metrics)
    files |= _report(corpus, stack, findings, stopped, states, tables)
    return records.sealed(files | {layout.CONFIG: config})


def model_results(
    stack: Stack,
    members: Members,
    pipeline: TextPipeline,
    corpus: Corpus,
    seen: Fingerprints,
) -> Files:
    """The SavedModel of ``stack``, its scores on ``corpus``, and what it keeps of the rows."""
    weights = stack.served_weights()
    served = {name: members[name] for name in weights}
    bias = [combiner.bias for combiner in stack.combiners]
    model = build_model(served, weights, bias, [*corpus.inputs], pipeline, corpus.task)
    return {f"{layout.MODEL}/{name}": content for name, content in model.items()} | {
        layout.OUT_OF_FOLD: layout.array_bytes(stack.out_of_fold),
        layout.TRAINED_ROWS: layout.array_bytes(dataclasses.asdict(seen)),
        layout.ROWS: rows_bytes(corpus),
    }


def _report(
    corpus: Corpus,
    stack: Stack,
    findings: Sequence[str],
    stopped: Record,
    states: Mapping[str, Sequence[State]],
    tables: Mapping[str, pd.DataFrame],
) -> Files:
    curves = {n: [state["curve"] for state in s] for n, s in states.items() if "curve" in s[0]}
    try:
        from a2text.report.page import Report

        combiners = dict(zip(corpus.label_names, stack.combiners, strict=True))
        scores = (stack.metrics, stack.out_of_fold, stack.members, combiners)
        report = Report(corpus, *scores, findings, curves, tables, stopped_members(stopped))
        return {layout.REPORT: report.render()}
    # Whatever goes wrong with a page must not cost the model.
    except Exception as error:
        log.warning("The run has no report: %s: %s", type(error).__name__, error)
        return {}
