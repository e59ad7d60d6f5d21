"""A run in which the author alone decides the label."""

import io

import numpy as np
import pandas as pd
import pytest

import a2text
from a2text.corpora.side import BIG_FIVE, load_history
from tests import toy

ROWS = pd.DataFrame(
    {
        "text": toy.sentences(960),
        "above": [f'["start", "topic {i // 2}"]' for i in range(960)],
        "user": [f"secret_name_{i % 8}" for i in range(960)],
        "pair": np.arange(960) // 2,
        "label": np.arange(960) % 2,
    }
)
COLUMNS = a2text.Columns(parent="above", author="user", group="pair")


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("context")
    ROWS.to_csv(folder / "rows.csv", index=False)
    essays = pd.DataFrame({"TEXT": toy.sentences(60, 1)} | dict.fromkeys(BIG_FIVE, ["y", "n"] * 30))
    essays.to_csv(folder / "essays.csv", index=False)
    pd.DataFrame({"text": toy.sentences(9, 2), "user": "lurker"}).to_csv(
        folder / "more.csv", index=False
    )
    settings = a2text.Settings(
        members=("history", "cascade"),
        folds=2,
        essays=str(folder / "essays.csv"),
        history=str(folder / "more.csv"),
    )
    return a2text.train(
        a2text.load_corpus(folder / "rows.csv", COLUMNS), folder / "run", settings, jobs=1
    )


def test_both_members_learn_the_author_and_pairs_get_their_own_score(run):
    assert all(scores["roc_auc"] > 0.95 for scores in run.metrics["members"].values())
    assert (run.metrics["stack"]["pairs"], run.metrics["stack"]["pairwise_accuracy"]) == (480, 1)


def test_strangers_share_one_vector_and_history_gives_an_author_their_own(run):
    authors = ["", "[deleted]", "stranger", "another", "lurker", "secret_name_1"]
    found = run.member_probabilities({"text": ["bag dig"] * 6, "author": authors})["cascade"][:, 0]
    assert np.ptp(found[:4]) < 1e-6
    assert np.abs(found[4:] - found[0]).min() > 1e-5


def test_the_export_holds_no_name(run, tmp_path):
    run.export(tmp_path)
    files = [path for path in tmp_path.rglob("*") if path.is_file()]
    assert not any(b"secret_name" in path.read_bytes() for path in files)


def test_predict_finds_the_context_by_name_or_says_that_it_is_missing(run, tmp_path, cli):
    ROWS[:4].drop(columns="label").to_csv(tmp_path / "with.csv", index=False)
    ROWS[:4][["text"]].to_csv(tmp_path / "without.csv", index=False)
    _, out, err = cli("predict", run.path, tmp_path / "with.csv")
    assert pd.read_csv(io.StringIO(out))["prediction"].tolist() == [0, 1, 0, 1]
    assert err.endswith(": text 'text', parent 'above', author 'user'.\n")
    status, out, err = cli("predict", run.path, tmp_path / "without.csv")
    assert (status, len(out.splitlines())) == (0, 5)
    assert "No column for parent 'above', author 'user'" in err


def test_the_estimator_takes_the_context_from_a_frame(run):
    model = a2text.load(run.path)
    assert model.get_params()["author"] == "user"
    assert model.score(ROWS[["text", "above", "user"]], ROWS["label"]) == 1


def test_rows_that_share_a_parent_stay_together_unless_it_is_deleted():
    parents = [["a", "Same one."], ["b", "same one"], "[deleted]", "[deleted]", "", ""]
    frame = pd.DataFrame({"text": toy.sentences(6), "parent": parents})
    groups = toy.corpus_of(frame, [0, 1] * 3).groups
    assert groups[0] == groups[1]
    assert len(set(groups)) == 5


def test_history_never_holds_a_row_that_a_fold_might_hold_out(tmp_path):
    ROWS.to_csv(tmp_path / "rows.csv", index=False)
    corpus = a2text.load_corpus(tmp_path / "rows.csv", COLUMNS)
    more = pd.concat([ROWS.assign(text=ROWS["text"].str.upper()), ROWS[:1].assign(text="new")])
    more.to_csv(tmp_path / "more.csv", index=False)
    assert load_history(str(tmp_path / "more.csv"), corpus).texts.tolist() == ["new"]


def test_a_preset_has_the_members_that_the_context_allows():
    fast = a2text.Settings(preset="fast")
    assert list(fast.chosen_members(["text"])) == ["tfidf", "a2text"]
    assert list(fast.chosen_members(["text", "forum"])) == ["tfidf", "history", "a2text"]
    assert {"cascade", "thread"} <= set(a2text.Settings().chosen_members(["parent", "author"]))
    with pytest.raises(a2text.InputError, match="author= or forum="):
        a2text.Settings(members=("cascade",)).chosen_members(["text", "parent"])
