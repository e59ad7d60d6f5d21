"""Writing a run's results once its members are trained."""

from collections.abc import Sequence

import numpy as np

from a2text.corpora.corpus import Corpus
from a2text.corpora.side import SideCorpora
from a2text.features.chi_squared import signal_table
from a2text.fields import SIGNAL_GLOSSARY
from a2text.members.protocol import Rival
from a2text.report.ngrams import ngram_weights
from a2text.report.page import Report
from a2text.runs import folder
from a2text.runs.out_of_fold import OutOfFold
from a2text.runs.rows import write_rows
from a2text.runs.serving import save_model
from a2text.runs.stacking import build_stack


def publish(
    work: OutOfFold, names: list[str], corpus: Corpus, side: SideCorpora, findings: Sequence[str]
) -> None:
    """``names`` are the members that were finished."""
    team, states = work.team, {name: work.states(name) for name in names}
    members = {n: one for n in names if not isinstance(one := team.members[n], Rival)}
    logits = {name: work.logits(states[name]) for name in names}
    stack = build_stack(corpus, work.corpus.folds, logits, list(members))
    skipped = [name for name in team.members if name not in names]
    metrics = stack.metrics | ({"skipped": skipped} if skipped else {})
    with work.folder.publishing(stack.describe(), metrics) as staging:
        weights = stack.served_weights()
        served = {name: (members[name], states[name]) for name in weights}
        model = staging / folder.MODEL
        save_model(
            model, served, weights, stack.combiners, corpus.labels, [*corpus.inputs], team.text_path
        )
        np.savez(staging / folder.OUT_OF_FOLD, allow_pickle=False, **stack.out_of_fold)
        prints = corpus.fingerprints
        write_rows(
            staging, corpus, prints if side.history is None else prints + side.history.fingerprints
        )

        signals = ngrams = None
        if "a2text" in names:
            fields, chosen = work.corpus.fields, [state["signals"] for state in states["a2text"]]
            signals = signal_table(
                fields["signals"],
                corpus.targets,
                corpus.label_names,
                fields[SIGNAL_GLOSSARY],
                chosen,
            )
            signals.to_csv(staging / folder.SIGNALS, index=False)
        if "tfidf" in names:
            ngrams = ngram_weights(corpus.texts, team.text_path, states["tfidf"])
        curves = {n: [state["curve"] for state in s] for n, s in states.items() if "curve" in s[0]}
        Report(corpus, stack, findings, curves, signals, ngrams).write(staging / folder.REPORT)
