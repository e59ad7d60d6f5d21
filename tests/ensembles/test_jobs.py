import os
import subprocess
import sys
import time

import pytest

from a2text.runtime import prepare_worker
from ensembles.errors import JobError
from ensembles.jobs import Job
from ensembles.local import LocalWorkers

WORKERS = LocalWorkers(1, prepare_worker)


def test_even_one_worker_is_another_process():
    results = dict(WORKERS.run([Job(key, "", os.getpid, ()) for key in range(5)]))
    assert sorted(results) == [0, 1, 2, 3, 4]
    assert os.getpid() not in results.values()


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
