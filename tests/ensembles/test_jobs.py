import os
import subprocess
import sys
import time
from contextlib import closing

import joblib
import loky
import numpy as np
import psutil
import pytest

from ensembles.errors import JobError
from ensembles.jobs import Job
from ensembles.local import THREADS, LocalWorkers

WORKERS = LocalWorkers(1, os.getpid)


def test_even_one_worker_is_another_process():
    results = dict(WORKERS.run([Job(key, "", os.getpid, ()) for key in range(5)]))
    assert sorted(results) == [0, 1, 2, 3, 4]
    assert os.getpid() not in results.values()


def test_one_job_is_one_process_which_ends_when_closed():
    def workers():
        return {p.pid for p in psutil.Process().children() if "LokyProcess" in str(p.cmdline())}

    before, one = workers(), LocalWorkers(1, os.getpid)
    results = dict(one.run([Job(key, "", os.getpid, ()) for key in range(3)]))
    assert workers() - before == set(results.values()) == {results[0]}
    one.close()
    assert not psutil.pid_exists(results[0])


def test_a_mapped_array_is_shared_and_a_slice_of_it_keeps_its_values(tmp_path):
    joblib.dump({"a": np.arange(5), "b": np.arange(10)}, tmp_path / "arrays")
    whole = joblib.load(tmp_path / "arrays", mmap_mode="r")["b"]
    jobs = [
        Job(i, "", lambda a: (type(a), a.sum()), (one,)) for i, one in enumerate([whole, whole[8:]])
    ]
    assert dict(WORKERS.run(jobs)) == {0: (np.memmap, 45), 1: (np.ndarray, 17)}


def test_an_error_names_the_job():
    with pytest.raises(JobError, match="tfidf on fold 2 failed: ValueError"):
        list(WORKERS.run([Job(0, "tfidf on fold 2", int, ("x",))]))


def test_a_dead_worker_is_reported():
    with pytest.raises(JobError, match="died"):
        list(WORKERS.run([Job(0, "", os._exit, (1,))]))


def test_the_package_imports_neither_tensorflow_nor_a2text():
    code = (
        "import ensembles, importlib, pkgutil, sys\n"
        "for m in pkgutil.iter_modules(ensembles.__path__):\n"
        "    importlib.import_module('ensembles.' + m.name)\n"
        "sys.exit(bool({'tensorflow', 'a2text'} & set(sys.modules)))"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_jobs_that_have_not_ended_by_the_deadline_are_given_up():
    assert list(WORKERS.run([Job(0, "", time.sleep, (600,))], deadline=time.time())) == []


def test_a_wide_job_runs_last_with_every_workers_core():
    jobs = [Job(key, "", os.getenv, (THREADS,), is_wide=key == 0) for key in range(3)]
    with closing(LocalWorkers(2, int)) as workers:
        *narrow, wide = workers.run(jobs)
    assert (sorted(narrow), wide) == ([(1, "1"), (2, "1")], (0, str(min(2, loky.cpu_count()))))


@pytest.mark.parametrize(("count", "widened"), [(4, 0), (5, 1)])
def test_only_a_long_job_that_would_run_alone_is_widened(count, widened, monkeypatch):
    monkeypatch.setattr(loky, "cpu_count", lambda: 2)
    jobs = [Job(key, "", os.getenv, (THREADS,), is_wide=True) for key in range(count)]
    with closing(LocalWorkers(2, int)) as workers:
        threads = [found for _, found in workers.run(jobs)]
    assert threads == ["1"] * (count - widened) + ["2"] * widened
