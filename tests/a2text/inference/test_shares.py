"""When a share is given, and how suggested rows are made a fair sample again."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import a2text
from a2text.inference.suggesting import choose_rows
from ensembles.prevalence import estimate_shares, is_mixture
from tests import toy

HALF = np.array([0.5, 0.5])


def scores(random, rows, share, shift=0.0):
    """Of a calibrated model with an AUC of 0.86, whose logits have moved by ``shift``."""
    truth = random.random(rows) < share
    probability = expit(1.5 * random.normal(1.5 * (truth - 0.5)) + shift)
    return np.column_stack([probability, 1 - probability]), np.column_stack([truth, ~truth])


@pytest.mark.parametrize(
    ("share", "shift", "fits"), [(0, 0, True), (0.3, 0, True), (1, 0, True), (0.3, -2.5, False)]
)
def test_scores_that_have_moved_are_no_mixture_of_the_classes(share, shift, fits):
    random = np.random.default_rng(0)
    known, new = scores(random, 2000, 0.5), scores(random, 400, share, shift)[0]
    assert is_mixture(new, estimate_shares(new, HALF, 2000).share, *known, HALF) == fits


def test_unfamiliar_text_gets_a_reason_and_no_share(small_run, tmp_path, cli):
    texts = pd.read_csv("data/sample.csv")["text"]
    texts.to_csv(tmp_path / "other.csv", index=False)
    err = cli("predict", small_run.path, tmp_path / "other.csv")[2]
    assert ("Estimated share" in err, "No share is estimated" in err) == (False, True)
    found = a2text.estimate_share(small_run, texts)["sarcastic"]
    assert (found["low"], found["high"]) == (0, 1)


def test_the_weights_of_suggested_rows_undo_their_bias():
    random = np.random.default_rng(0)
    probability = random.beta(0.5, 4.5, (5000, 1))
    truth = random.random(5000) < probability[:, 0]
    draws = [choose_rows(probability, 200, seed) for seed in range(100)]
    assert all(len(set(rows)) == 200 for rows, _ in draws)
    assert np.mean([truth[rows].mean() for rows, _ in draws]) > truth.mean() + 0.07
    weighted = [np.average(truth[rows], weights=weights) for rows, weights in draws]
    assert np.mean(weighted) == pytest.approx(truth.mean(), abs=0.006)


def test_suggestions_keep_the_labels_column_and_train_uses_their_weights(tmp_path, cli):
    rows = toy.frame().rename(columns={"label": "mocking"})
    rows.loc[::7, "mocking"] = "sincere"
    corpus = a2text.load_corpus(rows, a2text.Columns(labels="mocking"))
    run = a2text.train(corpus, tmp_path / "run", a2text.Settings(members="stats_mlp", folds=2))
    pool = toy.frame(200, seed=5).assign(text=lambda new: "=" + new["text"])
    pool[["text"]].to_csv(tmp_path / "pool.csv", index=False)
    out = tmp_path / "out.csv"
    cli("suggest", run.path, tmp_path / "pool.csv", "--rows", 40, "--out", out, "--verbatim")
    chosen = pd.read_csv(out)
    assert chosen["text"].str.startswith("=").all()
    assert chosen["mocking"].isna().all()
    chosen.assign(mocking=np.arange(40) % 2).to_csv(out, index=False)
    read = a2text.load_corpus(out, a2text.Columns(labels="mocking"))
    np.testing.assert_array_equal(read.weights, chosen["sampling_weight"])
