import itertools
import json

import numpy as np
import pytest

import a2text
from tests import toy


def noisy_rows(rows, seed):
    """Rows whose label, weight and parent all matter to a score or its interval."""
    random, frame = np.random.default_rng(seed), toy.frame(rows, seed)
    frame.loc[random.random(rows) < 0.25, "label"] = "sincere"
    parents = np.repeat(toy.sentences(rows // 4, seed + 10), 4)
    return frame.assign(w=random.integers(1, 20, rows), earlier=parents)


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    folder, rows = tmp_path_factory.mktemp("compared"), noisy_rows(120, 0)
    rows = rows.assign(body=rows["text"], cents=rows["w"] * 100)
    columns = {
        "plain": a2text.Columns("body", "label", parent="earlier"),
        "weighted": a2text.Columns("text", "label", weight="w"),
        "rescaled": a2text.Columns("text", "label", weight="cents"),
    }
    settings = a2text.Settings(members="tfidf", folds=2)
    return {
        name: a2text.train(a2text.load_corpus(rows, own), folder / name, settings)
        for name, own in columns.items()
    }


@pytest.fixture(scope="module")
def new_rows():
    """The first ten copy training rows, but only in the column that the run "plain" reads."""
    rows = noisy_rows(80, 1)
    return rows.assign(body=[*noisy_rows(120, 0)["text"][:10], *rows["text"][10:]])


def without_order(found):
    tests = {}
    for test in found["tests"]:
        sign = 1 if test["run"] < test["against"] else -1
        pair = frozenset((test["run"], test["against"]))
        tests[pair] = np.round([sign * test["difference"], test["margin"], test["p"]], 9).tolist()
    return found | {"runs": {run["name"]: run for run in found["runs"]}, "tests": tests}


@pytest.mark.parametrize(
    ("on_data", "weight", "weights"),
    [(False, None, "differing"), (True, None, "none"), (True, "w", "data")],
)
def test_the_order_of_the_runs_changes_nothing(runs, new_rows, on_data, weight, weights):
    given = (new_rows, a2text.Columns(weight=weight)) if on_data else ()
    first, *others = (
        without_order(a2text.compare(dict(order), *given))
        for order in itertools.permutations(runs.items())
    )
    assert all(other == first for other in others)
    assert (first["weights"], first["seen_rows"]) == (weights, 10 * on_data)


def test_weights_that_all_runs_share_are_used_and_named(runs):
    found = a2text.compare([runs["weighted"], runs["rescaled"]])
    own = runs["weighted"].metrics["stack"]["accuracy"]
    assert (found["weights"], found["runs"][0]["accuracy"]["value"]) == ("runs", pytest.approx(own))
    assert all("weights that all the runs" in text for text in (str(found), found.latex()))


def test_each_row_counts_once_when_the_weights_differ(runs, cli):
    command = ("compare", runs["weighted"].path, runs["plain"].path)
    found, arrays = json.loads(cli(*command, "--json")[1]), runs["weighted"].out_of_fold()
    right = (arrays["decision"] == arrays["targets"]).mean()
    assert found["runs"][0]["accuracy"]["value"] == pytest.approx(right)
    assert "% Each row counts once, since" in cli(*command, "--latex")[1]
    assert "Give one with --data" in cli(*command, "--weight", "w")[2]


def test_the_weights_of_the_data_win_and_are_named(runs, new_rows):
    rows, columns = new_rows.assign(w=new_rows["w"] ** 2), a2text.Columns(weight="w")
    found = a2text.compare([runs["weighted"], runs["rescaled"]], rows, columns)
    alone = a2text.evaluate(runs["weighted"], rows, columns)
    assert found["runs"][0]["accuracy"]["value"] == pytest.approx(alone["accuracy"])
    assert found["weight_column"] == "w"
    assert "in the column 'w'" in found.latex()
