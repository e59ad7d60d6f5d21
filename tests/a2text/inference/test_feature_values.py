import json

import numpy as np
import pandas as pd
import pytest

import a2text
from a2text.inference.predictor import SERVING
from a2text.inference.server.protocol import Prediction
from a2text.store import layout
from a2text.text.roles import feature_role

PRICE = "цена"


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    random, label = np.random.default_rng(0), np.arange(200) % 2
    price, verified, posted = (label ^ (random.random(200) < 0.25) for _ in range(3))
    rows = pd.DataFrame(
        {
            "text": [" ".join(map(str, random.integers(10**6, size=5))) for _ in label],
            "label": label,
            PRICE: np.where(price, "5.000", "1,12"),
            "verified": np.where(verified, "True", "False"),
            "posted": np.datetime64("2023-01-01") + 365 * posted + random.integers(365, size=200),
            "same": "web",
        }
    )
    corpus = a2text.load_corpus(rows, a2text.Columns(features=list(rows.columns[2:])))
    settings = a2text.Settings(members=["features"], folds=2, language="en")
    return a2text.train(corpus, tmp_path_factory.mktemp("run"), settings, jobs=1)


def scores(run, column, *values):
    given = pd.DataFrame({"text": "Fine.", column: pd.Series(values, dtype=object)})
    return run.predictor.probabilities(run.predictor.read(given))[:, 0].tolist()


def test_a_number_is_that_number_through_every_interface(run):
    role, (low, high) = feature_role(PRICE), scores(run, PRICE, "1,12", "5.000")
    assert low < high
    assert scores(run, PRICE, 1.125, 5, 5000) == pytest.approx([low, low, high])
    assert scores(run, PRICE, "1.125", "2.5") == pytest.approx([low, low])
    assert a2text.explain(run, "Fine.", {PRICE: 1.125})["probability"] == pytest.approx(low)
    body = json.dumps({"instances": [{"text": "Fine.", role: 1.125}]}).encode()
    served = Prediction.parse(body, run.columns).inputs
    raw = {"text": ["Fine."] * 4, role: ["5", "1,125", "5000", "5.000"]}
    for inputs, wanted in ((served, [low]), (raw, [low, low, high, high])):
        assert run.predictor.score(SERVING, inputs)["probability"][:, 0] == pytest.approx(wanted)


def test_booleans_are_numbers_and_dates_are_ordered(run):
    no, yes = scores(run, "verified", "False", "True")
    assert no < yes
    assert scores(run, "verified", 0, 1, "1.0", True) == pytest.approx([no, yes, yes, yes])
    early, late = scores(run, "posted", "2020-01-01", "2030-01-01")
    assert early < late


def test_values_that_cannot_be_used_are_counted(run, caplog):
    scores(run, "posted", "2024-01-01", "March", "1/2/24")
    assert "'posted': the model learned nothing about the values in 2 of 3 rows" in caplog.text


def test_the_export_says_what_each_input_is_and_which_is_not_used(run):
    files = run.folder.files
    card = files[f"{layout.MODEL}/{layout.EXPORTED_MODEL_CARD}"].decode()
    assert f"'{PRICE}' is the input {feature_role(PRICE)}. Read: 200 cells as numbers" in card
    assert [line.split("'")[1] for line in card.splitlines() if "Not used" in line] == ["same"]
    assert json.loads(files[f"{layout.MODEL}/{layout.CARD}"])["columns"] == run.columns
