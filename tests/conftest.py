import logging
import os

import pytest
from hypothesis import settings

from a2text.runtime.tensorflow_setup import prepare_worker
from a2text.training.workers import keep_workers
from tests import toy

prepare_worker()
# The commands that tests start must choose for themselves.
del os.environ["TF_ENABLE_ONEDNN_OPTS"]
settings.register_profile("quick", max_examples=40, derandomize=True, deadline=None, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session", autouse=True)
def one_worker():
    """Trainings share a worker, which would otherwise import TensorFlow for each."""
    with keep_workers(1):
        yield


@pytest.fixture(scope="session")
def toy_file(tmp_path_factory):
    path = tmp_path_factory.mktemp("toy") / "toy.csv"
    toy.frame().to_csv(path, index=False)
    return path


@pytest.fixture(scope="session")
def toy_run(toy_file):
    """A finished run of the fast preset. Tests copy it before they change it."""
    import a2text

    settings = a2text.Settings(preset="fast", folds=2)
    return a2text.train(a2text.load_corpus(toy_file), toy_file.parent / "run", settings, jobs=1)


@pytest.fixture(scope="session")
def small_run(toy_file):
    """A run of one member, whose files are quick to copy."""
    import a2text

    settings = a2text.Settings(members=("stats_mlp",), folds=2)
    return a2text.train(a2text.load_corpus(toy_file), toy_file.parent / "small", settings)


@pytest.fixture(scope="session")
def tiny_encoder(tmp_path_factory):
    from tests.pretrained import save_encoder

    return save_encoder(tmp_path_factory.mktemp("encoder"))


@pytest.fixture
def cli(capsys):
    """Runs a command in this process, and returns its status, stdout and stderr."""
    from a2text.cli.main import main

    def run(*arguments):
        status = main([str(argument) for argument in arguments])
        return status, *capsys.readouterr()

    yield run
    # The handler writes to this test's captured stream, which is about to be closed.
    logging.getLogger("a2text").handlers.clear()
