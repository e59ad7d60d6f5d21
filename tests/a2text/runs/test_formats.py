"""A run that each released format wrote must still open, whole."""

import shutil
from pathlib import Path

import numpy as np
import pytest

import a2text
from a2text.runs.folder import FORMAT_VERSION
from a2text.runs.rows import read_rows


@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
def test_a_released_run_opens(version, tmp_path):
    shutil.unpack_archive(Path(__file__).parents[2] / f"formats/{version}.zip", tmp_path / "run")
    run = a2text.Run(tmp_path / "run")
    rows = read_rows(run)
    expected = np.loadtxt(run.path / "expected.txt")
    np.testing.assert_allclose(run.probabilities(rows.inputs)[:, 0], expected, atol=1e-5)
    assert a2text.evaluate(run, rows)["seen_rows"] == len(rows)
    assert a2text.distill(run, tmp_path / "student").metrics["stack"]["roc_auc"] > 0.9
