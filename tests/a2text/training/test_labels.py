"""Two corpora with one label each, in one run."""

import io
import json

import numpy as np
import pandas as pd
import pytest

import a2text
from a2text.corpora.audit import audit
from a2text.report.tables import leaderboard
from tests import toy

COLUMNS = a2text.Columns(labels=("toxic", "sarcastic"))


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("labels")
    toxic = np.arange(200) % 5 == 0
    texts = [
        f"{t} wiki{' fool' * y}" for t, y in zip(toy.sentences(200, 1), toxic.tolist(), strict=True)
    ]
    pd.DataFrame({"text": texts, "toxic": toxic}).to_csv(folder / "wiki.csv", index=False)
    toy.frame().rename(columns={"label": "sarcastic"}).to_csv(folder / "forum.csv", index=False)
    return [folder / "wiki.csv", folder / "forum.csv"]


@pytest.fixture(scope="module")
def run(files):
    settings = a2text.Settings(members=("tfidf",), folds=2)
    return a2text.train(
        a2text.load_corpus(files, COLUMNS), files[0].parent / "run", settings, jobs=1
    )


def test_each_label_is_scored_only_where_it_is_known(run, files):
    assert {k: v["rows"] for k, v in run.metrics["stack"]["labels"].items()} == {
        "toxic": 200,
        "sarcastic": 240,
    }
    wiki = run.metrics["sources"][str(files[0])]["labels"]
    assert (wiki["toxic"]["roc_auc"], wiki["sarcastic"]["roc_auc"]) == (1, None)


def test_the_leaderboard_has_a_table_for_each_source(run, files):
    assert all(f"\n{file} " in leaderboard(run.record) for file in files)


def test_a_text_can_be_both_although_no_training_row_was(run, tmp_path, cli):
    (tmp_path / "new.txt").write_text(f"bag dig wiki fool {toy.CUE}\nbag dig wiki\n")
    scored = pd.read_csv(io.StringIO(cli("predict", run.path, tmp_path / "new.txt")[1]))
    assert scored["prediction_toxic"].tolist() == [True, False]
    assert scored["prediction_sarcastic"].tolist() == ["sarcastic", "sincere"]


def test_a_cue_in_the_middle_of_a_long_text_counts(run):
    half = " ".join(toy.sentences(40, 9))
    found = run.probabilities({"text": [f"{half} fool {half}", f"{half} {half}"]})[:, 0]
    assert found[0] > found[1]


def test_evaluate_scores_the_labels_that_a_file_has(run, tmp_path, cli):
    toy.frame(20, seed=5).to_csv(tmp_path / "test.csv", index=False)
    labels = json.loads(cli("evaluate", run.path, tmp_path / "test.csv", "--json")[1])["labels"]
    assert (labels["sarcastic"]["accuracy"], labels["toxic"]["rows"]) == (1, 0)


def test_the_audit_finds_the_source_in_the_text(files):
    wiki = audit(a2text.load_corpus(files, COLUMNS))["sources"][str(files[0])]
    assert wiki["roc_auc"] > 0.99
    assert wiki["positive_share"] == {"toxic": pytest.approx(0.2), "sarcastic": None}


def test_a_rare_label_is_refused_with_its_counts(tmp_path):
    labels = pd.DataFrame({"common": np.arange(60) % 2, "threat": np.arange(60) < 3})
    with pytest.raises(a2text.InputError, match="'threat' has 3 positive and 57 negative"):
        a2text.train(toy.corpus_of(toy.sentences(60), labels), tmp_path)
