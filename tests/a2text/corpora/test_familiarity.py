from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from a2text.corpora.familiarity import profile, unfamiliarity
from tests import toy

TEXTS = pd.read_csv(Path(__file__).parents[3] / "data/sample.csv")["text"].to_numpy(object)
KNOWN = [profile(TEXTS[:300])]


@pytest.mark.parametrize("size", [1, 10, 30, 200])
def test_a_corpuss_own_rows_are_familiar(size):
    draws = (np.random.default_rng(seed).permutation(TEXTS[300:])[:size] for seed in range(20))
    assert [unfamiliarity(texts, KNOWN) for texts in draws] == [None] * 20


def test_another_script_or_style_is_named_unless_some_source_had_it():
    assert "Arabic script" in unfamiliarity(["يا له من يوم رائع"], KNOWN)
    other = np.array([f"{text} #fun !!" for text in toy.sentences(200)], object)
    assert "unlike" in unfamiliarity(other[:100], KNOWN)
    assert unfamiliarity(other[:100], [*KNOWN, profile(other[100:])]) is None


def test_predict_says_so_in_one_line(small_run, tmp_path, cli):
    (tmp_path / "far.txt").write_text("\n".join(TEXTS))
    (tmp_path / "near.txt").write_text("\n".join(toy.frame(100, seed=5)["text"]))
    said = [cli("predict", small_run.path, tmp_path / f"{n}.txt")[2] for n in ("far", "near")]
    assert [err.count("These texts") for err in said] == [1, 0]
