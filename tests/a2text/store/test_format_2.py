"""A run of format 2 must still do all that it did."""

import json
import re
import shutil
from pathlib import Path

import numpy as np
import pytest

import a2text
from a2text.store.layout import FORMAT_VERSION
from tests import runs, toy
from tests.runs import contents, succeed

FORMATS = Path(__file__).parents[2] / "formats"
QUICK = "--folds 2 --language en --jobs 1"
COMMANDS = {
    "start": "earlier.csv --label label --members encoder --encoder encoder --tuned-layers 1",
    "stack": "rows.csv --label label --members tfidf,features,probe,encoder --from start "
    "--feature stars --test test.csv --set features.hidden_units=8",
    "classes": "rows.csv --label kind --multiclass --members stats_mlp",
    "seeds": "rows.csv --label label --seeds 2 --members stats_mlp --test test.csv",
}


def slow(*names):
    return [pytest.param(name, marks=pytest.mark.slow) for name in names]


EVERY = ["classes", "ngrams", *slow("start", "stack", "seeds", "calibrated", "small")]


@pytest.fixture(autouse=True)
def format_2(tmp_path, monkeypatch):
    shutil.unpack_archive(FORMATS / "2.tar.xz", tmp_path)
    monkeypatch.chdir(tmp_path)


def expected(name):
    """The inputs that the run takes, and its probabilities and thresholds as it was written."""
    found, columns = json.loads(Path("expected.json").read_text()), a2text.Run(name).columns
    roles = {role: found["inputs"][column] for role, column in columns.items()}
    return roles, np.array(found[name]["probability"]), found[name]["thresholds"]


def train(name, more=""):
    return succeed(f"train {COMMANDS[name]} {QUICK} --out {name} {more}")


@pytest.mark.parametrize("name", EVERY)
def test_it_predicts_evaluates_explains_and_exports_without_being_changed(name):
    before, run = contents(name), a2text.Run(name)
    inputs, probability, thresholds = expected(name)
    np.testing.assert_allclose(run.probabilities(inputs), probability, atol=1e-5)
    assert run.thresholds.tolist() == thresholds
    assert a2text.evaluate(run, "test.csv")["seen_rows"] == 0
    found = a2text.explain(run, f"bag dig {toy.CUE}")
    assert [word["word"] for word in found["words"]] == ["bag", "dig", toy.CUE]
    run.export("export")
    found = runs.exported("export", inputs)["probability"]
    np.testing.assert_allclose(found, probability, atol=1e-5)
    assert contents(name) == before


def test_its_record_says_what_it_is():
    names = ("stack", "seeds", "calibrated", "ngrams", "small")
    stack, seeds, calibrated, *students = (a2text.Run(name).record for name in names)
    assert [one.kind for one in (stack, *students)] == ["stack", "student", "student"]
    assert [origin.name for origin in stack.members["probe"].encoder.origins] == ["start"]
    assert seeds.seeds == (0, 1)
    point = calibrated.operating_point
    assert (point.goal, point.wanted, point.sets_base_rates) == ("recall", [0.8], True)
    assert calibrated.base_rates == pytest.approx([0.2])


def assert_calibrates(name, inputs, probability):
    rate = a2text.Run(name).record.base_rates
    rare = a2text.calibrate(name, "rare", base_rate=0.05)
    odds = probability / (1 - probability) * (0.05 / 0.95) / (rate / (1 - rate))
    np.testing.assert_allclose(rare.probabilities(inputs), odds / (1 + odds), atol=1e-4)
    return rare


@pytest.mark.parametrize(
    "name", ["seeds", *slow("start", "stack", "calibrated", "ngrams", "small")]
)
def test_it_is_calibrated(name):
    rare, old = assert_calibrates(name, *expected(name)[:2]), a2text.Run(name).record
    assert rare.record.seeds == old.seeds
    assert rare.record.operating_point.goal == ("recall" if name == "calibrated" else None)
    assert runs.folds("rare") == runs.folds(name)


