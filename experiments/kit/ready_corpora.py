"""The corpora that the ready models learn from, and the tenth of each that they never see."""

import ast
import csv
import dataclasses
import os
import zlib
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

import a2text
from a2text import research
from a2text.corpora.copies import word_sets
from a2text.corpora.fingerprints import Fingerprints
from a2text.text.patterns import TURN_SEPARATOR
from experiments.kit.caching import ROOT

# No model learns from a copy of a row of these corpora's test splits.
TESTS = ("isarcasm", "reddit", "ghosh", "sarc-pol", "headlines-split", "twitter")
CONTRASTS = "contrasts"

_X, _NONE = ", and X's terms", "None stated"
# GoEmotions' admiration, approval, excitement, gratitude, joy, love, optimism, pride and relief.
_WARM = {"0", "4", "13", "15", "17", "18", "20", "21", "23"}


@dataclass(frozen=True)
class Source:
    """A corpus with this ``title`` and these ``terms``.

    ``read`` gives its training rows: each ``text``, ``label``, and any ``group``.
    """

    title: str
    terms: str
    read: Callable[[], pd.DataFrame]


def _path(name: str) -> Path:
    if not (path := Path(os.environ.get("A2TEXT_DATA", "."), name)).exists():
        raise a2text.InputError(f"This needs {name}, under the folder that A2TEXT_DATA names.")
    return path


def _tabs(path: Path, **options: object) -> pd.DataFrame:
    return pd.read_csv(path, sep="\t", quoting=csv.QUOTE_NONE, keep_default_na=False, **options)


def _rows(texts: object, labels: object, groups: object = None) -> pd.DataFrame:
    return pd.DataFrame({"text": texts, "label": labels, "group": groups})


def _named(name: str) -> pd.DataFrame:
    corpus = a2text.load_corpus(name)
    # A group goes by one of its texts, since its number is not fixed.
    groups = pd.Series(corpus.texts).groupby(corpus.groups).transform("first")
    rows = _rows(corpus.texts, corpus.targets[:, 0], groups)
    if "rephrase" not in corpus.others:
        return rows
    # Each author's sincere way to say the same shows that the topic is not the cue.
    return pd.concat([rows, _rows(corpus.others["rephrase"], 0, groups).dropna()])


def _replies(name: str) -> pd.DataFrame:
    corpus = a2text.load_corpus(name)
    parents = [thread.rpartition(TURN_SEPARATOR)[2] for thread in corpus.inputs["parent"]]
    return _rows(corpus.texts, corpus.targets[:, 0], parents)


def _iac() -> pd.DataFrame:
    corpus = a2text.load_corpus(["iac:gen", "iac:hyp", "iac:rq"])
    return _rows(corpus.texts, corpus.targets[:, 0])


def _sarc_main() -> pd.DataFrame:
    rows = pd.read_csv(_path("sarc_main/test.csv"), sep="\t", keep_default_na=False)
    return _rows(rows["reply"], rows["sarcasm"], rows["post_id"])


def _ghosh_replies() -> pd.DataFrame:
    rows = _tabs(_path("ghosh2017/Dev_context_moods.txt"), header=None, usecols=[1, 2, 4])
    return _rows(rows[2], rows[1], rows[4])


def _sign() -> pd.DataFrame:
    lines = _path("sign/train.txt").read_text("utf-8").splitlines()
    pairs = {a: b for a, b in map(ast.literal_eval, lines) if a.strip() != b.strip()}
    return pd.concat([_rows([*pairs], 1, [*pairs]), _rows([*pairs.values()], 0, [*pairs])])


def _flute() -> pd.DataFrame:
    rows = pd.read_json(_path("flute/sarcasm_train.jsonl"), lines=True)
    return _rows(rows["hypothesis"], rows["label"] == "Contradiction", rows["premise"])


def _goemotions() -> pd.DataFrame:
    rows = pd.read_csv(_path("goemotions/train.tsv"), sep="\t", header=None, dtype=str)
    is_warm = rows[1].str.split(",").map(_WARM.issuperset)
    # Masks such as [NAME] are in no other corpus.
    return _rows(rows[0][is_warm & ~rows[0].str.contains("[", regex=False)], 0)


