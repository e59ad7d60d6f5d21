import numpy as np
import pytest

import a2text


@pytest.mark.slow
def test_a_short_limit_gives_a_model_and_a_rerun_finishes_it(toy_file, toy_run, tmp_path, cli):
    command = (
        "train",
        toy_file,
        "--out",
        tmp_path,
        "--preset",
        "fast",
        "--folds",
        "2",
        "--jobs",
        "1",
    )
    assert "Skipped for lack of time: a2text" in cli(*command, "--time-limit", "0.01")[1]
    assert a2text.Run(tmp_path).metrics["stack"]["accuracy"] > 0.95
    saved = (tmp_path / "folds/tfidf/0.npz").stat().st_mtime_ns
    # A command that had --overwrite goes on too, when it is repeated.
    assert "Skipped" not in cli(*command, "--time-limit", "100000", "--overwrite")[1]
    assert (tmp_path / "folds/tfidf/0.npz").stat().st_mtime_ns == saved
    np.testing.assert_equal(a2text.Run(tmp_path).out_of_fold(), toy_run.out_of_fold())
