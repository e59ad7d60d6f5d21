"""Where a run fails, and which of its labels are wrong."""

import json
from contextlib import chdir

import numpy as np
import pandas as pd
import pytest

import a2text
from a2text.files.markup import shortened
from a2text.report.slices import column_slices
from tests import runs, toy

NOISE = [f"noise{number}" for number in range(20)]


def noisy_rows(count, seed):
    """Half of the rows from the site "B" have the wrong label."""
    random, rows = np.random.default_rng(seed), toy.frame(count, seed)
    site = np.where(random.random(count) < 0.1, "B", "a")
    flipped = (site == "B") & (random.random(count) < 0.5)
    return rows.assign(
        label=np.where((rows["label"] == "sarcastic") ^ flipped, "sarcastic", "sincere"),
        meta=[json.dumps({"site": one}) for one in site],
        flipped=np.where(flipped, "y", "n"),
        thread=np.arange(count) // 2,
        **{name: random.integers(0, 4, count) for name in NOISE},
    )


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    with chdir(place := tmp_path_factory.mktemp("errors")):
        noisy_rows(800, 0).rename(columns={"text": "Said"}).to_csv("rows.csv", index=False)
        runs.succeed(
            "train rows.csv --text Said --group thread "
            "--members tfidf,stats_mlp --folds 2 --out run"
        )
    return place


def test_a_planted_slice_comes_first_and_noise_raises_no_alarm(folder):
    found = a2text.errors(folder / "run", by=["meta.site", *NOISE])
    first, *others = found["slices"]
    assert (first["by"], first["value"], first["weak"]) == ("meta.site", "B", True)
    assert first["intervals"]["accuracy"][0] < first["accuracy"] < 0.7
    assert not any(one["weak"] for one in others if one["by"] in NOISE)
    assert sum(one["rows"] for one in others if one["by"] == "length") == 800
    assert "meta.site: B" in str(found)


def test_the_suspects_are_the_flipped_rows_and_train_reads_them_back(folder, tmp_path, cli):
    status, out, _ = cli("errors", folder / "run", "--out", tmp_path / "doubts.csv", "--json")
    doubts, rows = pd.read_csv(tmp_path / "doubts.csv"), pd.read_csv(folder / "rows.csv")
    assert (status, len(doubts)) == (0, json.loads(out)["suspect_rows"])
    assert (doubts["flipped"] == "y").all()
    assert len(doubts) > 0.8 * (rows["flipped"] == "y").sum()
    assert doubts["label_probability"].is_monotonic_increasing
    assert (doubts["suggested_label"] != doubts["label"]).all()
    same = rows.iloc[doubts["source_row"] - 2].reset_index(drop=True)
    pd.testing.assert_frame_equal(doubts[rows.columns], same)
    assert "already exists" in cli("errors", folder / "run", "--out", tmp_path / "doubts.csv")[2]
    assert (
        "is the input"
        in cli("errors", folder / "run", "--out", folder / "rows.csv", "--overwrite")[2]
    )

    cli("errors", folder / "run", "--out", tmp_path / "all.csv", "--all")
    columns = a2text.Columns(text="Said", where="suspect=false")
    assert len(a2text.load_corpus(tmp_path / "all.csv", columns)) == 800 - len(doubts)


def test_new_rows_are_scored_without_copies_and_training_rows_out_of_fold(folder):
    mixed = pd.concat([noisy_rows(800, 0)[:30], noisy_rows(600, 1)])
    found = a2text.errors(folder / "run", mixed, by="meta.site")
    assert (found["on"], found["rows"], found["seen_rows"]) == ("unseen", 600, 30)
    assert (found["slices"][0]["value"], len(found.table)) == ("B", 630)
    again = a2text.errors(folder / "run", noisy_rows(800, 0).assign(later="x"), by="later")
    assert (again["on"], again["wrong"]) == ("out-of-fold", a2text.errors(folder / "run")["wrong"])
    with pytest.raises(a2text.InputError, match="Did you mean 'flipped'"):
        a2text.errors(folder / "run", by="fliped")


def test_members_that_disagree_are_listed_with_their_probabilities(folder):
    run = a2text.Run(folder / "run")
    arrays = run.out_of_fold()
    arrays["probability_tfidf"][7] = 1 - arrays["probability_stats_mlp"][7].round()
    run.out_of_fold = lambda: arrays
    first = a2text.errors(run)["disagreements"][0]
    assert first["row"] == 9
    assert min(first["members"].values()) < 0.5 < max(first["members"].values())


@pytest.mark.parametrize("kind", ["classes", "labels"])
def test_classes_and_several_labels_have_suspects_too(kind, tmp_path):
    rows, kinds = toy.frame(300), np.arange(300) % 3
    rows["text"] = [
        f"{a} {b}"
        for a, b in zip(toy.sentences(300), np.array(["red", "green", "blue"])[kinds], strict=True)
    ]
    kinds[:6] = (kinds[:6] + 1) % 3
    rows = rows.assign(
        label=np.array([*"xyz"])[kinds],
        a=kinds == 0,
        b=np.where(np.arange(300) < 200, kinds == 1, None),
    )
    columns = (
        a2text.Columns(multiclass=True) if kind == "classes" else a2text.Columns(labels=["a", "b"])
    )
    run = a2text.train(
        a2text.load_corpus(rows, columns), tmp_path, a2text.Settings(members="tfidf", folds=2)
    )
    assert set(a2text.errors(run).table["source_row"][:6]) == set(range(6))
    assert "Labels likeliest to be wrong" in (tmp_path / "report.html").read_text()


def test_numbers_are_cut_into_ranges_and_other_values_match_in_any_case():
    assert column_slices([*map(str, range(1, 101)), ""]).value_counts().to_dict() == {
        "1 to 25": 25, "26 to 50": 25, "51 to 75": 25, "76 to 100": 25, "(blank)": 1,
    }  # fmt: skip
    assert column_slices(["News", " news", None]).tolist() == ["News", "News", "(blank)"]


def test_a_long_text_ends_in_an_ellipsis_after_a_word():
    assert shortened("one two\nthree", 13) == "one two three"
    assert shortened("one two three", 12) == "one two…"
    assert shortened("好" * 20, 5) == "好好好好…"


def test_the_report_has_the_slices_and_the_thresholds(folder):
    page = (folder / "run/report.html").read_text()
    assert all(f"<h3>{x}</h3>" in page for x in ("Thresholds", "Slices, worst first"))
