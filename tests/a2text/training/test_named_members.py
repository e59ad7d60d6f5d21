"""Members are named instances, so two encoders can share a stack."""

from contextlib import chdir
from pathlib import Path

import numpy as np
import pytest
from sklearn.base import clone

import a2text
from tests import checkpoints, runs, toy
from tests.runs import TEXTS, succeed

pytestmark = pytest.mark.slow

TRAIN = "train rows.csv --folds 2 --language en --jobs 1"
CONFIG = """
members = ["a=probe", "b=probe", "c=encoder"]
encoder = "first"

[set.b]
encoder = "second"
"""


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    with chdir(folder := tmp_path_factory.mktemp("named")):
        runs.write_rows("rows.csv")
        runs.write_encoder("first")
        runs.write_encoder("second", "roberta", checkpoints.trained_tokenizer("roberta"))
        Path("two.toml").write_text(CONFIG)
        succeed(f"{TRAIN} --config two.toml --out run")
    return folder


@pytest.fixture
def run(trained, monkeypatch):
    # A folder that is mistaken for a public name must not be looked up.
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    monkeypatch.chdir(trained)
    return a2text.Run("run")


def test_each_member_records_its_own_encoder(run):
    found = {name: Path(one.encoder.name).name for name, one in run.record.members.items()}
    assert found == {"a": "first", "b": "second", "c": "first"}
    assert not np.allclose(run.out_of_fold()["logits_a"], run.out_of_fold()["logits_b"])


@pytest.mark.parametrize(
    ("name", "kind", "encoder"),
    [("a", "probe", "first"), ("b", "probe", "second"), ("c", "encoder", "first")],
)
def test_a_member_scores_as_it_does_alone(run, tmp_path, name, kind, encoder):
    succeed(f"{TRAIN} --members {name}={kind} --encoder {encoder} --out {tmp_path}")
    alone, key = a2text.Run(tmp_path), f"logits_{name}"
    np.testing.assert_allclose(run.out_of_fold()[key], alone.out_of_fold()[key], atol=1e-5)
    if name in run.record.stack.served:
        together, single = (one.member_probabilities(TEXTS)[name] for one in (run, alone))
        np.testing.assert_allclose(together, single, atol=1e-5)


def test_the_export_serves_both_encoders(run, tmp_path):
    run.export(tmp_path)
    found = runs.exported(tmp_path, {"text": TEXTS})
    assert "b" in found and found.keys() & {"a", "c"}
    np.testing.assert_allclose(found["probability"], run.probabilities(TEXTS), atol=1e-6)


def test_its_own_config_is_already_finished_from_any_folder(run, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert "already finished" in succeed(f"train --config {run.path}/config.toml --out {run.path}")


def test_it_is_distilled_from_any_folder(run, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert "again" not in succeed(f"distill {run.path} --out student")


def test_a_loaded_estimator_fits_the_same_members(run, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    model, rows = a2text.load(run.path), toy.frame(80)
    np.testing.assert_allclose(model.predict_proba(TEXTS)[:, :1], run.probabilities(TEXTS), 1e-5)
    again = clone(model).set_params(jobs=1).fit(rows["text"], rows["label"]).run_.record.members
    assert {name: (one.kind, one.encoder) for name, one in again.items()} == {
        name: (one.kind, one.encoder) for name, one in run.record.members.items()
    }