def _contrasts() -> pd.DataFrame:
    triples = _tabs(ROOT / "data" / "contrasts.tsv")
    parts = (
        _rows(triples[kind], kind == "sarcastic", triples["topic"]).assign(
            kind=kind, domain=triples["domain"]
        )
        for kind in ("sarcastic", "sincere", "complaint")
    )
    return pd.concat(parts).sort_index(kind="stable")


SOURCES = {
    "isarcasm": Source("iSarcasmEval", f"MIT{_X}", lambda: _named("isarcasm")),
    "twitter": Source("FigLang 2020 Twitter", _NONE + _X, lambda: _replies("twitter")),
    "ghosh": Source("Ghosh's tweets", f"LGPL-3.0{_X}", lambda: _named("ghosh")),
    "ghosh-replies": Source("Ghosh's replies", f"LGPL-3.0{_X}", _ghosh_replies),
    "sign": Source("Sarcasm SIGN", _NONE + _X, _sign),
    "reddit": Source("FigLang 2020 Reddit", _NONE, lambda: _named("reddit")),
    "sarc-main": Source("SARC", f"{_NONE}; treat as for research", _sarc_main),
    "sarc-kaggle": Source("SARC", f"{_NONE}; treat as for research", lambda: _named("sarc-kaggle")),
    "sarc-pol": Source("SARC", f"{_NONE}; treat as for research", lambda: _named("sarc-pol")),
    "iac": Source("Sarcasm Corpus V2", _NONE, _iac),
    "csc": Source("CSC", "MIT", lambda: _replies("csc")),
    "flute": Source("FLUTE, partly written by GPT-3", "AFL-3.0", _flute),
    "goemotions": Source("GoEmotions", "Apache-2.0", _goemotions),
    "headlines": Source("News headlines", _NONE, lambda: _named("headlines")),
    CONTRASTS: Source("a2text's contrasts", "Model-written and model-labelled", _contrasts),
}


def reviews() -> pd.DataFrame:
    """Long product reviews, on which no model that ships may train."""
    return pd.read_csv(_path("reviews/reviews.csv"))


def in_tenth(rows: pd.DataFrame) -> np.ndarray:
    """Which of a source's ``rows`` no ready model sees. A group or a text's hash decides."""
    keys = rows["group"].fillna(rows["text"]).astype(str)
    return np.array([zlib.crc32(key.encode()) % 10 == 0 for key in keys])


def split_sources() -> tuple[pd.DataFrame, pd.DataFrame]:
    """The rows that may be trained on, and the fixed tenth of each source, with their ``source``.

    No row of the first kind copies one of the second, or a row of a test split or a review.
    """
    parts = (one.read().assign(source=name) for name, one in SOURCES.items())
    rows = pd.concat(parts, ignore_index=True).astype({"label": float, "text": object})
    rows = rows[rows["text"].str.strip().str.len() > 0].reset_index(drop=True)
    tests = [text for name in TESTS for text in a2text.load_corpus(f"{name}:test").texts]
    tests += reviews()["text"].tolist()
    return without_leaks(rows, tests)


def without_leaks(rows: pd.DataFrame, tests: list[str]) -> tuple[pd.DataFrame, pd.DataFrame]:
    """``rows`` to train on and their tenth, with no copy of the texts of ``tests`` in either."""
    texts, is_held = word_sets(rows["text"].to_numpy()), in_tenth(rows)
    # By the rule that will later tell whether a ready model has seen a row.
    copies_test = Fingerprints.of(word_sets(np.array(tests, object))).seen(texts)
    copies_held = Fingerprints.of(word_sets(rows["text"][is_held].to_numpy())).seen(texts)
    training = rows[~(copies_test | copies_held)].drop_duplicates(["text", "label"])
    return training, rows[is_held & ~copies_test].drop_duplicates(["text", "label"])


def as_corpus(rows: pd.DataFrame) -> research.Corpus:
    """The texts and labels of ``rows``, with the label ``sarcastic``."""
    labels = pd.DataFrame({"sarcastic": rows["label"].to_numpy(int)})
    corpus = research.corpus_from_frame(rows["text"].to_numpy(), labels, None, a2text.Columns())
    return dataclasses.replace(
        corpus, origins=corpus.origins.assign(source=rows["source"].to_numpy())
    )
