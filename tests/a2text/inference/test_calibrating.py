import json
import re

import numpy as np
import pytest
import tensorflow as tf
from scipy.special import logit

import a2text
from tests import toy


def noisy(rows, seed):
    frame = toy.frame(rows, seed)
    flipped = np.random.default_rng(seed).random(rows) < 0.1
    return frame.assign(label=(frame["label"] == "sarcastic") ^ flipped)


TEXTS = toy.frame(6, seed=4)["text"].tolist()


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("private")
    noisy(800, 0).to_csv(folder / "secret.csv")
    return a2text.train(
        folder / "secret.csv", folder / "run", a2text.Settings(members="tfidf", folds=2)
    )


@pytest.fixture(scope="module")
def rare(run, tmp_path_factory):
    return a2text.calibrate(
        run, tmp_path_factory.mktemp("rare") / "run", base_rate=0.05, recall=0.5
    )


def test_the_export_carries_the_base_rate_and_the_threshold(run, rare, tmp_path):
    rare.export(tmp_path / "export")
    loaded = tf.saved_model.load(str(tmp_path / "export"))
    exported = loaded.signatures["serving_default"](text=TEXTS)["probability"].numpy()
    shift = logit(0.05) - logit(run.record.base_rates[0])
    assert logit(exported) == pytest.approx(logit(run.probabilities(TEXTS)) + shift, abs=1e-3)
    assert "tfidf" in loaded.signatures["members"](text=TEXTS)
    (label,) = json.loads((tmp_path / "export/assets.extra/a2text.json").read_text())["labels"]
    assert label["threshold"] == rare.thresholds[0] < 0.45
    scores = rare.metrics["stack"]
    assert (scores["recall"], scores["base_rate"]) == pytest.approx((0.5, 0.05), abs=0.01)
    assert scores["precision"] < 0.5 < run.metrics["stack"]["precision"]


def test_a_second_calibration_starts_from_the_first(run, rare, tmp_path):
    back = a2text.calibrate(
        rare, tmp_path / "back", base_rate=run.record.base_rates[0], threshold=0.7
    )
    assert back.probabilities(TEXTS) == pytest.approx(run.probabilities(TEXTS), abs=1e-4)
    assert back.thresholds.tolist() == [0.7]


def test_its_student_keeps_the_operating_point(rare, tmp_path):
    student = a2text.distill(rare, tmp_path / "student")
    assert (student.thresholds[0], student.record.base_rates[0]) == (rare.thresholds[0], 0.05)
    assert student.probabilities(TEXTS).mean() == pytest.approx(
        rare.probabilities(TEXTS).mean(), abs=0.05
    )


def test_given_rows_refit_the_probabilities_and_then_count_as_seen(run, tmp_path, cli):
    rows = noisy(600, 1).assign(label=lambda f: f["label"] & (np.arange(600) % 4 == 0))
    rows.to_csv(tmp_path / "rows.csv")
    assert (
        "600 given rows"
        in cli(
            "calibrate",
            run.path,
            "--out",
            tmp_path / "new",
            "--data",
            tmp_path / "rows.csv",
            "--optimise",
            "f1",
        )[1]
    )
    found = a2text.evaluate(tmp_path / "new", rows)
    assert found["seen_rows"] == 600
    assert found["all_rows"]["ece"] < 0.05 < 0.2 < a2text.evaluate(run, rows)["ece"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--precision", 0.99, "--base-rate", 0.001], r"cannot be reached.*The best is 0\.\d+"),
        (["--base-rate", 5], "between 0 and 1"),
        (["--base-rate", 0], "between 0 and 1"),
        (["--optimise", "f2"], "Choose from: f1, accuracy"),
        (["--recall", 0.5, "--threshold", 0.5], "not allowed with"),
        ([], "Give --base-rate"),
    ],
)
def test_what_cannot_be_done_is_refused(run, options, message, tmp_path, cli):
    status, _, err = cli("calibrate", run.path, "--out", tmp_path / "new", *options)
    assert (status, bool(re.search(message, err)), list(tmp_path.iterdir())) == (2, True, [])


def test_predict_ends_with_the_share_whatever_base_rate_the_run_assumes(run, rare, tmp_path, cli):
    rows = noisy(1500, 2)
    rows = rows[~rows["label"] | (np.arange(1500) % 10 < 2)]
    rows.to_csv(tmp_path / "rows.csv")
    (found,) = a2text.estimate_share(run, rows[["text"]]).values()
    assert found["low"] < rows["label"].mean() < found["high"] < found["low"] + 0.2
    last = cli("predict", rare.path, tmp_path / "rows.csv")[2].splitlines()[-1]
    assert last.startswith(f"Estimated share of label: {found['share']:.1%} (95% interval")


def test_the_model_card_has_the_facts_and_no_text_or_path(run, rare, tmp_path):
    rare.export(tmp_path / "export")
    card = (tmp_path / "export/assets.extra/model_card.md").read_text()
    assert (
        card
        == (rare.path / "model_card.md").read_text()
        != (run.path / "model_card.md").read_text()
    )
    low, high = rare.metrics["stack"]["intervals"]["precision"]
    for fact in (
        "Labelled rows: 800",
        "Members: tfidf",
        "| 0.050",
        f"{rare.thresholds[0]:.4g}",
        f"{low:.3f} to {high:.3f}",
    ):
        assert fact in card
    assert not any(private in card for private in ("secret", "private", toy.CUE, "/"))
