"""A run that started from another stands alone, and remembers what it came from."""

import re
import shutil
from contextlib import chdir
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import a2text
from a2text.assembly.saved_model import with_built_model
from a2text.store import layout
from a2text.store.run_folder import RunFolder
from tests import runs
from tests.runs import TEXTS, contents, refuse, succeed

QUICK = "--folds 2 --language en --jobs 1"
LATER = f"train 1.csv {QUICK} --members probe --from start --out later"
SEEN = 5


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    """The first rows of later's file are rows that its start was trained on."""
    with chdir(folder := tmp_path_factory.mktemp("starts")):
        runs.write_encoder("encoder")
        for month in range(4):
            runs.write_rows(f"{month}.csv", seed=month)
        rows = pd.concat([pd.read_csv("0.csv")[:SEEN], pd.read_csv("1.csv")])
        rows.to_csv("1.csv", index=False)
        succeed(
            f"train 0.csv {QUICK} --members encoder --encoder encoder --tuned-layers 1 --out start"
        )
        succeed(LATER)
        succeed("distill later --out student")
    return folder


@pytest.fixture
def workspace(trained, tmp_path, monkeypatch):
    """Its runs are made here, since they name their start by its full path."""
    runs.work_in_copy(trained, tmp_path, monkeypatch)
    succeed(f"{LATER} --overwrite")


@pytest.mark.parametrize("name", ["later", "student"])
def test_a_card_names_the_origin_and_no_local_path(trained, name):
    card = (trained / name / "model_card.md").read_text()
    assert "earlier run" in card
    for file, content in contents(trained / name / "model/assets.extra").items():
        assert trained.name.encode() not in content, file
    assert trained.name not in card


def test_a_student_records_its_teacher_and_its_teachers_start(trained):
    origins = a2text.Run(trained / "student").record.origins
    assert [Path(origin.name).name for origin in origins] == ["later", "start"]


def test_distilling_scores_no_row_that_the_start_has_seen(trained):
    is_held = a2text.Run(trained / "later").out_of_fold()["fold"] == 0
    assert is_held[:SEEN].any()
    metrics = a2text.Run(trained / "student").metrics
    assert metrics["teacher"]["rows"] == metrics["stack"]["rows"] == is_held[SEEN:].sum()


def test_the_config_of_a_run_with_a_start_is_already_finished(trained):
    run = trained / "later"
    assert "already finished" in succeed(f"train --config {run}/config.toml --out {run}")


@pytest.mark.slow
def test_a_run_distils_in_the_same_way_once_its_start_is_deleted(workspace):
    shutil.rmtree("start")
    said = succeed("distill later --out second")
    assert "gone" not in said and "again" not in said
    assert a2text.Run("second").metrics["teacher"] == a2text.Run("student").metrics["teacher"]


@pytest.mark.slow
def test_a_command_is_repeated_and_added_to_once_its_start_is_deleted(workspace):
    shutil.rmtree("start")
    before = a2text.Run("later")
    assert "already finished" in succeed(LATER)
    assert "already finished" in succeed("train --config later/config.toml --out later")
    runs.mark_folds("later")
    succeed(f"{LATER} --members encoder")
    members = a2text.Run("later").record.members
    assert members["encoder"].encoder.origins == before.record.members["probe"].encoder.origins
    assert len(runs.marked_folds("later")) == 2


@pytest.mark.slow
def test_a_start_that_has_moved_on_is_refused_by_name_and_not_needed_to_distil(workspace):
    succeed(f"train 2.csv {QUICK} --members encoder --from start --out start --overwrite")
    assert "--from" in refuse(f"{LATER} --members stats_mlp")
    assert "gone" not in succeed("distill later --out second")


@pytest.mark.slow
@pytest.mark.parametrize("member", ["encoder", "probe"])
def test_a_run_is_updated_in_place_month_after_month(trained, tmp_path, monkeypatch, member):
    runs.work_in_copy(trained, tmp_path, monkeypatch)
    train = f"train {QUICK} --members {member}"
    succeed(f"{train} 0.csv --encoder encoder --out run")
    for month in (1, 2):
        succeed(f"{train} {month}.csv --from run --out run --overwrite")
    succeed(f"{train} 3.csv --from run --out next")
    said = succeed("distill run --out second")
    assert "gone" not in said and "again" not in said
    if member == "encoder":
        for month in range(4):
            assert a2text.evaluate("next", f"{month}.csv")["seen_rows"] >= 80


@pytest.mark.slow
def test_an_update_in_place_is_already_finished_when_repeated(trained, tmp_path, monkeypatch):
    runs.work_in_copy(trained, tmp_path, monkeypatch)
    succeed(f"train 2.csv {QUICK} --members encoder --from start --out start --overwrite")
    assert "already finished" in succeed("train --config start/config.toml --out start")


@pytest.mark.slow
def test_a_start_with_no_encoder_is_refused_with_a_command_that_works(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    runs.write_encoder("encoder")
    for month in range(2):
        runs.write_rows(f"{month}.csv", seed=month)
    succeed(first := f"train 0.csv {QUICK} --members stats_mlp --out start")
    advice = re.search(r"--members \S+", refuse(LATER))[0]
    # The default encoder would need a network.
    succeed(f"{first} {advice} --encoder encoder")
    succeed(LATER)
    assert a2text.Run("later").record.origins


@pytest.mark.slow
def test_a_small_student_is_rebuilt_without_its_teacher_or_the_start(workspace):
    run = a2text.distill("later", "small", student="small")
    for name in ("start", "later"):
        shutil.rmtree(name)
    files = layout.with_model(run.folder.files, {}) | contents("small", "weights/*.npz")
    rebuilt = a2text.Run.from_files(with_built_model(RunFolder(run.record, files)))
    np.testing.assert_allclose(rebuilt.probabilities(TEXTS), run.probabilities(TEXTS), atol=1e-6)
