"""Writing a run's results once its members are trained."""

import numpy as np

from a2text.corpora.corpus import Corpus
from a2text.corpora.side import SideCorpora
from a2text.features.chi_squared import signal_table
from a2text.fields import SIGNAL_GLOSSARY
from a2text.members.protocol import Rival
from a2text.runs import folder
from a2text.runs.out_of_fold import OutOfFold
from a2text.runs.rows import write_rows
from a2text.runs.serving import save_model
from a2text.runs.stacking import build_stack


def publish(work: OutOfFold, names: list[str], corpus: Corpus, side: SideCorpora) -> None:
    """``names`` are the members that were finished."""
    team = work.team
    members = {n: one for n in names if not isinstance(one := team.members[n], Rival)}
    logits = {name: work.logits(name) for name in names}
    stack = build_stack(corpus, work.corpus.folds, logits, list(members))
    weights = stack.served_weights()
    skipped = [name for name in team.members if name not in names]
    metrics = stack.metrics | ({"skipped": skipped} if skipped else {})
    with work.folder.publishing(stack.describe(), metrics) as staging:
        served = {name: (members[name], work.states(name)) for name in weights}
        save_model(
            staging / folder.MODEL,
            served,
            weights,
            stack.combiners,
            corpus.labels,
            [*corpus.inputs],
            team.text_path,
        )
        np.savez(staging / folder.OUT_OF_FOLD, allow_pickle=False, **stack.out_of_fold)
        prints = corpus.fingerprints
        if side.history is not None:
            prints += side.history.fingerprints
        write_rows(staging, corpus, prints)
        if "a2text" in names:
            fields = work.corpus.fields
            chosen = [state["signals"] for state in work.states("a2text")]
            table = signal_table(
                fields["signals"],
                corpus.targets,
                corpus.label_names,
                fields[SIGNAL_GLOSSARY],
                chosen,
            )
            table.to_csv(staging / folder.SIGNALS, index=False)
