import dataclasses

import numpy as np
import pandas as pd
import pytest

import a2text
from a2text.corpora.fingerprints import Fingerprints
from a2text.store.model_card import chance_warnings
from ensembles.calibration import choose_threshold
from tests import toy

WARNING = "no better than chance"


def test_a_run_that_learned_nothing_says_so_and_flags_nothing(tmp_path, cli):
    rows, out = toy.frame(32, 0), tmp_path / "run"
    # Each text has both labels, so there is nothing to learn.
    pd.concat([rows.assign(label=0), rows.assign(label=1)]).to_csv(tmp_path / "a.csv", index=False)
    trained = cli("train", tmp_path / "a.csv", "--members", "tfidf", "--folds", 2, "--out", out)
    assert (
        trained[2].count(WARNING) == cli("predict", out, tmp_path / "a.csv")[2].count(WARNING) == 1
    )
    assert all(WARNING in (out / name).read_text() for name in ("model_card.md", "report.html"))
    run = a2text.Run(out)
    assert not run.decide(run.probabilities(rows["text"])).any()

    combiner = dataclasses.replace(run.record.stack.combiners[0], weights={"tfidf": 1.0})
    labels = {
        name: {"rows": 64, "roc_auc": 0.7, "intervals": {"roc_auc": [low, 0.9]}}
        for name, low in (("learned", 0.51), ("lucky", 0.49))
    }
    stack = dataclasses.replace(run.record.stack, combiners=[combiner] * 2)
    record = dataclasses.replace(run.record, stack=stack, metrics={"stack": {"labels": labels}})
    (warning,) = chance_warnings(record)
    assert "for 'lucky'" in warning


@pytest.mark.parametrize("positives", [10, 16, 17, 25])
def test_one_score_for_all_rows_flags_none(positives):
    assert choose_threshold(np.full(32, positives / 32), np.arange(32) < positives) > positives / 32


def test_a_dev_split_loses_the_rows_that_a_test_split_would():
    words = np.random.default_rng(0).choice(list("abcdefghijklmnop"), (100, 12, 5))
    words = np.array([["".join(word) for word in text] for text in words])
    # Eight words of twelve are shared, and the texts open differently.
    training, split = (
        a2text.load_corpus(pd.DataFrame({"text": map(" ".join, some), "label": np.arange(100) % 2}))
        for some in (words[:, :10], words[:, 2:])
    )
    seen = Fingerprints.of(training.word_sets).seen(split.word_sets)
    assert 0 < seen.sum() < 100
    assert training.with_dev(split).origins["scored"][100:].tolist() == (~seen).tolist()
