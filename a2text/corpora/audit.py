"""What in a corpus could inflate a score. It does not import TensorFlow."""

import dataclasses
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from a2text.corpora.cells import cell_text
from a2text.corpora.cleaning import rewrite, tidy
from a2text.corpora.columns import Columns
from a2text.corpora.copies import template_rows
from a2text.corpora.corpus import Corpus
from a2text.corpora.fingerprints import Fingerprints
from a2text.corpora.giveaways import TokenIndex, column_giveaway
from a2text.corpora.loading import load_corpus
from a2text.exceptions import InputError
from a2text.text.patterns import MARKERS, tag_removal
from a2text.text.roles import feature_roles

Audit = dict[str, Any]

# A giveaway shows as well in this many rows as in a million.
_GIVEAWAY_SAMPLE = 50_000


def audit_sources(data: Sequence[str], against: str | None, columns: Columns) -> Audit:
    """Audit files or named corpora, which need not have labels."""
    own_labels = dataclasses.replace(columns, label_file=None)
    other = load_corpus(against, own_labels, need_labels=False) if against else None
    return audit(load_corpus(data, columns, need_labels=False), other)


def audit(corpus: Corpus, against: Corpus | None = None) -> Audit:
    texts = tidy(corpus.texts)
    marked = {
        name: pc.not_equal(rewrite(texts, [step]), texts).to_numpy(zero_copy_only=False)
        for name, step in MARKERS.items()
    }
    tags = [tag | {"label": corpus.label_names[tag["label"]]} for tag in corpus.giveaway_tags]
    removal = [*MARKERS.values(), *tag_removal([tag["tag"] for tag in tags])]
    rows = len(corpus)
    sample = _sample(rows)
    tokens = TokenIndex(rewrite(texts.take(pa.array(sample)), removal))
    others = corpus.others.iloc[sample].map(cell_text).assign(**_features(corpus, sample))
    found = {
        "rows": rows,
        "task": corpus.task.name,
        "language": corpus.language,
        "features": list(_features(corpus, sample)),
        "blanks": corpus.blanks,
        "copies": {
            "exact": rows - len(set(corpus.texts)),
            "normalised": rows - len(np.unique(corpus.word_sets.keys)),
            "near": rows - len(np.unique(corpus.copies)),
            "distinct_texts": len(np.unique(corpus.copies)),
            "largest_group": int(np.bincount(corpus.groups).max()),
            "template_rows": int(template_rows(corpus.word_sets, corpus.families).sum()),
        },
        "giveaway_tags": tags,
        "markers": {name: int(has.sum()) for name, has in marked.items() if has.any()},
        "labels": {
            name: _balance(target, corpus.copies, np.any(list(marked.values()), 0))
            | _giveaways(tested[sample], tokens, others)
            for name, target, tested in zip(
                corpus.label_names, corpus.targets.T, corpus.tested_targets.T, strict=True
            )
        },
    }
    if corpus.origins["source"].nunique() > 1:
        found["sources"] = _sources(corpus, tokens, sample)
    if against is not None:
        found["overlap"] = {
            "source": against.origins["source"].iloc[0],
            "rows": len(against),
            "normalised": int(np.isin(against.word_sets.keys, corpus.word_sets.keys).sum()),
            "near": int(Fingerprints.of(corpus.word_sets).seen(against.word_sets).sum()),
        }
    return found


def require_honest_features(corpus: Corpus) -> None:
    """Refuse a feature of ``corpus`` that the audit would call a giveaway."""
    sample = _sample(len(corpus))
    for name, cells in _features(corpus, sample).items():
        for target in corpus.tested_targets[sample].T:
            has_both = (target == 1).any() and (target == 0).any()
            if has_both and (finding := column_giveaway(pd.Series(cells), target)):
                raise InputError(
                    f"The feature {name!r} gives the label away by {finding['rule']} "
                    f"({finding['score']:.3f}). Leave it out or, if new rows will have it before "
                    "their label is known, give --keep-giveaways."
                )


def _sample(rows: int) -> np.ndarray:
    return np.sort(np.random.default_rng(0).permutation(rows)[:_GIVEAWAY_SAMPLE])


def _features(corpus: Corpus, rows: np.ndarray) -> dict[str, np.ndarray]:
    return {
        corpus.columns[role]: corpus.inputs[role][rows] for role in feature_roles(corpus.inputs)
    }


def _balance(target: np.ndarray, copies: np.ndarray, marked: np.ndarray) -> Audit:
    known = np.isfinite(target)
    rule = float((marked == (target == 1))[known].mean()) if marked[known].any() else None
    return {
        "positives": int((target == 1).sum()),
        "negatives": int((target == 0).sum()),
        "unknown": int((~known).sum()),
        "conflicting_texts": len(np.intersect1d(copies[target == 1], copies[target == 0])),
        "marker_rule_accuracy": rule,
    }


def _giveaways(target: np.ndarray, tokens: TokenIndex, others: pd.DataFrame) -> Audit:
    if not (target == 1).any() or not (target == 0).any():
        return {"giveaway_tokens": [], "giveaway_columns": {}}
    columns = {name: column_giveaway(cells, target) for name, cells in others.items()}
    return {
        "giveaway_tokens": tokens.giveaways(target),
        "giveaway_columns": {name: finding for name, finding in columns.items() if finding},
    }


def _sources(corpus: Corpus, tokens: TokenIndex, sample: np.ndarray) -> Audit:
    """How well each source can be told from the text, and which labels go with it."""
    source = corpus.origins["source"].to_numpy()
    held = corpus.copies[sample] % 2 == 1
    found = {}
    for name in pd.unique(source):
        own = corpus.targets[source == name]
        rates = {
            label: float(np.nanmean(target)) if np.isfinite(target).any() else None
            for label, target in zip(corpus.label_names, own.T, strict=True)
        }
        found[name] = {
            "rows": len(own),
            "roc_auc": tokens.separability(source[sample] == name, held),
            "positive_share": rates,
        }
    return found
