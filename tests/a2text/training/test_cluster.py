"""A real scheduler and two worker processes, all on 127.0.0.1."""

import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import distributed
import numpy as np
import pytest

import a2text
from ensembles.cluster import ClusterWorkers
from ensembles.jobs import Job


@pytest.fixture
def cluster(tmp_path):
    local = {"host": "127.0.0.1", "protocol": "tcp://", "dashboard_address": "127.0.0.1:0"}
    with distributed.LocalCluster(
        n_workers=0, scheduler_port=0, scheduler_kwargs={"dashboard": False}, **local
    ) as scheduler:
        command = [sys.executable, "-m", "distributed.cli.dask_worker", scheduler.scheduler_address]
        command += ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
        command += ["--no-nanny", "--nthreads", "1", "--local-directory", str(tmp_path)]
        workers = [
            subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.DEVNULL) for _ in range(2)
        ]
        try:
            scheduler.wait_for_workers(2, timeout=120)
            yield scheduler, workers
        finally:
            for worker in workers:
                worker.kill()
                worker.wait()


def test_a_deadline_that_has_passed_waits_for_no_worker():
    local = {"host": "127.0.0.1", "protocol": "tcp://", "dashboard_address": "127.0.0.1:0"}
    with (
        distributed.LocalCluster(n_workers=0, scheduler_port=0, **local) as scheduler,
        closing(ClusterWorkers(scheduler.scheduler_address, int)) as workers,
    ):
        assert list(workers.run([Job(0, "job", int, ())], time.time() - 1)) == []


@pytest.mark.slow
def test_a_cluster_gives_the_local_scores_even_if_a_worker_dies(
    cluster, toy_file, toy_run, tmp_path
):
    scheduler, workers = cluster
    corpus, settings = a2text.load_corpus(toy_file), a2text.Settings(preset="fast", folds=2)
    with ThreadPoolExecutor() as thread:
        training = thread.submit(
            a2text.train, corpus, tmp_path / "run", settings, scheduler=scheduler.scheduler_address
        )
        while not training.done() and not all(
            w.processing for w in list(scheduler.scheduler.workers.values())
        ):
            time.sleep(0.005)
        assert not training.done(), training.result()
        workers[0].kill()
        np.testing.assert_equal(training.result(timeout=300).out_of_fold(), toy_run.out_of_fold())


def test_an_unreachable_scheduler_is_one_message(toy_file, tmp_path, cli):
    # A port of this test's own, on which nothing listens.
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{reserved.getsockname()[1]}"
        status, _, err = cli("train", toy_file, "--out", tmp_path / "run", "--scheduler", address)
    assert status == 2
    assert f"Cannot reach a Dask scheduler at {address}" in err
    assert not (tmp_path / "run").exists()
