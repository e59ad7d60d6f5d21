"""Each writing command is stopped at each of its file operations in turn."""

import errno
import itertools
import os
import shutil
import signal
import subprocess
import sys
import threading
import time
from contextlib import contextmanager, suppress
from pathlib import Path
from pkgutil import resolve_name

import pytest

import a2text
from a2text.inference.prediction import predict_file
from a2text.members.stats_mlp import StatsMLP
from a2text.store import exporting
from a2text.store.layout import file_names
from a2text.store.locking import settle
from a2text.training import results
from a2text.training.distilling import teaching
from tests import toy

CHANGES = {"os.rename", "os.remove", "os.mkdir", "os.rmdir", "os.link", "os.chmod", "os.chown"}
watchers = []


def audit_hook(event, arguments):
    writes = event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR)
    if (
        watchers
        and (event in CHANGES or writes)
        and threading.current_thread().name == "MainThread"
    ):
        watcher = watchers.pop()
        watcher()
        watchers.append(watcher)


sys.addaudithook(audit_hook)


@contextmanager
def before_each_operation(watcher):
    """``watcher`` is called until it raises."""
    watchers.append(watcher)
    try:
        yield
    finally:
        watchers.clear()


def names_in(folder):
    return [entry.name for entry in folder.iterdir()]


def visible(folder):
    names = (n for n in file_names(folder) if not any(p[0] == "." for p in Path(n).parts))
    return {name: (folder / name).read_bytes() for name in names}


def result(place):
    """What a reader finds, apart from folds. Opening a run checks that it is whole."""
    if (place / "out/run.json").exists():
        a2text.Run(place / "out")
    settle(place / "out")
    return {name: c for name, c in visible(place / "out").items() if "folds/" not in name}


def remembered(function):
    """Tracing a graph takes seconds and touches no file, so it is done once."""
    found = []
    return lambda *arguments: found[0] if found else found.append(function(*arguments)) or found[0]


@pytest.fixture(params=["train", "add", "distill", "save", "export", "export in place", "predict"])
def command(request, small_run, toy_file, tmp_path, cli, monkeypatch):
    """A folder that holds an earlier result in ``out``, and a command that replaces it."""
    start, kind = tmp_path / "start", request.param
    out = start / "out"
    if kind.startswith("export"):
        small_run.export(out)
        (out / "variables/variables.index").write_text("earlier")
    elif kind == "predict":
        out.mkdir(parents=True)
        (out / "scored.csv").write_text("earlier")
    else:
        shutil.copytree(small_run.path, out)
    (out / "notes.txt").write_text("mine")
    if kind == "export in place":
        monkeypatch.setattr(exporting, "_exchange", lambda *_: False)
    monkeypatch.setattr(results, "run_results", remembered(results.run_results))
    monkeypatch.setattr(teaching, "student_of_stack", remembered(teaching.student_of_stack))
    for slow in ("out_of_fold.corpus_fields", "plan.audit"):
        monkeypatch.setattr(
            f"a2text.training.{slow}", remembered(resolve_name(f"a2text.training.{slow}"))
        )
    # Fits are not what is interrupted here, and a worker that is stopped is slow to start again.
    done = {}

    def run_jobs(_, jobs, deadline=None):
        for job in jobs:
            if job.key not in done:
                done[job.key] = job.function(*job.arguments)
            yield job.key, done[job.key]

    monkeypatch.setattr("ensembles.local.LocalWorkers.run", run_jobs)
    corpus, other = a2text.load_corpus(toy_file), a2text.Run(small_run.path)
    other.thresholds = 0.9
    added = {"mine": StatsMLP()}

    def run(place):
        out = place / "out"
        if kind == "train":
            settings = a2text.Settings(members=("stats_mlp",), folds=2, seed=1)
            a2text.train(corpus, out, settings, overwrite=True)
        elif kind == "add":
            a2text.train(
                corpus, out, a2text.Settings(members=("stats_mlp",), folds=2), models=added
            )
        elif kind == "distill":
            a2text.distill(other, out, overwrite=True)
        elif kind == "predict":
            predict_file(other, str(toy_file), a2text.Columns(), out / "scored.csv", False)
        else:
            (other.copy_to if kind == "save" else other.export)(out, overwrite=True)

    return start, run


def test_a_kill_at_any_operation_leaves_the_old_result_or_the_new(command, tmp_path):
    start, run = command
    old, left = result(start), []
    # What is on disk before an operation is what a kill at that moment would leave.
    with before_each_operation(
        lambda: left.append(shutil.copytree(start, tmp_path / f"{len(left)}"))
    ):
        run(start)
    new = result(start)
    assert new != old
    assert new["notes.txt"] == b"mine"
    outcomes = [[old, new].index(result(place)) for place in left]
    assert outcomes == sorted(outcomes)
    assert set(outcomes) == {0, 1}
    for place in left[:: 1 + len(left) // 8]:
        run(place)
        assert result(place) == new
        assert not list(place.rglob(".a2text-*"))


@pytest.mark.parametrize("error", [KeyboardInterrupt(), OSError(errno.ENOSPC, "No space left")])
@pytest.mark.slow
def test_so_does_an_error(command, error, tmp_path):
    start, run = command
    whole, operations = shutil.copytree(start, tmp_path / "whole"), []
    with before_each_operation(lambda: operations.append(1)):
        run(whole)
    old, new = result(start), result(whole)
    # The two errors take turns, and between them reach every operation.
    for stop in range(isinstance(error, OSError), len(operations), 2):
        place, count = shutil.copytree(start, tmp_path / f"{stop}"), itertools.count()

        def fail(stop=stop, count=count):
            if next(count) == stop:
                raise error

        with suppress(type(error)), before_each_operation(fail):
            run(place)
        assert result(place) in (old, new), stop
        shutil.rmtree(place)


def test_repeating_an_interrupted_overwrite_resumes(
    small_run, toy_file, tmp_path, cli, monkeypatch
):
    def interrupt(*_):
        raise KeyboardInterrupt

    run = shutil.copytree(small_run.path, tmp_path / "run")
    command = ("train", toy_file, "--out", run, "--members", "stats_mlp", "--folds", 2)
    command += ("--overwrite", "--seed", 1)
    before = visible(run)
    with monkeypatch.context() as patch:
        patch.setattr(results, "run_results", interrupt)
        assert cli(*command)[0] == 130
    assert visible(run) == before
    monkeypatch.delattr("ensembles.local.LocalWorkers.run")
    assert cli(*command)[0] == 0
    assert visible(run)["folds/stats_mlp/0.npz"] != before["folds/stats_mlp/0.npz"]


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_a_signal_leaves_no_partial_file_past_the_next_command(small_run, tmp_path, cli, number):
    command = [*toy.COMMAND, "predict", small_run.path, "-", "--out", tmp_path / "scored.xlsx"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        process.stdin.write(b"bag dig\n" * 2500)
        process.stdin.flush()
        while process.poll() is None and not list(tmp_path.glob(".a2text-*/files/*")):
            time.sleep(0.02)
        process.send_signal(number)
        status = process.wait()
    if number == signal.SIGTERM:
        assert (status, names_in(tmp_path)) == (143, [])
    else:
        assert names_in(tmp_path)
        cli("export", small_run.path, "--out", tmp_path / "export")
        assert names_in(tmp_path) == ["export"]