@pytest.mark.slow
def test_its_classes_are_calibrated():
    inputs, probability, _ = expected("classes")
    rates = np.array([0.2, 0.3, 0.5])
    shares = probability * rates / a2text.Run("classes").record.base_rates
    found = a2text.calibrate("classes", "rare", base_rate=rates.tolist()).probabilities(inputs)
    np.testing.assert_allclose(found, shares / shares.sum(1, keepdims=True), atol=1e-4)


@pytest.mark.parametrize("name", ["one_member", *slow("every_member", "student", "two_labels")])
def test_format_1_is_calibrated_too(name):
    shutil.unpack_archive(FORMATS / "1.tar.xz", "one")
    run, inputs = a2text.Run(f"one/{name}"), {"text": runs.TEXTS}
    assert_calibrates(run.path, inputs, run.probabilities(inputs).astype(float).clip(0, 1 - 1e-9))


@pytest.mark.slow
@pytest.mark.parametrize("name", ["start", "stack", "classes", "seeds", "calibrated"])
def test_it_is_distilled_from_its_saved_folds(name):
    said = succeed(f"distill {name} --out student")
    # The pretrained members now read all of a long text, so their folds are out of date.
    again = set(re.findall(r"\w+", "".join(re.findall(r"Training (.*) again", said))))
    assert again <= {"probe", "encoder"} and "gone" not in said
    student = a2text.Run("student")
    if name == "stack":
        old = a2text.Run("ngrams").metrics["teacher"]["roc_auc"]
        assert student.metrics["teacher"]["roc_auc"] == pytest.approx(old, abs=0.02)
    if name == "calibrated":
        assert student.thresholds.tolist() == expected(name)[2]


@pytest.mark.slow
@pytest.mark.parametrize("student", ["ngrams", "small"])
def test_it_is_distilled_once_its_start_is_deleted(student):
    shutil.rmtree("start")
    succeed(f"distill stack --out student --student {student}")
    assert a2text.Run("student").metrics["stack"]["roc_auc"] > 0.75


@pytest.mark.parametrize("name", COMMANDS)
def test_its_command_and_its_config_are_already_finished(name):
    before = contents(name)
    assert "already finished" in train(name)
    assert "already finished" in succeed(f"train --config {name}/config.toml --out {name}")
    assert contents(name) == before


@pytest.mark.slow
@pytest.mark.parametrize("name", COMMANDS)
def test_it_takes_a_new_member_and_keeps_its_folds(name):
    before, new = a2text.Run(name), "stats_mlp" if name in ("start", "stack") else "tfidf"
    runs.mark_folds(name)
    marked = {fold for fold in runs.marked_folds(name) if not re.search("probe|encoder", fold)}
    train(name, f"--members {new}")
    after = a2text.Run(name)
    assert after.description["format_version"] == FORMAT_VERSION
    assert set(after.record.members) == {*before.record.members, new}
    assert after.record.seeds == before.record.seeds
    assert after.record.splits == before.record.splits
    assert runs.marked_folds(name) == marked


@pytest.mark.slow
def test_it_takes_a_test_split_and_keeps_the_model_that_older_code_trained():
    before = contents("start", "model/saved_model.pb"), runs.folds("start")
    assert "stay as they are" in train("start", "--test test.csv")
    assert (contents("start", "model/saved_model.pb"), runs.folds("start")) == before
    assert a2text.Run("start").metrics["test"] == a2text.evaluate("start", "test.csv")
    assert "already finished" in train("start", "--test test.csv")


@pytest.mark.slow
def test_a_later_run_starts_from_it():
    succeed(f"train test.csv --label label {QUICK} --members probe --from stack --out later")
    origins = a2text.Run("later").record.origins
    assert [Path(origin.name).name for origin in origins] == ["stack", "start"]
