"""Finding where a run fails, on its out-of-fold rows or on new ones."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from a2text.corpora.columns import Columns
from a2text.corpora.conditions import require_table
from a2text.corpora.corpus import Corpus
from a2text.corpora.labels import answers
from a2text.corpora.loading import Source
from a2text.exceptions import InputError, listing, several, suggestion
from a2text.files.frames import frame_table
from a2text.files.paths import with_paths
from a2text.files.table import name_key
from a2text.inference.evaluation import load_for
from a2text.inference.run import Run, RunLike, as_run
from a2text.report.mistakes import Mistakes, ScoredRows
from a2text.report.slices import column_slices
from a2text.store.layout import ROWS
from a2text.store.record import Kind
from a2text.text.patterns import TURN_SEPARATOR


def errors(
    run: RunLike,
    data: Source | Corpus | None = None,
    by: str | Sequence[str] = (),
    columns: Columns | None = None,
) -> Mistakes:
    """Find a run's weak slices, the rows that its members disagree on, and doubtful labels.

    Args:
        run: A finished run, a fitted estimator, a run's folder, or a ready model's name.
        data: Labelled rows. Any that the run was trained on are left out, unless they are exactly
            its training rows. Those, which are also the default, get their out-of-fold scores.
        by: Columns whose values each get a score, beside the built-in slices.
        columns: How to read ``data``. The default is as the run read its own.

    Returns:
        What ``a2text errors --json`` prints. It prints as tables, and its ``table`` has every row.

    >>> found = errors("runs/tweets", by="topic")
    >>> found.table.query("not suspect")
    """
    run = as_run(run)
    require_table(columns, data, "data")
    corpus = None if data is None else load_for(run, data, columns)
    if corpus is None or _are_training_rows(run, corpus):
        if run.record.kind is not Kind.STACK:
            raise InputError("This run has no out-of-fold rows. Give labelled rows with --data.")
        corpus, arrays = run.folder.rows() if corpus is None else corpus, run.out_of_fold()
        scored = ScoredRows.out_of_fold(corpus, arrays, run.record.stack.members)
        on, seen = str(run.record.splits.scored_on), 0
        is_rest = np.isnan(arrays["targets"]).all(1) & (corpus.is_dev | (on != "dev"))
    else:
        is_seen = _seen_rows(run, corpus)
        is_rest = is_seen | np.isnan(corpus.scored_targets).all(1)
        on, seen, scored = "unseen", int(is_seen.sum()), _scored_anew(run, corpus.take(~is_rest))
    own = _own_columns(scored.corpus)
    slices = {str(name): column_slices(_cells(own, str(name))) for name in several(by)}
    found = Mistakes({"on": on, "seen_rows": seen} | scored.findings(slices))
    # Rows with no score follow the others, so that training on the table loses none.
    rest = _own_columns(corpus.take(is_rest)).assign(suspect=False)
    found.table = pd.concat(
        [_with_doubts(own, scored), *[rest] * bool(len(rest))], ignore_index=True
    )
    return found


def _are_training_rows(run: Run, corpus: Corpus) -> bool:
    record = run.record
    if (
        record.kind is not Kind.STACK
        or record.splits.scored_on == "dev"
        or len(corpus) != record.data.rows
    ):
        return False
    if corpus.digest() == record.data.sha256:
        return True
    # The digest also covers the groups and the weights, which need not be named again.
    if run.folder.file(ROWS) is None:
        return False
    rows = run.folder.rows()
    return np.array_equal(rows.texts, corpus.texts) and np.array_equal(
        rows.targets, corpus.targets, equal_nan=True
    )


def _seen_rows(run: Run, corpus: Corpus) -> np.ndarray:
    if (trained_on := run.folder.fingerprints()) is None:
        raise InputError("The run no longer knows its training rows, so they cannot be left out.")
    return trained_on.seen(corpus.word_sets)


def _scored_anew(run: Run, corpus: Corpus) -> ScoredRows:
    if not len(corpus):
        raise InputError(
            "The run was trained on all of these rows. For out-of-fold scores, omit --data."
        )
    run.predictor.note_missing_context(corpus.inputs)
    probability = run.predictor.probabilities(corpus.inputs)
    members = run.member_probabilities(corpus.inputs) if len(run.record.stack.served) > 1 else {}
    decision = run.decide(probability)
    return ScoredRows(corpus, probability, decision, members, corpus.groups, corpus.weights)


def _label_columns(corpus: Corpus) -> list[str]:
    """One name for each question, under which ``train`` would read it again."""
    labels = [corpus.labels[own[0]] for own in corpus.task.questions(len(corpus.labels))]
    usual = ["label"] if len(labels) == 1 else [label.name for label in labels]
    return [name if x.column.isdigit() else x.column for x, name in zip(labels, usual, strict=True)]


def _own_columns(corpus: Corpus) -> pd.DataFrame:
    """The rows as their file had them."""
    read = pd.DataFrame(corpus.input_columns(), dtype=object)
    if "parent" in corpus.inputs:
        turns = [
            x.split(TURN_SEPARATOR) if TURN_SEPARATOR in x else x for x in corpus.inputs["parent"]
        ]
        read.isetitem([*corpus.columns].index("parent"), pd.Series(turns, dtype=object))
    each = (answers(corpus.labels, corpus.targets), corpus.task.outcomes(corpus.targets))
    for name, values, one_hot in zip(_label_columns(corpus), *each, strict=True):
        read[name] = pd.Series(values, dtype=object).where(one_hot.any(1))
    return read.join(corpus.unread_columns().drop(columns=read.columns, errors="ignore"))


def _cells(own: pd.DataFrame, name: str) -> list[object]:
    # Not by number, since these columns are not in the file's order.
    table = with_paths(frame_table(own, "The rows"), [name])
    places = [
        place for place, column in enumerate(table.columns) if name_key(column) == name_key(name)
    ]
    if not places:
        raise InputError(
            f"--by takes a column's name, and the rows have no {name!r}.{suggestion(name, own)} "
            f"They have {listing([*own], 30)}. For any other, give a file that has it with --data."
        )
    return [cells[places[0]] for _, cells in table.rows()]


def _with_doubts(own: pd.DataFrame, scored: ScoredRows) -> pd.DataFrame:
    doubts, origins, names = scored.doubts, scored.corpus.origins, _label_columns(scored.corpus)
    titles = ["suggested_label"] if len(names) == 1 else [f"suggested_{name}" for name in names]
    added = {
        "suspect": doubts["suspect"],
        "label_probability": doubts["probability"].astype(float).round(4),
        **dict(zip(titles, scored.likeliest_answers(), strict=True)),
        **({"source_file": origins["source"]} if origins["source"].nunique() > 1 else {}),
        "source_row": origins["row"].astype("Int64"),
    }
    return own.assign(**added).loc[doubts.index].reset_index(drop=True)
