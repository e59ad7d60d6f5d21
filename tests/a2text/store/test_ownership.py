"""Only what a2text wrote is ever removed."""

import json
import shutil

import pytest

import a2text
from a2text.store.replacing import READY, replacing_file
from a2text.store.scratch import Scratch
from tests import toy

THEIRS = ["thesis.txt", "model/notes.txt", "folds/stats_mlp/plot.png", "assets.extra/warmup"]


def write(kind, run, out):
    if kind == "distill":
        return a2text.distill(run, out, out / "more.txt", overwrite=True)
    return getattr(run, kind)(out, overwrite=True)


@pytest.mark.parametrize("kind", ["export", "copy_to", "distill"])
def test_overwriting_keeps_the_users_files_and_modes(small_run, tmp_path, kind):
    out = tmp_path / "out"
    (small_run.export if kind == "export" else small_run.copy_to)(out)
    for name in THEIRS:
        (out / name).parent.mkdir(exist_ok=True, parents=True)
        (out / name).write_text("mine")
    (out / "more.txt").write_text("\n".join(toy.sentences(5, seed=4)))
    private = out / ("saved_model.pb" if kind == "export" else "rows.parquet")
    private.chmod(0o600)
    out.chmod(0o710)
    write(kind, small_run, out)
    assert [(out / name).read_text() for name in THEIRS] == ["mine"] * len(THEIRS)
    assert (out / "more.txt").exists()
    assert [path.stat().st_mode & 0o777 for path in (private, out)] == [0o600, 0o710]
    assert (out / "report.html").exists() == (kind == "copy_to")


@pytest.mark.parametrize("kind", ["export", "copy_to", "distill"])
@pytest.mark.parametrize("content", ["{}", '{"format_version": 1}', "not JSON"])
def test_another_programs_folder_is_refused(small_run, tmp_path, kind, content):
    names = [".lock", "metrics.json", "run.json", "saved_model.pb"]
    for name in names:
        (tmp_path / name).write_text(content)
    with pytest.raises(a2text.InputError, match="is not empty"):
        write(kind, small_run, tmp_path)
    assert [path.read_text() for path in tmp_path.iterdir()] == [content] * len(names)


def test_a_users_file_under_a_results_name_is_not_replaced(small_run, toy_run, tmp_path):
    small_run.copy_to(tmp_path)
    (tmp_path / "signals.csv").write_text("mine")
    with pytest.raises(a2text.InputError, match=r"signals\.csv is in the way"):
        toy_run.copy_to(tmp_path, overwrite=True)
    assert (tmp_path / "signals.csv").read_text() == "mine"


def test_records_never_reach_outside_their_folder(small_run, tmp_path):
    run = shutil.copytree(small_run.path, tmp_path / "run")
    (tmp_path / "thesis.txt").write_text("mine")
    outside = ["../thesis.txt", str(tmp_path / "thesis.txt")]
    (run / READY).mkdir()
    (run / READY / "new.txt").touch()
    (run / READY / ".plan.json").write_text(json.dumps({"obsolete": outside, "marker": outside[0]}))
    a2text.Run(run)
    assert (tmp_path / "thesis.txt").exists()


def test_a_file_keeps_its_mode_and_is_private_while_it_is_written(tmp_path):
    (path := tmp_path / "scored.csv").touch(0o600)
    with replacing_file(path) as partial:
        partial.write_text("new")
        assert partial.parents[1].stat().st_mode & 0o077 == 0
    assert (path.read_text(), path.stat().st_mode & 0o777) == ("new", 0o600)


def test_a_read_only_run_gives_an_export_that_can_be_replaced(small_run, tmp_path):
    run = shutil.copytree(small_run.path, tmp_path / "run")
    for path in (run, *run.rglob("*")):
        path.chmod(path.stat().st_mode & ~0o222)
    for _ in range(2):
        a2text.Run(run).export(tmp_path / "out", overwrite=True)
    assert all(path.stat().st_mode & 0o200 for path in (tmp_path / "out").rglob("*"))


def test_an_export_into_the_working_directory_leaves_it_there(small_run, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    before = tmp_path.stat().st_ino
    for _ in range(2):
        small_run.export(".", overwrite=True)
    assert (tmp_path.stat().st_ino, (tmp_path / "saved_model.pb").exists()) == (before, True)


def test_a_scratch_folder_in_use_is_not_cleared(tmp_path):
    with Scratch(tmp_path) as first, Scratch(tmp_path):
        assert first.exists()
    assert not list(tmp_path.iterdir())
